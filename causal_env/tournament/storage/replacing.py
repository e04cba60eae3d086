"""Which stored episodes a run plays again: those of replaced agents, and the failed ones."""

from collections.abc import Iterable

from causal_env.errors import InputError, unknown
from causal_env.tournament.plan import Tournament
from causal_env.tournament.storage.columns import Cells
from causal_env.tournament.storage.configuration import Config, family_of
from causal_env.tournament.storage.resuming import ConflictError
from causal_env.tournament.storage.store import Store
from causal_env.wording import title

_LAST_FIRST = "SELECT scenario, variant, agent, episode, status FROM episodes ORDER BY episode DESC"


def agents_to_replace(tournament: Tournament, replace: str | Iterable[str]) -> set[str]:
    """Find agents by name or by spec. One whose options are swept stands for all its copies."""
    names = {name: name for one in tournament.entrants for name in (one.family, one.name)}
    specs = {one.spec: one.family for one in tournament.entrants}
    agents = set()
    for given in map(str, [replace] if isinstance(replace, str) else replace):
        agent = names.get(given) or specs.get(given.removeprefix("./"))
        if not agent:
            problem = unknown("agent", given, names)
            raise InputError(f"--replace takes agents that this run lists: {problem}")
        agents.add(agent)
    return agents


def removal(
    agents: set[str], retry_failed: bool, tournament: Tournament, store: Store
) -> tuple[Config, list[Cells]]:
    """Return the stored configuration as it would be without those episodes, and their keys."""
    config = store.config()
    if not (agents or retry_failed):
        return config, []
    entries = config["agents"].items()
    config["agents"] = {n: entry for n, entry in entries if not agents & {n, family_of(n, entry)}}
    lineups = tournament.lineups()
    places = {(scenario, variant) for scenario, variant, _ in lineups}
    skips = {entrant.name: entrant.skips for entrant in tournament.entrants}
    dropped, keeps_a_timeout = [], False
    for scenario, variant, agent, episode, status in store.select(_LAST_FIRST).fetchall():
        is_replaced = agent not in config["agents"]
        is_listed = (scenario, variant, agent) in lineups and episode < tournament.episodes
        if is_replaced:
            loss = f"--replace would lose episodes: {agent!r} has played"
            if (scenario, variant) not in places or scenario in skips.get(agent, ()):
                raise ConflictError(f"{loss} {title(scenario, variant)}; include it in this run")
            if episode >= tournament.episodes:
                raise ConflictError(f"{loss} {episode + 1:,}; add --episodes {episode + 1}")
        if is_replaced or (retry_failed and status != "ok" and is_listed):
            dropped.append((scenario, variant, agent, episode))
        elif status == "timeout":
            keeps_a_timeout = True
    if not keeps_a_timeout:  # an episode that ended in time would have ended alike with more
        config["timeout"] = max(config["timeout"], tournament.timeout)
    if dropped:
        config["removals"] = config.get("removals", 0) + 1
    return config, dropped
