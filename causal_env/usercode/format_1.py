"""The fingerprint that results of format 1 hold of a world's imports, which replaying checks."""

import ast
import importlib.util
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from causal_env.files import UserFile
from causal_env.usercode.outlines import short_hash
from causal_env.usercode.sources import Sources


def text_fingerprint(files: Iterable[UserFile]) -> str:
    """Hash the text of the user's own modules that the Python files among these name."""
    texts: dict[str, str] = {}
    found = Sources()
    waiting = [(file.content, "") for file in files if file.suffix == ".py"]
    while waiting:
        for name in _named_in(*waiting.pop()):
            if name not in texts and (spec := found.add(name)) and name in found.paths:
                source = Path(found.paths[name]).read_bytes()
                texts[name] = importlib.util.decode_source(source)
                waiting.append((source, spec.parent or ""))
    return short_hash(sorted(texts.items()))


def _named_in(source: bytes, package: str) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                home = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from [home, *(f"{home}.{alias.name}" for alias in node.names)]
