"""Mechanisms that users write: a Python function on each node of a networkx graph.

A function is called as ``mechanism(parents, rng, n)``, with each parent's n values by its node, and
returns n values. All are tried before any episode starts, so that a mistake costs no run.
A node with ``hidden=True`` is never shown or set; the diagram keeps what it implies for the others.
"""

import traceback
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from causal_env.agent import Range, States
from causal_env.arrays import Floats
from causal_env.errors import InputError
from causal_env.usercode.object_fingerprints import object_fingerprint
from causal_env.worlds.models.mechanisms import Mechanism
from causal_env.worlds.models.partly_hidden import PartlyHidden
from causal_env.worlds.models.structural import StructuralModel
from causal_env.worlds.sources.named_model import Equation, NamedModel, check_varies, node_names

TRIAL_ROWS = 2_500
NODE_KEYS = ("mechanism", "states", "values", "hidden", "latent")


@dataclass(frozen=True, eq=False)
class UserFunction(Mechanism):
    """A user's function, whose every result is checked.

    Attributes
    ----------
    place
        How a message about it begins.
    parents
        The parents' nodes, in the order of the columns.
    """

    place: str
    function: Callable[[Mapping[Any, Any], np.random.Generator, int], ArrayLike]
    parents: tuple[Hashable, ...]
    allowed: Range | States | None

    @property
    def states(self) -> int | None:
        return len(self.allowed) if isinstance(self.allowed, States) else None

    def sample(self, causes: Floats, rng: np.random.Generator) -> Floats:
        values = self._call(causes, rng)
        if values.shape != (len(causes),):
            raise InputError(
                f"{self.place} returned the shape {values.shape}; return n values, here "
                f"{len(causes)}, in a flat array"
            )
        legal = np.isin(values, range(self.states)) if self.states else np.isfinite(values)
        if not legal.all():
            row = legal.argmin()
            given = [f"{p} = {x:g}" for p, x in zip(self.parents, causes[row], strict=True)]
            inputs = f" for {', '.join(given)}" if given else ""
            wanted = f"states from 0 to {self.states - 1}" if self.states else "finite numbers"
            raise InputError(f"{self.place} returned {values[row]:g}{inputs}; return {wanted}")
        return values

    def _call(self, causes: Floats, rng: np.random.Generator) -> Floats:
        """Return whatever numbers the function gives. States reach it as integers."""
        columns = causes.T.astype(np.intp if self.states else float)
        parents = dict(zip(self.parents, columns, strict=True))
        try:
            with np.errstate(all="ignore"):
                return np.asarray(self.function(parents, rng, len(causes)), float)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)  # the first is this method's
            line = f" on line {frames[1].lineno}" if len(frames) > 1 else ""
            raise InputError(
                f"{self.place} failed{line}: {type(error).__name__}: {error}; it is "
                f"called as mechanism(parents, rng, n), with the parents {list(self.parents)}"
            ) from error


def function_model(graph: Any, source: str) -> NamedModel:
    """Build the model of a graph whose nodes have a ``mechanism``, and try it."""
    if not hasattr(graph, "is_directed") or not graph.is_directed():
        raise InputError(f"{source}: give a networkx DiGraph, not a {type(graph).__name__}")
    names = node_names(graph)
    equations, hidden, continuous = {}, [], []
    for node, attributes in graph.nodes(data=True):
        place = f"{source}: node {node!r}"
        if not callable(mechanism := attributes.get("mechanism")):
            raise InputError(f"{place} has no function; call add_node({node!r}, mechanism=...)")
        parents = tuple(sorted(graph.predecessors(node), key=str))
        allowed = _allowed(place, attributes.get("states"), attributes.get("values"))
        function = UserFunction(f"{source}: the mechanism of {node!r}", mechanism, parents, allowed)
        equations[names[node]] = Equation([names[parent] for parent in parents], function)
        if not function.states:
            continuous.append(names[node])
        if _is_hidden(place, attributes):
            hidden.append(names[node])
    if 0 < len(continuous) < len(names):
        raise InputError(
            f"{source}: {continuous[0]!r} has no states; give them to every node or none"
        )
    named = NamedModel.of(source, equations, hidden)
    if continuous:  # a state may be too rare to show, but a range needs some spread
        check_varies(source, named.names, named.model.observe(TRIAL_ROWS, np.random.default_rng(0)))
    try_out(named)
    return named


def _is_hidden(place: str, attributes: Mapping[str, Any]) -> bool:
    hidden = attributes.get("hidden", attributes.get("latent", False))
    if hidden not in (True, False):
        raise InputError(f"{place}: give hidden as True or False, not {hidden!r}")
    return bool(hidden)


def _allowed(place: str, states: Any, values: Any) -> Range | States | None:
    if states is not None:
        if not isinstance(states, Integral) or states < 1 or values is not None:
            raise InputError(f"{place}: give states as a count, such as states=2, and no values")
        return States(range(int(states)))
    if values is None:
        return None
    with suppress(TypeError, ValueError):
        low, high = map(float, values)
        if -np.inf < low <= high < np.inf:
            return Range(low, high)
    raise InputError(f"{place}: give values as (low, high), not {values!r}")


def try_out(named: NamedModel) -> str:
    """Try every function on fixed inputs, and return a fingerprint of the answers.

    It covers what the code cannot show, such as a library's function or a file that is read.
    """
    model = named.model.whole if isinstance(named.model, PartlyHidden) else named.model
    assert isinstance(model, StructuralModel)
    data = model.observe(TRIAL_ROWS, np.random.default_rng(0))
    settable = dict(enumerate(model.allowed_values(data)))
    if isinstance(named.model, PartlyHidden):
        settable = {v: settable[v] for v in named.model.shown}
    answers: list[Floats] = []
    for function, parents in zip(model.mechanisms, model.parents, strict=True):
        assert isinstance(function, UserFunction)
        answers += _answers(function, data[:, list(parents)], [settable.get(p) for p in parents])
    # Single precision hides the last digits, in which machines differ.
    with np.errstate(over="ignore"):
        return object_fingerprint([values.astype("<f4").tobytes() for values in answers])


def _answers(
    function: UserFunction, causes: Floats, settable: list[Range | States | None]
) -> Iterator[Floats]:
    """Call a function on observations, and with each settable parent at the ends of its range."""
    first, second = (function.sample(causes, np.random.default_rng(0)) for _ in range(2))
    if not np.allclose(first, second, rtol=0, atol=1e-9 * first.std()):
        raise InputError(
            f"{function.place} gives other values for the same seed, so no run could be "
            "repeated; draw every random number from rng"
        )
    yield first
    for column, allowed in enumerate(settable):
        if allowed is None:
            continue
        extreme = causes[:100].copy()
        extreme[:, column] = np.resize(allowed, len(extreme))
        try:
            yield function.sample(extreme, np.random.default_rng(0))
        except InputError as error:
            if function.states:
                raise
            raise InputError(
                f"{error}. An experiment may set {function.parents[column]!r} from {allowed.low:g} "
                f"to {allowed.high:g}; to narrow that, give its node values=(low, high)"
            ) from error
