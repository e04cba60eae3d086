"""``kind = "fitted"``: the user's DAG, with each mechanism fitted to a table of observations."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import numpy as np

from causal_env.arrays import Floats
from causal_env.errors import InputError, LimitError
from causal_env.files import UserFile
from causal_env.formats.graph import MatrixDirection
from causal_env.worlds.models.kernel_regression import fit_curve
from causal_env.worlds.models.mechanisms import (
    MAX_TABLE_CELLS,
    Linear,
    Mechanism,
    ProbabilityTable,
    Resampled,
)
from causal_env.worlds.sources.measurements import MeasuredSource, read_columns, read_dag
from causal_env.worlds.sources.named_model import KEPT_MODELS, Equation, NamedModel, check_varies
from causal_env.worlds.sources.table_extract import TableExtract, WholeTable, extract_of, open_table

MechanismFamily = Literal["linear", "nonlinear", "discrete"]


class FittedWorlds(MeasuredSource):
    """A simulator of the table, which is as right as the graph and the family of mechanisms.

    Attributes
    ----------
    mechanisms
        ``"linear"``: least squares, with Gaussian noise. ``"nonlinear"``: kernel regression, with
        noise drawn from its residuals. ``"discrete"``: smoothed counts.
    """

    mechanisms: MechanismFamily = "linear"

    def read(self, whole: WholeTable) -> tuple[TableExtract, NamedModel]:
        return _fit(self.graph, self.matrix, whole, self.mechanisms)


@lru_cache(KEPT_MODELS)
def _fit(
    graph: UserFile, matrix: MatrixDirection | None, whole: WholeTable, family: MechanismFamily
) -> tuple[TableExtract, NamedModel]:
    names, dag = read_dag(graph, matrix)
    data = read_columns(open_table(whole, names), names, family == "discrete")
    check_varies(whole.name, names, data)
    equations = {}
    for v, name in enumerate(names):
        parents = dag.parents(v)
        try:
            mechanism = _FITS[family](data[:, parents], data[:, v])
        except InputError as error:
            raise type(error)(f"{whole.name}: cannot fit {name!r}: {error}") from None
        equations[name] = Equation([names[p] for p in parents], mechanism)
    extract = extract_of(whole, dict(zip(names, data.T, strict=True)))
    return extract, NamedModel.of(graph.name, equations)


def _fit_line(causes: Floats, effect: Floats) -> Linear:
    rows, width = causes.shape
    if rows < width + 2:
        raise InputError(f"its {width} parents need {width + 2} rows, not {rows}; add rows")
    means, sds = causes.mean(axis=0), causes.std(axis=0)
    slopes, _, rank, _ = np.linalg.lstsq((causes - means) / sds, effect - effect.mean(), rcond=1e-9)
    if rank < width:
        raise InputError("one of its parents is a linear function of the others; remove that one")
    weights = slopes / sds
    intercept = float(effect.mean() - means @ weights)
    noise_sd = float((effect - intercept - causes @ weights).std(ddof=width + 1))
    if noise_sd < 1e-9 * effect.std():
        raise InputError("it is a linear function of its parents, with no noise; remove it")
    return Linear(weights, intercept, noise_sd)


def _fit_curve(causes: Floats, effect: Floats) -> Resampled:
    _fit_line(causes, effect)  # the curve holds a line, so what defeats a line defeats it too
    return Resampled(*fit_curve(causes, effect))


def _fit_table(causes: Floats, effect: Floats) -> ProbabilityTable:
    cells = np.column_stack([causes, effect]).astype(np.intp)
    shape = (cells.max(axis=0) + 1).tolist()
    if math.prod(shape) > MAX_TABLE_CELLS:
        raise LimitError(
            f"its table would hold over {MAX_TABLE_CELLS:,} probabilities; give it fewer parents"
        )
    # One extra row, spread like the whole column, speaks for combinations that were never seen.
    counts = np.zeros(shape) + np.bincount(cells[:, -1]) / len(cells)
    np.add.at(counts, tuple(cells.T), 1)
    return ProbabilityTable(counts / counts.sum(axis=-1, keepdims=True))


_FITS: dict[MechanismFamily, Callable[[Floats, Floats], Mechanism]] = {
    "linear": _fit_line,
    "nonlinear": _fit_curve,
    "discrete": _fit_table,
}
