"""Reading the options that several commands share."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from causal_env.errors import InputError

AGENT_FORMS = "a name from causal-env list, ./file.py:Class or package.module:Class"
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^()]*\))")


def option(metavar: str, text: str) -> Any:
    """Declare an option that takes a value, with the word that stands for it and its help."""
    return typer.Option(metavar=metavar, help=text)


Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The results folder that run wrote.")]
Matrix = Annotated[
    str | None,
    option("DIRECTION", "Which way a matrix's edges point: row-to-column or column-to-row."),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Let --draw replace a file that it did not write.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of prose.")]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a scenario's setting, as in lab.samples=50, or an agent's option, as in "
        "agents.bayes.confidence=0.9. Can be repeated.",
    ),
]


def listed(given: list[str] | None) -> list[str] | None:
    """Split a repeatable option at its commas, except those in the name of an agent's copy.

    Examples
    --------
    >>> listed(["aci, mine(a=1, b=2)", "bayes"])
    ['aci', 'mine(a=1, b=2)', 'bayes']
    """
    if given is None:
        return None
    parts = (part.strip() for text in given for part in _COMMA_OUTSIDE_BRACKETS.split(text))
    return [part for part in parts if part]


def changes(given: list[str] | None) -> dict[str, Any]:
    """Read ``--set``. A value is written as in TOML, except that text needs no quotes.

    Examples
    --------
    >>> changes(["lab.samples=50", "lab.evidence=exact", "lab.values=[-1, 1]"])
    {'lab.samples': 50, 'lab.evidence': 'exact', 'lab.values': [-1, 1]}
    """
    found = {}
    for setting in given or []:
        key, text = _key_and_text(setting, "--set", "lab.samples=50")
        found[key] = _value(text)
    return found


def sweep(given: list[str] | None) -> dict[str, list[Any]] | None:
    """Read ``--sweep``, whose values are written as for ``--set``, with commas between them.

    Examples
    --------
    >>> sweep(["lab.evidence=exact, samples", "lab.values=[-1, 1],[0, 2]"])
    {'lab.evidence': ['exact', 'samples'], 'lab.values': [[-1, 1], [0, 2]]}
    """
    found: dict[str, list[Any]] = {}
    for setting in given or []:
        key, text = _key_and_text(setting, "--sweep", "lab.budget=2,4,8")
        if key in found:
            raise InputError(f"--sweep {key} is given twice; list its values once, with commas")
        values = _value(f"[{text}]")
        if not isinstance(values, list):  # some text has no quotes
            values = [_value(part.strip()) for part in text.split(",") if part.strip()]
        found[key] = values
    return found or None


def _key_and_text(setting: str, option: str, example: str) -> tuple[str, str]:
    key, _, text = (part.strip() for part in setting.partition("="))
    if not (key and text):
        key = re.split(r"[\s:]", key)[0]  # what follows may be a secret
        raise InputError(f"{option} {key}: give a key and its value, as in {option} {example}")
    return key, text


def _value(text: str) -> Any:
    # TOML wants true for True, and 0.5 for .5
    spelled = text.lower() if text in ("True", "False") else text
    spelled = re.sub(r"^(-?)\.(?=\d+$)", r"\g<1>0.", spelled)
    try:
        return tomllib.loads(f"value = {spelled}")["value"]
    except tomllib.TOMLDecodeError:
        return text
