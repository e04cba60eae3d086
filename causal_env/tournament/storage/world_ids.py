"""What tells one world from another across studies, so that unlike worlds are never paired."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import PydanticUndefined

from causal_env.usercode.fingerprints import short_hash
from causal_env.worlds.sources.kinds import KINDS

Config = Mapping[str, Any]


def worlds_of(config: Config) -> dict[tuple[str, str], str]:
    """Hash, for each scenario and variant, all that its worlds depend on besides their number."""
    hashes = {}
    for variant in config["variants"]:
        seeding = [config["streams_version"], config["seed"], variant["scenario"]]
        recipe = _recipe(variant, config)
        hashes[variant["scenario"], variant["variant"]] = short_hash([*seeding, recipe])
    return hashes


def world_columns(seed: int, worlds: str, episode: int) -> dict[str, Any]:
    """Name one of the worlds that have this hash. Only the configuration holds a huge seed."""
    return {"seed": seed if abs(seed) < 2**63 else None, "world_id": f"{worlds}-{episode}"}


def is_python(world: Config) -> bool:
    """Say whether a stored ``[world]`` table, or any of its parts, is written in Python."""
    return world["kind"] == "python" or any(map(is_python, world.get("parts", ())))


def _recipe(variant: Config, config: Config) -> list[Any]:
    settings = _without_incidentals(variant["settings"]["world"], config.get("python_files", {}))
    if "answers" in variant:
        return [settings, variant["imports"], variant["answers"]]
    if not is_python(variant["settings"]["world"]):
        return [settings, None]
    # Format 2 has no answers, but the digests of the files that the functions read.
    read = config.get("opened_files", {}).get("scenario", {}).get(variant["scenario"], {})
    return [settings, variant["imports"], *sorted(read.items())]


def _without_incidentals(value: Any, meanings: Mapping[str, str]) -> Any:
    """Leave out comments in Python files, and defaults, of which a later release may have more."""
    if isinstance(value, Mapping):
        kind = KINDS.get(str(value.get("kind")))
        defaults = {
            key: _without_incidentals(known.default, {})
            for key, known in (kind.model_fields if kind else {}).items()
            if key != "kind" and known.default is not PydanticUndefined
        }
        parts = {key: _without_incidentals(part, meanings) for key, part in value.items()}
        return sorted(item for item in parts.items() if item not in defaults.items())
    if isinstance(value, list | tuple):
        return [_without_incidentals(part, meanings) for part in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return meanings.get(value, value) if isinstance(value, str) else value
