"""What a language model asks for, in the lab's terms, whether it writes a reply or calls a tool."""

from collections.abc import Sequence

from causal_env.agent import BOTH_ENDS, RANDOMIZE, Task, Value
from causal_env.errors import IllegalChoiceError
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.text.prompts import number


def lab_value(task: Task, x: int, value: float | str | None) -> Value:
    """Read a number or a word for the variable x. None stands for the value that ACI would take."""
    allowed = task.values[x]
    if value is None or not task.values_known:
        return allowed.far_from(task.data[:, x])
    if isinstance(value, str):
        levels: dict[str, Value] = {
            "low": allowed.low,
            "high": allowed.high,
            "random": RANDOMIZE,
            "both ends": BOTH_ENDS,
        }
        if value not in levels:
            raise IllegalChoiceError(f"a value is a number without quotes, or one of {[*levels]}")
        return levels[value]
    # The ends of the range are shown rounded, and a model may round them further.
    nearest = allowed.nearest(value)
    close = abs(value - nearest) <= 0.01 * (allowed.high - allowed.low)
    return nearest if close or number(value) == number(nearest) else value


def check_pairs(task: Task, start: PartialDAG, pairs: Sequence[Edge]) -> None:
    """Refuse edges that cannot all be claimed together."""
    claimed = set()
    for a, b in pairs:
        both = f"{task.names[a]} and {task.names[b]}"
        if a == b or not (task.learned or start.adjacent(a, b)):
            raise IllegalChoiceError(f"no edge joins {both}; leave that pair out")
        if frozenset((a, b)) in claimed:
            raise IllegalChoiceError(f"{both} are paired twice; claim one edge")
        claimed.add(frozenset((a, b)))
