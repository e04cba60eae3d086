"""``kind = "network"``: a Bayesian network, read as a causal model.

A discrete network comes as BIF. A Gaussian one comes as the JSON that pgmpy saves, with an entry in
``cpds`` for each variable. A discrete network from an editor, or from memory,
is kept as JSON too, in ``tables``. So workers and stored results never need pgmpy.

States are numbered from 0 in the file's order, and each row of probabilities must sum to 1 within
0.01. NET, XDSL and XMLBIF files may hold only chance nodes with full tables. In BIF, quote a state
that holds a comma, unless it is an interval such as ``(18, 40]``.
"""

import gzip
import json
import zlib
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
import pydantic
from numpy.typing import ArrayLike

from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.settings import FileSetting, Settings, parse
from causal_env.worlds.models.mechanisms import Linear, ProbabilityTable
from causal_env.worlds.sources.bif import read_bif
from causal_env.worlds.sources.named_model import (
    KEPT_MODELS,
    Equation,
    FixedModelSource,
    NamedModel,
)
from causal_env.worlds.sources.network_editors import read_editor_file
from causal_env.worlds.sources.pgmpy_models import INTERCEPT, is_pgmpy_model, pgmpy_file
from causal_env.worlds.sources.published import published_network

ROUNDING = 0.0101
"""How far from 1 a row of probabilities may sum: 0.33 three times passes."""


def _as_file(given: Any) -> Any:
    return pgmpy_file(given) if is_pgmpy_model(given) else published_network(given)


@lru_cache(KEPT_MODELS)
def _as_stored(file: UserFile) -> UserFile:
    tables = read_editor_file(_unpacked(file))
    if tables is None:
        return file
    content = {
        name: {"parents": parents, "probabilities": probabilities.tolist()}
        for name, (parents, probabilities) in tables.items()
    }
    return UserFile(file.name, json.dumps({"tables": content}, sort_keys=True).encode())


class NetworkWorlds(FixedModelSource):
    """A network from a file or from pgmpy, or a published one such as ``"published:asia"``."""

    path: Annotated[
        FileSetting, pydantic.BeforeValidator(_as_file), pydantic.AfterValidator(_as_stored)
    ]

    def load(self) -> NamedModel:
        return read_network(self.path)


class _Regression(Settings):
    parents: list[str]
    coefficients: dict[str, tuple[float]]
    variance: tuple[pydantic.PositiveFloat]


class _Probabilities(Settings):
    parents: list[str]
    probabilities: list[Any]


class _JsonFile(Settings):
    nodes: Any = None
    arcs: Any = None
    cpds: dict[str, _Regression] = pydantic.Field(default_factory=dict)
    tables: dict[str, _Probabilities] = pydantic.Field(default_factory=dict)


@lru_cache(KEPT_MODELS)
def read_network(file: UserFile) -> NamedModel:
    """Read and check a network, which may be packed with gzip."""
    file = _unpacked(file)
    if file.text().lstrip().startswith("{"):
        return NamedModel.of(file.name, _read_json(file))
    equations = {
        name: _discrete(f"{file.name}: {name!r}", table.parents, table.probabilities)
        for name, table in read_bif(file).items()
    }
    return NamedModel.of(file.name, equations)


def _read_json(file: UserFile) -> dict[str, Equation]:
    try:
        network = parse(_JsonFile, json.loads(file.utf8()), file.name)
    except json.JSONDecodeError as error:
        raise InputError(f"{file.name}, line {error.lineno}: not valid JSON: {error.msg}") from None
    if network.cpds:
        return {v: _gaussian(f"{file.name}: cpds.{v}", cpd) for v, cpd in network.cpds.items()}
    return {
        name: _discrete(f"{file.name}: {name!r}", table.parents, table.probabilities)
        for name, table in network.tables.items()
    }


def _unpacked(file: UserFile) -> UserFile:
    if not file.content.startswith(b"\x1f\x8b"):
        return file
    try:
        return UserFile(file.name, gzip.decompress(file.content))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{file.name}: cannot unpack this file ({error}); copy it again") from None


def _discrete(place: str, parents: list[str], probabilities: ArrayLike) -> Equation:
    table = np.asarray(probabilities, float)
    rows = table.reshape(-1, table.shape[-1])
    sound = (rows >= 0).all(axis=1) & (abs(rows.sum(axis=1) - 1) <= ROUNDING)
    if not sound.all():
        raise InputError(
            f"{place} has the probabilities {rows[~sound][0].tolist()}; make each row sum to 1, "
            "with none below 0"
        )
    return Equation(parents, ProbabilityTable(table))


def _gaussian(place: str, cpd: _Regression) -> Equation:
    if set(cpd.coefficients) != {INTERCEPT, *cpd.parents}:
        raise InputError(f"{place}: give just a coefficient for {INTERCEPT} and for each parent")
    weights = np.array([cpd.coefficients[parent][0] for parent in cpd.parents])
    intercept, sd = cpd.coefficients[INTERCEPT][0], np.sqrt(cpd.variance[0])
    return Equation(cpd.parents, Linear(weights, intercept, sd))
