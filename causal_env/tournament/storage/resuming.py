"""What a folder's old rows may be joined by: more of the same study, and nothing that differs.

This compares settings and code. `causal_env.tournament.rechecking` then compares behaviour.
"""

from collections.abc import Collection, Mapping
from typing import Any

from causal_env.tournament.storage.configuration import SERVED, Config, family_of, variants_of
from causal_env.usercode.shown_options import concealed

_CHANGED_CODE = "or code that it uses, has changed since its episodes were played"


class ConflictError(Exception):
    """A run is unlike the stored study. Playing the `agents` again would settle that, if any."""

    def __init__(self, problem_and_fixes: str, agents: Collection[str] = ()) -> None:
        super().__init__(problem_and_fixes)
        self.agents = agents


def joined(old: Config, new: Config) -> Config:
    """Return the configuration of a study and a further run, or raise `ConflictError`."""
    for key in ("seed", "timeout"):
        if old[key] != new[key]:
            fixes = f"set {key} to {old[key]}"
            if key == "timeout" and old[key] < new[key]:
                fixes += ", retry all that timed out with --retry-failed"
            raise ConflictError(f"its episodes have {key} {old[key]}, not {new[key]}; {fixes}")
    _check_scenarios(old, new)
    if old["agents"]:
        _check_metrics(old, new)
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
        if before.get("imports") != now.get("imports"):
            raise ConflictError(f"a module that scenario {name!r} imports has changed; restore it")
        if before.get("answers") != now.get("answers"):
            raise ConflictError(
                f"the functions of scenario {name!r} give other values than they did; restore "
                "the files and environment variables that they read"
            )


def _check_metrics(old: Config, new: Config) -> None:
    before, now = old["metrics"], new["metrics"]
    if before.keys() != now.keys():
        problem = f"its episodes have the metrics {sorted(before)}, not {sorted(now)}"
        raise ConflictError(f"{problem}; list the same ones", old["agents"])
    for name in now:
        if before[name] != now[name]:
            raise ConflictError(f"the metric {name!r}, {_CHANGED_CODE}; restore it", old["agents"])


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
        return f"the source of agent {family!r}, {_CHANGED_CODE}"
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
