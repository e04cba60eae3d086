"""What a folder's old rows may be joined by: more of the same study, and nothing that differs."""

import json
import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.lab.streams import STREAMS_VERSION
from causal_env.tournament.plan import Tournament
from causal_env.usercode.fingerprints import imports_fingerprint, toolkit_fingerprint
from causal_env.usercode.outlines import outline

Config = dict[str, Any]


def resolved_config(tournament: Tournament) -> Config:
    """Describe a tournament as the store keeps it, with every default filled in."""
    config = {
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
                "imports": imports_fingerprint(variant.scenario.files()),
            }
            for variant in tournament.variants
        ],
        "agents": {
            entrant.name: {
                "use": entrant.spec,
                "file": entrant.file and entrant.file.digest,
                "options": entrant.options,
                "fingerprint": entrant.fingerprint,
                "stream": entrant.stream,
                **({"copy_of": entrant.family, "point": entrant.point} if entrant.point else {}),
            }
            for entrant in tournament.entrants
        },
        "metrics": {metric.name: metric.fingerprint for metric in tournament.metrics},
        "metric_files": [metric.file.digest for metric in tournament.metrics if metric.file],
        "python_files": python_meanings(
            file
            for one in (*tournament.scenarios, *(v.scenario for v in tournament.variants))
            for file in one.files()
        ),
        "toolkit": toolkit_fingerprint(),
        "streams_version": STREAMS_VERSION,
    }
    return dict(json.loads(json.dumps(config)))


def python_meanings(files: Iterable[UserFile]) -> dict[str, str]:
    """Fingerprint the Python among these files, without its comments and formatting."""
    python = (file for file in files if file.suffix == ".py")
    return {f"sha256:{file.digest}": outline(file.content).digest for file in python}


def family_of(name: str, entry: Mapping[str, Any]) -> str:
    """Return the name of the agent that a sweep copied, or else this agent's own."""
    return str(entry.get("copy_of", name))


def how_to_replace(*names: str) -> str:
    """Say how to have some agents' episodes played again."""
    return f"add --replace {shlex.quote(','.join(names))} to play the episodes again"


def extended(old: Config, new: Config, folder: Path) -> Config:
    """Join a stored configuration and a new run's, or refuse to."""
    if not old:
        return new
    check_streams(old, folder, "start afresh with another --out")
    for conflict in _conflicts(old, new):
        raise InputError(f"{folder}: {conflict}, or start afresh with another --out")
    return old | {
        "episodes": max(old["episodes"], new["episodes"]),
        "scenarios": old["scenarios"] | new["scenarios"],
        "variants": list((_variants(old) | _variants(new)).values()),
        "agents": old["agents"] | new["agents"],
        "metrics": new["metrics"],
        "metric_files": new["metric_files"],
        "python_files": old["python_files"] | new["python_files"],
    }


def check_streams(config: Config, folder: Path, other_fix: str) -> None:
    """Refuse a study whose seed would give other episodes today."""
    if config["streams_version"] != STREAMS_VERSION:
        raise InputError(
            f"{folder}: its episodes came from version {config['streams_version']} of the random "
            f"streams, and this causal-env has version {STREAMS_VERSION}; use the causal-env that "
            f"played them, or {other_fix}"
        )


def _conflicts(old: Config, new: Config) -> Iterator[str]:
    if old["toolkit"] != new["toolkit"]:
        yield (
            "its episodes were played by another version of causal-env, whose code may give other "
            "rows; use the causal-env that played them"
        )
    for key in ("seed", "timeout"):
        if (was := old[key]) != new[key]:
            longer = key == "timeout" and was < new[key]
            retry = ", retry all that timed out with --retry-failed" * longer
            yield f"its episodes have {key} {was}, not {new[key]}; set {key} to {was}{retry}"
    meanings = old["python_files"] | new["python_files"]
    for name, settings in new["scenarios"].items():
        for change in described_changes(old["scenarios"].get(name, settings), settings, meanings):
            yield f"scenario {name!r} has changed: {change}; restore it, give it a new name"
    stored = _variants(old)
    for (name, label), variant in _variants(new).items():
        before = stored.get((name, label), variant)
        for change in described_changes(before["settings"], variant["settings"], meanings):
            yield f"scenario {name!r} has changed at {label}: {change}; restore it"
        if before["imports"] != variant["imports"]:
            yield f"a module that scenario {name!r} imports has changed; restore it"
    yield from _metric_conflicts(old, new)
    yield from _agent_conflicts(old["agents"], new["agents"])


def _metric_conflicts(old: Config, new: Config) -> Iterator[str]:
    before, now = old.get("metrics", {}), new["metrics"]
    played = dict.fromkeys(family_of(name, entry) for name, entry in old["agents"].items())
    for name in before | now if played else ():
        if name not in before:
            yield f"its episodes lack the metric {name!r}; drop it, {how_to_replace(*played)}"
        elif name not in now:
            yield f"its episodes have the metric {name!r}; list it again, {how_to_replace(*played)}"
        elif before[name] != now[name]:
            yield (
                f"the metric {name!r}, or code that it uses, has changed since its episodes were "
                f"played; restore it, {how_to_replace(*played)}"
            )


def _agent_conflicts(old: Config, new: Config) -> Iterator[str]:
    """Compare each agent with what it was. A sweep's new copy must be like the stored ones."""
    stored_copies = {entry["copy_of"]: entry for entry in old.values() if "copy_of" in entry}
    for name, agent in new.items():
        family = family_of(name, agent)
        before: Config = old.get(name) or stored_copies.get(agent.get("copy_of")) or agent
        swept = () if name in old else {*before.get("point", ()), *agent.get("point", ())}
        was, now = (
            {key: value for key, value in one["options"].items() if key not in swept}
            for one in (before, agent)
        )
        fixes = f"{how_to_replace(family)}, give the agent a new name"
        for change in described_changes(was, now, {}):
            yield f"agent {name!r} has other options: {change}; restore them, {fixes}"
        if before["fingerprint"] != agent["fingerprint"]:
            yield (
                f"the source of agent {family!r}, or of code that it uses, has changed since its "
                f"episodes were played; restore it, {fixes}"
            )
        if (stream := before["stream"]) != agent["stream"]:
            yield f"agent {name!r} has played on the stream {stream!r}; restore it, {fixes}"


def _variants(config: Config) -> dict[tuple[str, str], Config]:
    return {(variant["scenario"], variant["variant"]): variant for variant in config["variants"]}


def described_changes(
    old: Mapping[str, Any], new: Mapping[str, Any], meanings: Mapping[str, str], prefix: str = ""
) -> Iterator[str]:
    """Describe what differs. Python files are the same if their `meanings` are."""
    for key in {**old, **new}:
        before, now = old.get(key), new.get(key)
        if isinstance(before, Mapping) and isinstance(now, Mapping):
            yield from described_changes(before, now, meanings, f"{prefix}{key}.")
        elif str(before) in meanings and meanings[str(before)] == meanings.get(str(now)):
            continue
        elif (key in old, before) != (key in new, now):
            if str(before).startswith("sha256:"):
                yield f"the file at {prefix}{key} has other content"
            else:
                was, becomes = (f"{t[key]!r:.80}" if key in t else "unset" for t in (old, new))
                yield f"{prefix}{key} was {was} and is now {becomes}"
