"""Writing a file whole or not at all."""

import os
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
