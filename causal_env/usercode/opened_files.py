"""The data files that users' code opens or lists, as Python's audit hook hears of them.

That covers ``open``, NumPy, pandas, ``sqlite3``, ``glob`` and ``os.listdir``. A file that the code
itself writes, such as a log or a cache, may change freely, and so may a list that has one. If any
other changes during a run, no further episode is stored, and the run stops within one timeout.
"""

import glob
import hashlib
import importlib.util
import os
import sys
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import FrameType
from typing import Any

from causal_env.usercode import listings
from causal_env.usercode.libraries import is_installed, is_users_own
from causal_env.usercode.outlines import outline

Owner = tuple[str, str]
"""Whose code runs: ``"agent"``, ``"metric"`` or ``"scenario"``, and its name."""

ABSENT = "absent"
WRITTEN = "written"
"""In place of a fingerprint, for what the code itself writes, such as a log or a cache."""

_FOLDER_CHANGES = frozenset({"os.mkdir", "os.remove", "os.rmdir"})
_EVENTS = {"open", "os.rename", "sqlite3.connect"} | _FOLDER_CHANGES | listings.LISTING_EVENTS
_PACKAGE = Path(__file__).parents[1]
_NOT_DATA = ("/etc/", "/proc/", "/sys/", f"{_PACKAGE}{os.sep}")
_READERS_OF_CODE = frozenset({"linecache", "importlib.metadata", "zipimport"})


@dataclass(frozen=True)
class OpenedFile:
    """A file that an owner's rows depend on, or the list of the files that match a pattern.

    Attributes
    ----------
    name
        Its path or pattern, which is relative if it is in the run's folder.
    is_new
        Whether it was last changed after its worker had started, perhaps by the code itself.
    """

    owner: Owner
    name: str
    fingerprint: str
    is_new: bool = False

    def __str__(self) -> str:
        return f"the list of the files {self.name}" if self._is_listing else self.name

    def is_missing(self) -> bool:
        """Say whether nothing here has this name."""
        if self._is_listing:
            return not listings.matches(self.name, Path())
        return not Path(self.name).exists()

    def has_changed(self) -> bool:
        """Say whether it has another fingerprint here and now."""
        if self._is_listing:
            found = listings.matches(self.name, Path())
            return listings.listing_fingerprint(found) != self.fingerprint
        return _file_fingerprint(Path(self.name)) != self.fingerprint

    @property
    def _is_listing(self) -> bool:
        return self.fingerprint.startswith(listings.LISTING)


class LostWatch:
    """A process has ended before it could say which files its last episode opened."""


def _file_fingerprint(path: Path) -> str:
    """Hash a file's content or, for Python, its meaning."""
    try:
        with path.open("rb") as file:
            if path.suffix == ".py":
                return outline(file.read()).digest
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return ABSENT


