"""Files that others have published. A scenario names one as ``"published:asia"``.

None is part of this package. The networks of the bnlearn repository come with pgmpy, which is
located but never imported, as that takes seconds. Tables of measurements are downloaded.
"""

import io
import zipfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from causal_env.errors import InputError, one_of
from causal_env.files import UserFile
from causal_env.worlds.sources.download import Download

PREFIX = "published:"

SACHS = Download(
    "https://raw.githubusercontent.com/cmu-phil/example-causal-datasets/"
    "a23adc349a23fc34d258193b45c60522ca6355b4/real/sachs/data/sachs.2005.continuous.txt",
    "a488589b0f021b2a261ff2c696a908c6823051b0d98693e0fa0e78bb12097063",
)
"""Sachs, Perez, Pe'er, Lauffenburger and Nolan, Science 308:523 (2005), in a CC0 repository."""

SACHS_ROWS = {"none": 1755, "akt": 911, "pkc": 723, "pip2": 810, "mek": 799, "pip3": 848}
"""The file has no labels, but its conditions follow one another: each one's target and length."""

LIGHT_TUNNEL = Download(
    "https://causalchamber.s3.eu-central-1.amazonaws.com/downloadables/"
    "lt_interventions_standard_v1.zip",
    "8781960b5fff5d752f57566393d4b0f8706cac9b2cd2a3d3226442f17c7bab60",
)
"""Gamella, Peters and Bühlmann, Nature Machine Intelligence (2025), under CC BY 4.0."""

LIGHT_TUNNEL_INPUTS = (
    *("red", "green", "blue", "pol_1", "pol_2"),
    *("l_11", "l_12", "l_21", "l_22", "l_31", "l_32"),
)
"""The inputs that vary in the observations. Each has a file in which it takes the next range up."""


def published_network(path: Any) -> Any:
    """Replace a published network's name by its file, and pass anything else through."""
    if (name := _published_name(path)) is None:
        return path
    networks = _networks()
    found = networks[one_of("published network", name, networks)]
    return UserFile(path, UserFile.read(found).content)


def published_table(path: Any) -> Any:
    """Replace a published table's name by its file, and pass anything else through."""
    if (name := _published_name(path)) is None:
        return path
    tables = {"sachs": _sachs, "light-tunnel": _light_tunnel}
    return UserFile(path, tables[one_of("published table", name, tables)]().encode())


def _sachs() -> str:
    labels = ["condition"]
    for target, rows in SACHS_ROWS.items():
        labels += [target] * rows
    labelled = zip(SACHS.read().text().splitlines(), labels, strict=False)
    return "".join(f"{line}\t{label}\n" for line, label in labelled)


def _light_tunnel() -> str:
    """Join the archive's files, which share one header, and label each row by its target."""
    files = {"none": "reference", **{name: f"{name}_mid" for name in LIGHT_TUNNEL_INPUTS}}
    labelled = []
    with zipfile.ZipFile(io.BytesIO(LIGHT_TUNNEL.read().content)) as archive:
        for label, file in files.items():
            content = archive.read(f"lt_interventions_standard_v1/uniform_{file}.csv")
            header, *rows = content.decode().splitlines()
            labelled += [f"{row},{label}\n" for row in rows]
    return "".join([f"{header},condition\n", *labelled])


def _published_name(path: Any) -> str | None:
    is_published = isinstance(path, str) and path.startswith(PREFIX)
    return path.removeprefix(PREFIX) if is_published else None


def _networks() -> dict[str, Path]:
    package = find_spec("pgmpy")
    folder = Path(package.origin).parent if package and package.origin else None
    files = folder.glob("utils/example_models/*") if folder else ()
    networks = {f.name.split(".")[0]: f for f in files if f.name.endswith((".bif.gz", ".json"))}
    if not networks:
        raise InputError(
            "published networks need the package pgmpy, below version 1.3: in the causal-env "
            'clone, run pip install ".[networks]"'
        )
    return networks
