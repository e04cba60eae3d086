"""What a report may show of the options that agents were given."""

from collections.abc import Iterable
from typing import Any

from causal_env.tournament.statistics.sample import Study
from causal_env.tournament.storage.earlier_formats import shown_options
from causal_env.tournament.storage.results import StoredResults
from causal_env.tournament.sweeps import shown
from causal_env.wording import plain, shortened


def shown_config(results: StoredResults) -> dict[str, Any]:
    """Return the configuration without the secrets that results of earlier formats may hold."""
    agents = {
        name: entry | {"options": shown_options(results.config, name)}
        for name, entry in results.config.get("agents", {}).items()
    }
    return results.config | {"agents": agents}


def options_notes(study: Study, agents: Iterable[str], where: str = "") -> list[str]:
    """State these agents' options, if whole results tell them. A copy's name has its swept ones."""
    entries = shown_config(study)["agents"] if isinstance(study, StoredResults) else {}
    notes = []
    for agent in filter(entries.get, agents):
        settings = [
            f"{option}={shortened(shown(value), 60)}"
            for option, value in entries[agent]["options"].items()
            if option not in entries[agent].get("point", {})
        ]
        if settings:
            notes.append(plain(f"{agent} played{where} with {', '.join(settings)}."))
    return notes
