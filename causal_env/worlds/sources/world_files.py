"""``kind = "file"``: linear-Gaussian worlds from a JSON Lines file, one a line."""

import json
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pydantic

from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.settings import FileSetting, Settings, parse
from causal_env.worlds.models.linear import LinearGaussian
from causal_env.worlds.sources.costs import Cost, by_name
from causal_env.worlds.sources.named_model import KEPT_MODELS, dag_over
from causal_env.worlds.world import MAX_VARIABLES, World, WorldSource


class FileWorlds(WorldSource):
    """Episode i plays the file's world i, modulo their count."""

    path: FileSetting

    @pydantic.model_validator(mode="after")
    def _read_now(self) -> Self:
        read_worlds(self.path)
        return self

    def draw(self, episode: int, rng: np.random.Generator) -> World:
        worlds = read_worlds(self.path)
        return worlds[episode % len(worlds)]

    def largest(self) -> int:
        return max(len(world.names) for world in read_worlds(self.path))

    def linear_gaussian(self) -> bool:
        return True


class _Line(Settings):
    model_config = pydantic.ConfigDict(coerce_numbers_to_str=True)

    name: str
    variables: list[str] = pydantic.Field(min_length=2, max_length=MAX_VARIABLES)
    response: str
    edges: list[tuple[str, str, float]]
    intercepts: dict[str, float] = pydantic.Field(default_factory=dict)
    noise_sd: dict[str, pydantic.PositiveFloat] = pydantic.Field(default_factory=dict)
    costs: dict[str, Cost] = pydantic.Field(default_factory=dict)

    @pydantic.field_validator("edges", mode="before")
    @classmethod
    def _three_parts_each(cls, edges: Any) -> Any:
        for edge in edges if isinstance(edges, list) else []:
            if not isinstance(edge, list) or len(edge) != 3:
                raise ValueError(f"write each as [cause, effect, weight], unlike {edge!r:.60}")
        return edges

    @pydantic.field_validator("intercepts", "noise_sd", "costs", mode="before")
    @classmethod
    def _spread_over_variables(cls, given: Any, info: pydantic.ValidationInfo) -> Any:
        """Accept one number for all variables, or a list in their order."""
        names = info.data.get("variables", [])
        if isinstance(given, list):
            if len(given) != len(names):
                raise ValueError(f"this list has {len(given)} entries for {len(names)} variables")
            return dict(zip(names, given, strict=True))
        return dict.fromkeys(names, given) if isinstance(given, int | float | None) else given


@lru_cache(KEPT_MODELS)
def read_worlds(file: UserFile) -> list[World]:
    """Read and check every line of a world file."""
    worlds = []
    for number, text in enumerate(file.utf8().split("\n"), start=1):
        if not text.strip():
            continue
        place = f"{file.name}, line {number}"
        try:
            table = json.loads(text)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{place}: not valid JSON ({error.msg}); write each world on one line"
            ) from None
        line = parse(_Line, table, place)
        try:
            worlds.append(_build(line))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    if not worlds:
        raise InputError(f"{file.name}: there is no world in this file; write one a line")
    return worlds


def _build(line: _Line) -> World:
    names = tuple(line.variables)
    dag = dag_over(names, [edge[:2] for edge in line.edges])
    positions = {name: v for v, name in enumerate(names)}
    weights = np.zeros((len(names),) * 2)
    for cause, effect, weight in line.edges:
        if not weight:
            raise InputError(
                f"edges: {cause} -> {effect} has the weight 0; give it another, or remove it"
            )
        weights[positions[cause], positions[effect]] = weight
    if line.response not in positions:
        raise InputError(f"response: {unknown('variable', line.response, names)}")
    response = positions[line.response]
    costs = by_name(line.costs, names, 1, "costs")
    intercepts = by_name(line.intercepts, names, 0, "intercepts")
    model = LinearGaussian(weights, intercepts, by_name(line.noise_sd, names, 1, "noise_sd"))
    _check_scales(model, names)
    return World(line.name, names, response, costs, dag, model)


def _check_scales(model: LinearGaussian, names: tuple[str, ...]) -> None:
    """Refuse scales at which rounding would pass for evidence."""
    with np.errstate(all="ignore"):
        try:
            moments = list(zip(names, model.means, model.sds, strict=True))
        except np.linalg.LinAlgError:
            raise InputError("edges: the weights are too large; change the units") from None
    for name, mean, sd in moments:
        if not (1e-15 <= sd <= 1e15 and abs(mean) <= 1e6 * sd):
            raise InputError(
                f"{name} has the mean {mean:g} and the sd {sd:g}; change its unit or origin, so "
                "that the sd lies from 1e-15 to 1e15 and the mean within a million sd of 0"
            )
