"""A user's file, read once, so that it can be fingerprinted, stored and sent to workers."""

import hashlib
import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from causal_env.errors import InputError

_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]  # the likeliest first, where several fit


@dataclass(frozen=True)
class UserFile:
    """The name that messages call a file by, and its content."""

    name: str
    content: bytes = field(repr=False)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Read a file, or say why it cannot be read."""
        try:
            return cls(str(path), Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"{path}: cannot read this file: {error.strerror}") from error

    @property
    def suffix(self) -> str:
        """The name's ending in lower case, such as ``".csv"``."""
        return Path(self.name).suffix.lower()

    @cached_property
    def digest(self) -> str:
        """The content's SHA-256."""
        return hashlib.sha256(self.content).hexdigest()

    def text(self) -> str:
        """Decode text as editors and spreadsheets save it: UTF-8, UTF-16 or Windows-1252."""
        from charset_normalizer import from_bytes

        # Left to choose among all encodings, it reads "20 °C" as Chinese.
        readings = from_bytes(
            self.content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
        )
        if not readings:
            raise InputError(f"{self.name}: cannot tell this file's encoding; save it as UTF-8")
        return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))

    def utf8(self) -> str:
        """Decode a format that is defined to be UTF-8, as TOML and JSON are."""
        try:
            return self.content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(f"{self.name}: this is not UTF-8 text; save it as UTF-8") from error