class FileWatch:
    """Notes what is opened in each owner's turn. Its hook lasts as long as the process."""

    def __init__(self) -> None:
        self._sources: dict[Owner, set[Path]] = {}
        self._owner: Owner | None = None
        self._world: Owner | None = None
        self._folder, self._began = Path.cwd(), time.time()
        self._known: dict[Path, tuple[object, str]] = {}
        self._writable: set[tuple[Owner, Path]] = set()
        self._listed: dict[str, str] = {}
        self._touched: set[str] = set()
        self._noted: set[OpenedFile] = set()
        self._fresh: list[OpenedFile] = []
        self._hooked = False

    def watch(self, owner: Owner, sources: Iterable[Path] = ()) -> None:
        """Watch an owner, and add to its source files, which have fingerprints of their own.

        Owners that share a source may share what it has read, so each answers for all of it.
        """
        self._sources.setdefault(owner, set()).update(map(_absolute, sources))

    @contextmanager
    def turn_of(self, owner: Owner, world: Owner | None = None) -> Iterator[None]:
        """Charge what is opened inside to an owner or, if a world's function opens it, to that."""
        self._owner, self._world = (one if one in self._sources else None for one in (owner, world))
        if (self._owner or self._world) and not self._hooked:
            sys.addaudithook(self._hear)
            self._hooked = True
        try:
            yield
        finally:
            self._owner = self._world = None

    def news(self) -> list[OpenedFile]:
        """Return what has been opened since the last call."""
        for owner, path in self._writable:
            if self._known[path][0] != _stamp(path):
                self._wrote(owner, path, True)
        fresh, self._fresh = self._fresh, []
        return [
            replace(file, owner=other)
            for file, path in ((file, self._folder / file.name) for file in fresh)
            for other, sources in self._sources.items()
            if (other == file.owner or sources & self._sources[file.owner]) and path not in sources
            if not path.resolve().is_relative_to((_PACKAGE / "agents").resolve())
        ]

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS:
            return
        in_world = self._world and any(map(_is_worlds, traceback.walk_stack(sys._getframe())))
        if not (owner := self._world if in_world else self._owner):
            return
        # An error here would surface in the user's call, which has its own way to fail.
        with suppress(OSError, TypeError, ValueError):
            if event in listings.LISTING_EVENTS:
                if asked := listings.asked_for(event, arguments, sys._getframe(1)):
                    self._list(owner, *asked)
                return
            path = _data_path(arguments[1 if event == "os.rename" else 0])
            if not path or _is_bookkeeping(sys._getframe(1)):
                return
            if event in _FOLDER_CHANGES:
                if path.exists() != (event == "os.mkdir"):
                    self._touch(owner, path)
                return
            flags = {"os.rename": os.O_WRONLY, "sqlite3.connect": os.O_RDWR}.get(event)
            flags = arguments[2] if flags is None else flags
            if flags & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL):
                self._wrote(owner, path, path.is_file())
                self._touch(owner, path)
            elif path.is_file() or not path.exists():
                self._read(owner, path)
                if flags & os.O_RDWR:
                    self._writable.add((owner, path))

    def _read(self, owner: Owner, path: Path) -> None:
        stamp = _stamp(path)
        before, fingerprint = self._known.get(path, (None, ""))
        if fingerprint in ("", ABSENT) and self._is_new(path):
            # A program that the code started may have made it, or the same code in another worker.
            if not fingerprint:
                self._note(owner, self._name(path), _file_fingerprint(path), is_new=True)
            self._wrote(owner, path, False)
        elif fingerprint != WRITTEN:
            if stamp != before:
                self._known[path] = (stamp, fingerprint := _file_fingerprint(path))
            self._note(owner, self._name(path), fingerprint)

    def _list(self, owner: Owner, folder: Path, pattern: str) -> None:
        if not _data_path(whole := folder / pattern):
            return
        if self._name(_absolute(whole).parent) in self._touched:
            return  # the code made this folder, and may make one an episode
        if not Path(pattern).is_absolute():
            whole = Path(glob.escape(self._name(_absolute(folder))), pattern)
        name = self._name(self._folder / os.path.normpath(whole))
        before = self._listed.get(name)
        if not before and any(listings.would_match(name, own) for own in self._touched):
            before = self._listed[name] = WRITTEN
            self._note(owner, name, WRITTEN)
        if before != WRITTEN:
            found = listings.matches(name, self._folder)
            is_new = not before and any(self._is_new(self._folder / one) for one in found)
            fingerprint = listings.listing_fingerprint(found)
            self._listed[name] = WRITTEN if is_new else fingerprint
            self._note(owner, name, fingerprint, is_new)

    def _touch(self, owner: Owner, path: Path) -> None:
        """Give up the listings to which the code itself adds, or from which it removes."""
        self._touched.add(name := self._name(path))
        for pattern, fingerprint in self._listed.items():
            if fingerprint != WRITTEN and listings.would_match(pattern, name):
                self._listed[pattern] = WRITTEN
                self._note(owner, pattern, WRITTEN)

    def _is_new(self, path: Path) -> bool:
        return bool(stamp := _stamp(path)) and self._began < stamp[0] < time.time()

    def _wrote(self, owner: Owner, path: Path, existed: bool) -> None:
        # A file that nobody can have taken for data needs no entry; there may be one an episode.
        may_be_data = self._known[path][1] != WRITTEN if path in self._known else existed
        if may_be_data:
            self._note(owner, self._name(path), WRITTEN)
        self._known[path] = (None, WRITTEN)

    def _note(self, owner: Owner, name: str, fingerprint: str, is_new: bool = False) -> None:
        if (entry := OpenedFile(owner, name, fingerprint, is_new)) not in self._noted:
            self._noted.add(entry)
            self._fresh.append(entry)

    def _name(self, path: Path) -> str:
        inside = path.is_relative_to(self._folder)
        return (path.relative_to(self._folder) if inside else path).as_posix()


def _stamp(path: Path) -> tuple[float, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime, status.st_size, status.st_ino


def _data_path(given: Any) -> Path | None:
    name = os.fsdecode(given)
    if name.startswith("file:"):  # as SQLite takes it
        name = name.removeprefix("file:").partition("?")[0]
    if "__pycache__" in name:
        name = importlib.util.source_from_cache(name)
    path = _absolute(name)
    ignored = name == ":memory:" or str(path).startswith(_NOT_DATA) or is_installed(str(path))
    return None if ignored else path


def _absolute(name: str | Path) -> Path:
    # Links are left as they are, since pointing one elsewhere changes the data.
    return Path(os.path.normpath(Path(name).absolute()))


def _is_worlds(call: tuple[FrameType, int]) -> bool:
    return str(call[0].f_globals.get("__name__")).startswith("causal_env.worlds.")


def _is_bookkeeping(frame: FrameType | None) -> bool:
    """Spot a file that is opened for a traceback, for a library's import, or by this module."""
    while frame:
        module: str = frame.f_globals.get("__name__", "")
        if module in _READERS_OF_CODE or frame.f_code is FileWatch._hear.__code__:
            return True
        if frame.f_code.co_name == "set_data" and "importlib" in module:
            return True
        if is_users_own(module):
            return False
        if frame.f_code.co_name == "<module>":
            return bool(module != "__main__")
        frame = frame.f_back
    return False
