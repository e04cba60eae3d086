"""Writing a report into a folder that may hold a user's own files."""

import hashlib
import os
import re
from itertools import chain, count
from pathlib import Path

from causal_env.atomic_write import write_whole

LEDGER = ".causal-env-files"


class ReportFolder:
    """Replaces only what a report wrote and nobody has changed since.

    Any other file stays, and the report's goes beside it, as ``report-2.html``. A hidden ledger
    holds the name of each file written, and the checksum of each version of it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        ledger = path / LEDGER
        lines = ledger.read_text("utf-8", "replace").splitlines() if ledger.is_file() else []
        self._checksums = {name: set(sums) for name, *sums in filter(None, map(str.split, lines))}
        self._written: set[Path] = set()

    def place(self, name: str) -> Path:
        """Return where the report's file of this name is, or would go."""
        wanted = self.path / name
        numbered = (wanted.with_stem(f"{wanted.stem}-{n}") for n in count(2))
        return next(filter(self._may_write, chain([wanted], numbered)))

    def holds(self, name: str) -> bool:
        """Say whether a report wrote a file of this name that is still there, edited or not."""
        recorded = name in self._checksums and (self.path / name).exists()
        return recorded or self.place(name).exists()

    def write(self, name: str, content: bytes) -> Path:
        """Write a file, and return its path."""
        path = self.place(name)
        # The ledger goes first, so an interruption disowns nothing.
        self._checksums.setdefault(self._name(path), set()).add(_checksum(content))
        lines = (" ".join([file, *sorted(sums)]) + "\n" for file, sums in self._checksums.items())
        write_whole(self.path / LEDGER, map(str.encode, lines))
        write_whole(path, [content])
        self._written.add(path)
        return path

    def fresh_stem(self, text: str) -> str:
        """Turn any text into a file name that is safe everywhere, and that this report lacks."""
        base = re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")[:150]
        taken = {path.stem for path in self._written}
        stems = chain([base], (f"{base}_{n}" for n in count(2)))
        return next(stem for stem in stems if stem not in taken)

    def drop_outdated(self, subfolder: str) -> None:
        """Delete what only an earlier report wrote there, unless someone has changed it."""
        within = self.path / subfolder
        if not within.is_symlink():
            for path in filter(self._may_write, set(within.glob("*")) - self._written):
                path.unlink()

    def _name(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()

    def _may_write(self, path: Path) -> bool:
        if not os.path.lexists(path):
            return True
        if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
            return False
        return _checksum(path.read_bytes()) in self._checksums.get(self._name(path), [])


def _checksum(content: bytes) -> str:
    unix_lines = content.replace(b"\r\n", b"\n")  # undoes what git does to text on Windows
    return hashlib.sha256(unix_lines).hexdigest()[:16]
