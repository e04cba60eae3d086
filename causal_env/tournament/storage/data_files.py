"""A study's record of the files that its agents, metrics and Python worlds opened or listed."""

import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from causal_env.errors import InputError
from causal_env.tournament.execution.jobs import Outcome
from causal_env.tournament.plan import Tournament
from causal_env.tournament.storage.columns import Record
from causal_env.tournament.storage.resuming import family_of, how_to_replace
from causal_env.usercode.opened_files import WRITTEN, LostWatch, OpenedFile, Owner

_KEY = "opened_files"


def opened_by(config: Mapping[str, Any], owner: Owner) -> list[OpenedFile]:
    """List the files that an agent, a metric or a scenario read and never wrote."""
    files = _recorded(config, owner).items()
    return [OpenedFile(owner, name, mark) for name, mark in files if mark != WRITTEN]


def _recorded(config: Mapping[str, Any], owner: Owner) -> Mapping[str, str]:
    kind, name = owner
    files: Mapping[str, str] = config.get(_KEY, {}).get(kind, {}).get(name, {})
    return files


class DataFiles:
    """Keeps that record in a configuration, and lets no episode in that saw other contents.

    A file that changes during a run may be the code's own cache, which another worker has yet to
    report as written. So episodes wait for that report, for as long as one episode may take.

    Parameters
    ----------
    elsewhere
        Whether other machines play, which may have files that this one lacks.
    """

    def __init__(
        self, config: dict[str, Any], tournament: Tournament, folder: Path, elsewhere: bool
    ) -> None:
        self._config, self._folder, self._patience = config, folder, tournament.timeout
        self._new: dict[tuple[Owner, str], str] = {}
        self._changed_at: dict[tuple[Owner, str], float] = {}
        self._waiting: list[Record] = []
        self._elsewhere = elsewhere
        self._owners = [("scenario", scenario.name) for scenario in tournament.scenarios]
        self._owners += [("agent", entrant.name) for entrant in tournament.entrants]
        self._owners += [("metric", metric.name) for metric in tournament.metrics]
        for file in self._changed_here():
            raise self._refusal(file, "has changed since its episodes were played")

    def sift(self, outcomes: Iterable[Outcome]) -> tuple[list[Record], bool]:
        """Return the episodes that may be stored, and whether the configuration has changed."""
        alike: list[Record] = []
        amended = False
        for outcome in outcomes:
            if isinstance(outcome, OpenedFile):
                amended |= self._note(outcome)
            elif isinstance(outcome, LostWatch):
                for file in self._changed_here():
                    self._changed_at.setdefault((file.owner, file.name), time.monotonic())
            else:
                self._waiting.append(outcome)
            if not self._changed_at:
                alike += self._waiting
                self._waiting = []
        return alike, amended

    def check_unchanged(self, *, finished: bool) -> None:
        """Stop a run in which a file has changed, once no worker can still own up to it."""
        for (owner, name), since in self._changed_at.items():
            if finished or time.monotonic() > since + self._patience:
                raise self._refusal(
                    OpenedFile(owner, name, _recorded(self._config, owner)[name]),
                    "changed during the run, so only the episodes before that were stored",
                )

    def _changed_here(self) -> Iterator[OpenedFile]:
        for owner in self._owners:
            for file in opened_by(self._config, owner):
                if not (self._elsewhere and file.is_missing()) and file.has_changed():
                    yield file

    def _note(self, file: OpenedFile) -> bool:
        key = file.owner, file.name
        recorded = _recorded(self._config, file.owner).get(file.name)
        first = recorded or self._new.get(key, file.fingerprint)
        if WRITTEN in (first, file.fingerprint):
            first = WRITTEN
            self._changed_at.pop(key, None)
        elif file.is_new and not recorded:
            # It is taken for the code's own output, unless a worker knew it from before.
            self._new[key] = first
            return False
        elif file.fingerprint != first:
            self._changed_at.setdefault(key, time.monotonic())
        kind, name = file.owner
        files = self._config.setdefault(_KEY, {}).setdefault(kind, {}).setdefault(name, {})
        files[file.name] = first
        return first != recorded

    def _refusal(self, file: OpenedFile, problem: str) -> InputError:
        (kind, name), agents = file.owner, self._config["agents"]
        fixes = ["restore it" + " or run from where it is" * file.is_missing()]
        if kind == "metric":
            fixes.append(how_to_replace(*dict.fromkeys(map(family_of, agents, agents.values()))))
        else:
            fixes += [how_to_replace(family_of(name, agents[name]))] if kind == "agent" else []
            fixes.append(f"give the {kind} a new name")
        return InputError(
            f"{self._folder}: {file}, which {kind} {name!r} reads, {problem}; {', '.join(fixes)}, "
            "or start afresh with another --out"
        )
