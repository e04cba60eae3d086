"""A study's record of the files that its agents, metrics and Python worlds opened."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from causal_env.errors import InputError
from causal_env.tournament.plan import Tournament
from causal_env.tournament.storage.resuming import family_of, replacing
from causal_env.usercode.opened_files import WRITTEN, OpenedFile, Owner, file_fingerprint

_KEY = "opened_files"
_MIXED = "changed during a run"


def opened_by(config: Mapping[str, Any], owner: Owner) -> dict[str, str]:
    """Return the fingerprint of each file that an agent or a scenario read and never wrote."""
    files = config.get(_KEY, {}).get(owner[0], {}).get(owner[1], {})
    return {name: fingerprint for name, fingerprint in files.items() if fingerprint != WRITTEN}


class DataFiles:
    """Keeps that record in a configuration, and refuses a file that is not as it was.

    Parameters
    ----------
    elsewhere
        Whether other machines play, which may have files that this one lacks.
    """

    def __init__(
        self, config: dict[str, Any], tournament: Tournament, folder: Path, elsewhere: bool
    ) -> None:
        self._config, self._folder, self._elsewhere = config, folder, elsewhere
        self._owners = [("scenario", scenario.name) for scenario in tournament.scenarios]
        self._owners += [("agent", entrant.name) for entrant in tournament.entrants]
        self._owners += [("metric", metric.name) for metric in tournament.metrics]
        self._earlier = {(file.owner, file.name): file.fingerprint for file in self._files()}
        self.check_unmixed()
        for file in self._files():
            path = Path(file.name)
            if (path.exists() or not elsewhere) and file_fingerprint(path) != file.fingerprint:
                raise self._changed(file)

    def note(self, opened: Iterable[OpenedFile]) -> bool:
        """Record what workers have opened, and return whether any of it is new."""
        changed = False
        for file in opened:
            earlier = self._earlier.get((file.owner, file.name), file.fingerprint)
            if self._elsewhere and file.fingerprint not in (earlier, WRITTEN):
                raise self._changed(file)
            kind, name = file.owner
            files = self._config.setdefault(_KEY, {}).setdefault(kind, {}).setdefault(name, {})
            before = files.get(file.name)
            seen = {before or file.fingerprint, file.fingerprint}
            # Another worker may yet report that it wrote the file, so this stops no run at once.
            files[file.name] = (
                WRITTEN if WRITTEN in seen else _MIXED if len(seen) > 1 else seen.pop()
            )
            changed |= files[file.name] != before
        return changed

    def check_unmixed(self) -> None:
        """Refuse a study in which a file had two contents."""
        for file in self._files():
            if file.fingerprint == _MIXED:
                kind, name = file.owner
                raise InputError(
                    f"{self._folder}: {file.name}, which {kind} {name!r} reads, changed while its "
                    f"episodes were played, so they are not alike; {self._mend(file)}, or "
                    "start afresh with another --out"
                )

    def _files(self) -> Iterator[OpenedFile]:
        for owner in self._owners:
            for name, fingerprint in opened_by(self._config, owner).items():
                yield OpenedFile(owner, name, fingerprint)

    def _changed(self, file: OpenedFile) -> InputError:
        kind, name = file.owner
        mend = "restore it" if Path(file.name).exists() else "restore it or run from where it is"
        return InputError(
            f"{self._folder}: {file.name}, which {kind} {name!r} reads, has changed since its "
            f"episodes were played; {mend}, {self._mend(file)}, or start afresh with another --out"
        )

    def _mend(self, file: OpenedFile) -> str:
        (kind, name), agents = file.owner, self._config["agents"]
        if kind == "metric":
            return replacing(*dict.fromkeys(map(family_of, agents, agents.values())))
        renaming = f"give the {kind} a new name"
        return (
            f"{replacing(family_of(name, agents[name]))}, {renaming}"
            if kind == "agent"
            else renaming
        )
