"""Fingerprints of code in files, so that rows from two versions of it are never mixed.

A file is known by its syntax tree, so comments and formatting do not count. Docstrings do, since an
agent may make a prompt of one.
"""

import ast
import hashlib
import inspect
import platform
import sys
from collections.abc import Iterable
from pathlib import Path

from causal_env.files import UserFile
from causal_env.usercode.imports import imported_names, own_sources

DECLARATIONS = frozenset({"repeatable", "shown_options"})
"""These change no episode, and a refusal may ask for them, so adding one changes no fingerprint."""

_PACKAGE = Path(__file__).parents[1]


def short_hash(parts: object) -> str:
    """Hash nested lists of plain values."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def toolkit_fingerprint() -> str:
    """Hash the text of this package, apart from the built-in agents, which have their own."""
    paths = sorted(path.relative_to(_PACKAGE).parts for path in _PACKAGE.rglob("*.py"))
    texts = [_PACKAGE.joinpath(*path).read_text("utf-8") for path in paths if path[0] != "agents"]
    return short_hash(texts)


def this_build() -> str:
    """Identify this causal-env and its Python. Another Python's bytecode would load, and crash."""
    python = platform.python_version().rpartition(".")[0]
    return f"causal-env {toolkit_fingerprint()} on {platform.python_implementation()} {python}"


def syntax_fingerprint(source: bytes) -> str:
    """Hash one source, alike in every version of Python.

    Examples
    --------
    >>> syntax_fingerprint(b"x = (1,  'a')  # A pair.") == syntax_fingerprint(b'x = 1, "a"')
    True
    """
    try:
        return short_hash(_plain_tree(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):  # such as a compiled module
        return short_hash(source)


def modules_fingerprint(names: Iterable[str]) -> str:
    """Hash the user's own modules among these, with those that they import."""
    sources = own_sources(names)
    return short_hash({name: syntax_fingerprint(sources[name]) for name in sorted(sources)})


def imports_fingerprint(files: Iterable[UserFile]) -> str:
    """Hash the user's own modules that the Python files among these import."""
    sources = [file.content for file in files if file.suffix == ".py"]
    return modules_fingerprint(name for source in sources for name in imported_names(source))


def source_fingerprint(agent: type, file: UserFile | None = None) -> str:
    """Hash an agent by the file that it was loaded from, or else by its module."""
    if file:
        source, imports = file.content, imports_fingerprint([file])
    else:
        source = Path(inspect.getfile(sys.modules[agent.__module__])).read_bytes()
        imports = modules_fingerprint([agent.__module__])
    return short_hash([agent.__qualname__, syntax_fingerprint(source), imports])


def _plain_tree(node: object) -> object:
    """Write a syntax tree as nested lists.

    Whatever is empty or zero is left out. Newer Pythons add fields, which older syntax leaves so.
    """
    match node:
        case ast.Pass():
            return None
        case ast.Assign(targets=[ast.Name(name)]) if name in DECLARATIONS:
            return None
        case ast.JoinedStr(parts):  # Pythons differ in the empty texts that they leave here
            return ["f", *(tree for tree in map(_plain_tree, parts) if tree != "''")]
        case ast.Constant(value):
            return ascii(value)
        case ast.AST():
            fields = [(name, _plain_tree(value)) for name, value in ast.iter_fields(node)]
            return [type(node).__name__, *((name, tree) for name, tree in fields if tree)]
        case list():
            return [tree for item in node if (tree := _plain_tree(item)) or item is None]
    return node
