"""A study's configuration as the store keeps it. `StoredResults` explains its keys."""

import json
from collections.abc import Mapping
from typing import Any

from causal_env.lab.streams import STREAMS_VERSION
from causal_env.tournament.entrants import Entrant
from causal_env.tournament.plan import Tournament
from causal_env.tournament.storage.store import FORMAT_VERSION
from causal_env.usercode.fingerprints import syntax_fingerprint, toolkit_fingerprint

Config = dict[str, Any]

SERVED = "served"
"""In place of a fingerprint, for a model that plays through tool calls."""


def resolved_config(tournament: Tournament) -> Config:
    """Describe a tournament as the store keeps it, with every default filled in."""
    config = {
        "format": FORMAT_VERSION,
        "name": tournament.name,
        "description": tournament.description,
        "seed": tournament.seed,
        "episodes": tournament.episodes,
        "timeout": tournament.timeout,
        "scenarios": {scenario.name: scenario.dump() for scenario in tournament.scenarios},
        "variants": [
            {
                "scenario": variant.scenario.name,
                "variant": variant.label,
                "point": variant.point,
                "settings": variant.scenario.dump(),
                **variant.fingerprints,
            }
            for variant in tournament.variants
        ],
        "agents": {entrant.name: _entry_of(entrant) for entrant in tournament.entrants},
        "metrics": {metric.name: metric.fingerprint for metric in tournament.metrics},
        "metric_files": [metric.file.digest for metric in tournament.metrics if metric.file],
        "python_files": _python_meanings(tournament),
        "toolkit": toolkit_fingerprint(),
        "streams_version": STREAMS_VERSION,
        "versions": {},
        "resumed_with": [],
    }
    return dict(json.loads(json.dumps(config)))


def _entry_of(entrant: Entrant) -> Config:
    entry: Config = {
        "use": entrant.spec,
        "file": entrant.file and entrant.file.digest,
        "options": entrant.options,
        "fingerprint": entrant.fingerprint,
        "stream": entrant.stream,
    }
    if entrant.point:
        entry.update(copy_of=entrant.family, point=entrant.point)
    return entry


def _python_meanings(tournament: Tournament) -> dict[str, str]:
    """Fingerprint the worlds' Python files, without their comments and formatting."""
    scenarios = [*tournament.scenarios, *(variant.scenario for variant in tournament.variants)]
    python = [file for scenario in scenarios for file in scenario.files() if file.suffix == ".py"]
    return {f"sha256:{file.digest}": syntax_fingerprint(file.content) for file in python}


def family_of(name: str, entry: Mapping[str, Any]) -> str:
    """Return the name of the agent that a sweep copied, or else this agent's own."""
    return str(entry.get("copy_of", name))


def variants_of(config: Config) -> dict[tuple[str, str], Config]:
    """Return a configuration's variants, by their scenario's name and their label."""
    return {(variant["scenario"], variant["variant"]): variant for variant in config["variants"]}
