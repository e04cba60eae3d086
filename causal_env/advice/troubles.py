"""Say in a lab's words what trouble the data show, and what would help."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from causal_env.advice.believing import Believed
from causal_env.inference.curves.linearity import some_order_is_straight
from causal_env.wording import some

_SHOWN_ABOVE = {"factor": 0.8, "misfit": 0.7, "error": 0.7}
"""Clean data seldom rule out a factor, and often leave it 70% likely."""
_ROWS_PER_COLUMN = 8
"""With fewer, edges that are too weak to be seen pass for a factor or a misfit."""
_SPOILED = {
    "factor": "Many columns move together, as if something unmeasured drove them all, such as cell "
    "size, sample quality or the day. So fewer arrows are sure. Add a column that measures it, "
    "even roughly.",
    "misfit": "No simple graph fits the observations closely, so they count for less. If the "
    "samples come from several plates, days or sites, label those in a column named batch.",
    "error": "The readings seem noisy, which weakens slopes and can fake edges. The advice allows "
    "for that, but averages of repeated readings would make it surer.",
}


def troubles(believed: Believed) -> Iterator[str]:
    """Yield a warning for each trouble."""
    seen = believed.seen
    if believed.gave_up:
        yield (
            f"The results fit no candidate graph, so {believed.gave_up}. Check the units, and "
            "whether an experiment changed anything else."
        )
    if pairs := believed.kept.unexplained:
        yield (
            "The observations contradict the graph, which cannot explain the association of "
            f"{some([f'{a} with {b}' for a, b in pairs], 4)}. An edge may be "
            "missing, a cause hidden, or an effect not linear. The advice keeps the graph's edges."
        )
    for trouble, chance in believed.belief.spoiling_probabilities().items():
        if chance > _SHOWN_ABOVE[trouble] and len(seen.data) >= _ROWS_PER_COLUMN * len(seen.names):
            yield _SPOILED[trouble]
    if believed.observed.observed_curves and not _straight_in_own_units(believed):
        yield (
            "The observations do not look linear. An effect with no curve shown is an average "
            "slope between the variable's ends."
        )
    if refuted := [seen.names[x] for x in seen.targets if believed.refutes(x)]:
        yield (
            f"The experiments on {some(refuted)} do not bear out the observations. A hidden cause "
            "can do that, or an experiment that moves more than its target."
        )


def _straight_in_own_units(believed: Believed) -> bool:
    """Tell whether the edges are straight after all. A skewed cause or its log can fake a bend."""
    seen, belief = believed.seen, believed.belief
    logged = [seen.columns[name].log for name in seen.names]
    task = replace(belief.task, data=np.exp(seen.data, where=logged, out=seen.data.copy()))
    return some_order_is_straight(
        task, belief.working_graph, set(range(len(logged))), any_order=True
    )
