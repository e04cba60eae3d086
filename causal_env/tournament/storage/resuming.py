"""What a folder's old rows may be joined by: more of the same study, and nothing that differs.

The episodes to play again are set aside, and the rest's settings and code are compared with the
run's. `causal_env.tournament.rechecking` then compares behaviour.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from causal_env.errors import InputError, unknown
from causal_env.tournament.plan import Tournament
from causal_env.tournament.storage.columns import Cells
from causal_env.tournament.storage.configuration import SERVED, Config, family_of, variants_of
from causal_env.tournament.storage.store import Store
from causal_env.usercode.shown_options import concealed
from causal_env.wording import title

_LAST_FIRST = "SELECT scenario, variant, agent, episode, status FROM episodes ORDER BY episode DESC"


class ConflictError(Exception):
    """A run is unlike the stored study. Playing the `agents` again would settle that, if any."""

    def __init__(self, problem_and_fixes: str, agents: Collection[str] = ()) -> None:
        super().__init__(problem_and_fixes)
        self.agents = agents


def agents_to_replace(tournament: Tournament, replace: str | Iterable[str]) -> set[str]:
    """Check the names of agents. One whose options are swept stands for all its copies."""
    agents = {replace} if isinstance(replace, str) else set(map(str, replace))
    names = {name for one in tournament.entrants for name in (one.family, one.name)}
    if strangers := agents - names:
        problem = unknown("agent", min(strangers), names)
        raise InputError(f"--replace takes the names of agents that this run lists: {problem}")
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


def joined(old: Config, new: Config) -> Config:
    """Return the configuration of a study and a further run, or raise `ConflictError`."""
    for key in ("seed", "timeout"):
        if old[key] != new[key]:
            fixes = f"set {key} to {old[key]}"
            if key == "timeout" and old[key] < new[key]:
                fixes += ", retry all that timed out with --retry-failed"
            raise ConflictError(f"its episodes have {key} {old[key]}, not {new[key]}; {fixes}")
    _check_scenarios(old, new)
    if old["agents"] and old["metrics"] != new["metrics"]:
        name, _ = min(old["metrics"].items() ^ new["metrics"].items())
        problem = f"the metric {name!r} is new or missing, or code that it uses has changed"
        raise ConflictError(f"{problem}; restore the metrics", old["agents"])
    problems = {name: _agent_problem(name, now, old) for name, now in new["agents"].items()}
    if changed := [name for name, problem in problems.items() if problem]:
        first = problems[changed[0]]
        raise ConflictError(f"{first}; restore it, give the agent a new name", changed)
    # A stored variant stays as it was described, since its worlds' ids follow from that.
    stored = variants_of(old)
    added = [variant for key, variant in variants_of(new).items() if key not in stored]
    return old | {
        "metrics": new["metrics"],
        "metric_files": new["metric_files"],
        "episodes": max(old["episodes"], new["episodes"]),
        "scenarios": new["scenarios"] | old["scenarios"],
        "variants": [*old["variants"], *added],
        "python_files": new["python_files"] | old["python_files"],
        "agents": old["agents"] | new["agents"],
    }


def _check_scenarios(old: Config, new: Config) -> None:
    meanings, stored = old["python_files"] | new["python_files"], variants_of(old)
    scenarios = old["scenarios"] | new["scenarios"]
    for (name, label), now in variants_of(new).items():
        # A swept value may be a file, so the variant can change where its scenario has not.
        before, scenario = stored.get((name, label), now), scenarios[name]
        changes = described_changes(old["scenarios"].get(name, scenario), scenario, meanings)
        changes += described_changes(before["settings"], now["settings"], meanings)
        if changes:
            problem = f"scenario {name!r} has changed: {changes[0]}"
            raise ConflictError(f"{problem}; restore it, give it a new name")
        if any(before.get(key) != now.get(key) for key in ("imports", "answers")):
            raise ConflictError(
                f"the functions of scenario {name!r} have changed; restore the modules, files and "
                "environment variables that they import or read"
            )


def _agent_problem(name: str, now: Config, old: Config) -> str | None:
    """Compare an agent with what it was. A sweep's new copy must be like the stored ones."""
    before, family = old["agents"].get(name), family_of(name, now)
    if not before and "point" in now:
        before = next((one for one in old["agents"].values() if one.get("copy_of") == family), None)
    if not before:
        return None
    if (before["fingerprint"] == SERVED) != (now["fingerprint"] == SERVED):
        return f"a served model and another agent are both called {name!r}"
    was, options = before["options"], now["options"]
    ignored = {*before.get("point", ()), *now.get("point", ())}
    for key in was.keys() & options.keys():
        # An option may have been declared as shown since, or have ceased to be.
        if was[key] != options[key] and concealed(was[key]) == concealed(options[key]):
            ignored.add(key)
    blanks = dict.fromkeys(ignored)
    if changes := described_changes(was | blanks, options | blanks, {}):
        return f"agent {name!r} has other options: {changes[0]}"
    if before["fingerprint"] != now["fingerprint"]:
        return f"the source of agent {family!r}, or code that it uses, has changed"
    if before["stream"] != now["stream"]:
        return f"agent {name!r} has played on the stream {before['stream']!r}"
    return None


def described_changes(
    old: Mapping[str, Any], new: Mapping[str, Any], meanings: Mapping[str, str], prefix: str = ""
) -> list[str]:
    """Describe what differs. Python files are the same if their `meanings` are."""
    changes = []
    for key in {**old, **new}:
        before, now = old.get(key), new.get(key)
        is_equal = key in old and key in new and before == now
        means_the_same = str(before) in meanings and meanings[str(before)] == meanings.get(str(now))
        if is_equal or means_the_same:
            continue
        if isinstance(before, Mapping) and isinstance(now, Mapping):
            changes += described_changes(before, now, meanings, f"{prefix}{key}.")
        elif str(before).startswith("sha256:"):
            changes.append(f"the file at {prefix}{key} has other content")
        else:
            was = f"{before!r:.80}" if key in old else "unset"
            becomes = f"{now!r:.80}" if key in new else "unset"
            changes.append(f"{prefix}{key} was {was} and is now {becomes}")
    return changes
