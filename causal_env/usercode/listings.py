"""The lists of files that users' code asks for, each known by a glob pattern."""

import fnmatch
import glob
import os
from pathlib import Path
from types import FrameType
from typing import Any

from causal_env.usercode.libraries import is_users_own
from causal_env.usercode.outlines import short_hash

LISTING = "listing "
"""How a listing's fingerprint starts, unlike a file's."""

_FOLDER_EVENTS = frozenset({"os.listdir", "os.scandir"})
LISTING_EVENTS = _FOLDER_EVENTS | {"glob.glob/2", "pathlib.Path.glob", "pathlib.Path.rglob"}
_LISTERS = frozenset({"glob", "os", "pathlib"})


def asked_for(
    event: str, arguments: tuple[Any, ...], frame: FrameType | None
) -> tuple[Path, str] | None:
    """Return an audit event's folder and pattern, if the user's own code asked for that list."""
    while frame and (module := frame.f_globals.get("__name__", "")).split(".")[0] in _LISTERS:
        # A glob reads whole folders, of which only the matches count.
        globbing = module == "glob" or frame.f_code.co_name in ("glob", "rglob")
        if globbing and event in _FOLDER_EVENTS:
            return None
        frame = frame.f_back
    if not (frame and is_users_own(module)):
        return None
    if event == "glob.glob/2":
        pattern, _, folder, _ = arguments
    elif event in _FOLDER_EVENTS:
        folder, pattern = arguments[0], "*"
    else:
        folder, pattern = arguments
    everywhere = "**/" * (event == "pathlib.Path.rglob")
    return Path(os.fsdecode(folder or ".")), everywhere + os.fsdecode(pattern)


def matches(pattern: str, folder: Path) -> list[str]:
    """List what a pattern finds from a folder, without hidden files and bytecode."""
    found = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return sorted(Path(name).as_posix() for name in found if "__pycache__" not in name)


def listing_fingerprint(names: list[str]) -> str:
    """Hash the `matches` of a pattern."""
    return LISTING + short_hash(names)


def would_match(pattern: str, name: str) -> bool:
    """Say whether a pattern finds a file of this name, which need not exist yet."""
    is_deep_enough = "**" in pattern or pattern.count("/") == name.count("/")
    return is_deep_enough and fnmatch.fnmatch(name, pattern.replace("**/", "*"))
