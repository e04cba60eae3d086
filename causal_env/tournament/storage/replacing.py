"""Which stored episodes a run plays again: those of replaced agents, and the failed ones."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from causal_env.errors import InputError, unknown
from causal_env.tournament.plan import Tournament
from causal_env.tournament.storage.resuming import Config, family_of
from causal_env.tournament.storage.store import Removal, Store
from causal_env.wording import title


@dataclass(frozen=True)
class Redo:
    """A request to play episodes again.

    Attributes
    ----------
    agents
        Those to replace. One whose options are swept stands for all its copies.
    """

    agents: frozenset[str]
    failed: bool

    def __bool__(self) -> bool:
        return bool(self.agents or self.failed)


def redo_of(tournament: Tournament, replace: str | Iterable[str], failed: bool) -> Redo:
    """Check that the agents to replace, given by name or by spec, are the tournament's."""
    known = {entrant.spec: entrant.family for entrant in tournament.entrants if entrant.spec}
    known |= {name: name for one in tournament.entrants for name in (one.name, one.family)}
    named = [replace] if isinstance(replace, str) else list(replace)
    for name in named:
        if name not in known and str(name).removeprefix("./") not in known:
            names = dict.fromkeys(entrant.family for entrant in tournament.entrants)
            raise InputError(f"--replace: {unknown('agent', str(name), names)}")
    return Redo(frozenset(known.get(n) or known[n.removeprefix("./")] for n in named), failed)


def removal(
    redo: Redo, tournament: Tournament, store: Store, folder: Path
) -> tuple[Config, Removal]:
    """Return the stored configuration as it would be without those episodes, and the episodes."""
    config = store.config()
    if not (config and redo):
        return config, Removal()
    replaced = [
        name
        for name, entry in config["agents"].items()
        if redo.agents & {name, family_of(name, entry)}
    ]
    for gap in _gaps(replaced, tournament, store):
        raise InputError(f"{folder}: --replace would lose episodes: {gap}")
    failed = list(_failed(tournament, store)) if redo.failed else []
    config["agents"] = {n: entry for n, entry in config["agents"].items() if n not in replaced}
    opened = config.get("opened_files", {})
    for name in replaced:
        opened.get("agent", {}).pop(name, None)
    columns = []
    if not config["agents"]:
        columns = list(config.pop("metrics", {}))
        opened.pop("metric", None)
    # An episode that ended in time would have ended alike with more.
    if tournament.timeout > config["timeout"]:
        query = "SELECT scenario, variant, episode, agent FROM episodes WHERE status = 'timeout'"
        if {key for key in store.select(query) if key[-1] not in replaced} <= set(failed):
            config["timeout"] = tournament.timeout
    if replaced or failed:
        config["removals"] = config.get("removals", 0) + 1
    return config, Removal(replaced, failed, columns)


def _gaps(replaced: list[str], tournament: Tournament, store: Store) -> Iterator[str]:
    """Describe what these agents have played and the tournament would not play again."""
    variants = {(variant.scenario.name, variant.label) for variant in tournament.variants}
    skips = {entrant.name: entrant.skips for entrant in tournament.entrants}
    query = "SELECT agent, scenario, variant, max(episode) + 1 FROM episodes GROUP BY 1, 2, 3"
    for agent, scenario, variant, episodes in store.select(query).fetchall():
        left_out = (scenario, variant) not in variants or scenario in skips.get(agent, ())
        if agent in replaced and left_out:
            yield f"{agent!r} has also played {title(scenario, variant)}; include it in this run"
        if agent in replaced and episodes > tournament.episodes:
            yield f"{agent!r} has played {episodes:,}; add --episodes {episodes}"


def _failed(tournament: Tournament, store: Store) -> Iterator[tuple[str, str, int, str]]:
    lineups = tournament.lineups()
    query = "SELECT scenario, variant, episode, agent FROM episodes WHERE status != 'ok'"
    for scenario, variant, episode, agent in store.select(query):
        if (scenario, variant, agent) in lineups and episode < tournament.episodes:
            yield scenario, variant, episode, agent
