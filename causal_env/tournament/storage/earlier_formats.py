"""Results of formats 1 and 2 may hold secrets among their options, which no report may show."""

from typing import Any

from causal_env.catalog import built_in_agents
from causal_env.usercode.secret_options import Secrets
from causal_env.usercode.shown_options import concealed, is_harmless

Config = dict[str, Any]


def shown_config(config: Config) -> Config:
    """Return a configuration with a fingerprint for each option that may be a secret."""
    agents = {}
    for name, entry in config.get("agents", {}).items():
        marks = {key: concealed(value) for key, value in _doubtful(config, entry).items()}
        agents[name] = entry | {"options": entry["options"] | marks}
    return config | {"agents": agents}


def secrets_in(config: Config, column: str) -> Secrets:
    """Return what to strike from a ``traceback`` or from ``notes``, as format 3 does on storing.

    Format 2 struck its named secrets itself. Its notes stay whole, since a transcript may share
    most of its words with an option, such as a prompt.
    """
    if column == "notes" and "python_files" in config:  # format 1 lacks that key
        return Secrets()
    entries = config.get("agents", {}).items()
    return Secrets.among({name: [*_doubtful(config, entry).values()] for name, entry in entries})


def _doubtful(config: Config, entry: Config) -> dict[str, Any]:
    if "format" in config or entry["use"] in built_in_agents():  # that key came with format 3
        return {}
    options, swept = entry["options"].items(), entry.get("point", ())
    return {key: value for key, value in options if not is_harmless(value) and key not in swept}
