"""Settings read from TOML or JSON, checked so that each mistake gets one plain message."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import pydantic

from causal_env.errors import InputError, unknown
from causal_env.files import UserFile

_NUMBERS = (int, float, int | None, float | None)


class Settings(pydantic.BaseModel):
    """A frozen table of settings that refuses unknown keys, NaN and infinity."""

    # Most kinds of table are never met in a run, so each one's checks are built on first use.
    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _suggest_known_keys(cls, table: Any) -> Any:
        if isinstance(table, Mapping):
            for key, value in table.items():
                if key not in cls.model_fields:
                    raise ValueError(unknown("key", str(key), cls.model_fields))
                if isinstance(value, bool) and cls.model_fields[key].annotation in _NUMBERS:
                    raise ValueError(f"{key} takes a number, not {str(value).lower()}")
        return table


def _read_beside(path: Any, info: pydantic.ValidationInfo) -> UserFile:
    if isinstance(path, UserFile):
        return path
    if not isinstance(path, str | Path):
        raise ValueError("give a file's path, in quotes")
    context = info.context or {}
    if path in context.get("files", {}):
        return cast(UserFile, context["files"][path])
    return UserFile.read(context.get("folder", Path()) / Path(path).expanduser())


def _by_hash(file: UserFile) -> str:
    return f"sha256:{file.digest}"


FileSetting = Annotated[
    UserFile,
    pydantic.PlainValidator(_read_beside),
    pydantic.PlainSerializer(_by_hash),
]
"""A path relative to the settings file. It is read at once, and dumped as its content's hash."""

S = TypeVar("S", bound=Settings)


def parse(
    model: type[S], table: Any, source: str, folder: Path = Path(), files: Iterable[UserFile] = ()
) -> S:
    """Check a table against a model.

    `source` names the table in errors. Its paths start from `folder`, and its hashes, where it was
    dumped, stand for `files`.
    """
    context = {"folder": folder, "files": {_by_hash(file): file for file in files}}
    try:
        return model.model_validate(table, context=context)
    except pydantic.ValidationError as error:
        raise InputError(f"{source}: {_describe(error)}") from None


def files_in(value: Any) -> list[UserFile]:
    """Collect the files that some settings hold."""
    if isinstance(value, UserFile):
        return [value]
    if isinstance(value, Settings):
        value = [getattr(value, key) for key in type(value).model_fields]
    if isinstance(value, list | tuple):
        return [file for part in value for file in files_in(part)]
    return []


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file."""
    try:
        return tomllib.loads(UserFile.read(path).utf8())
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def _describe(error: pydantic.ValidationError) -> str:
    first = error.errors()[0]
    place = ".".join(str(part) for part in first["loc"])
    if first["type"] == "value_error":
        problem = str(first["ctx"]["error"])
    elif first["type"] in ("model_type", "dict_type"):  # what was given may be an agent's secret
        problem = "give a table of keys and their values"
    elif first["type"] == "missing":
        problem = "this key is required"
    else:
        problem = f"{first['msg'][0].lower()}{first['msg'][1:]}, not {_quoted(first['input'])}"
    return f"{place}: {problem}" if place else problem


def _quoted(given: object) -> str:
    """Quote a single value. A table or a list may hold an agent's secret option."""
    if isinstance(given, Mapping):
        return "a table"
    return "a list" if isinstance(given, list | tuple) else f"{given!r:.60}"
