"""Writing a file whole or not at all."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from causal_env.errors import InputError
from causal_env.wording import plain


def write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    """Write beside the path and then rename, so that a full disk spoils no earlier file."""
    draft = path.with_name(f".causal-env-{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.writelines(chunks)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{plain(path)}: cannot write this file: {error.strerror}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def fresh_stem(text: str, taken: set[str]) -> str:
    """Turn any text into a file name that is safe everywhere, and add it to those taken.

    Examples
    --------
    >>> taken = set()
    >>> fresh_stem("../Mine, lab.budget=2", taken), fresh_stem("mine lab budget 2", taken)
    ('mine-lab-budget-2', 'mine-lab-budget-2_2')
    """
    stem = base = re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")[:150]
    copy = 1
    while stem in taken:
        copy += 1
        stem = f"{base}_{copy}"
    taken.add(stem)
    return stem
