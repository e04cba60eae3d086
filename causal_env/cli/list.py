"""``causal-env list``: the agents, scenarios and tournaments that can be named."""

import inspect
import shutil
import sys
from pathlib import Path

from causal_env.errors import InputError
from causal_env.wording import wrapped


def command() -> None:
    """List the agents, scenarios and tournaments, a line each."""
    from causal_env.catalog import agent_names, listed_files
    from causal_env.wording import plain

    sections: dict[str, dict[str, str]] = {
        "Agents": {name: _agent_line(name) for name in sorted(agent_names())},
        "Scenarios": {},
        "Tournaments": {},
    }
    for name, path in sorted(listed_files().items()):
        heading, line = _file_line(path)
        sections[heading][name] = line
    width = max(len(name) for lines in sections.values() for name in lines)
    blocks = (
        "\n".join([heading, *(_entry(plain(n), plain(line), width) for n, line in lines.items())])
        for heading, lines in sections.items()
    )
    print("\n\n".join(blocks))


def _entry(name: str, text: str, width: int) -> str:
    """Wrap for a terminal, but keep one line for a pipe."""
    entry, indent = f"  {name:{width}}  {text}".rstrip(), " " * (width + 4)
    if not sys.stdout.isatty():
        return entry
    return wrapped(entry, shutil.get_terminal_size().columns, indent=indent)


def _agent_line(name: str) -> str:
    from causal_env.catalog import load_agent

    try:
        docstring = load_agent(name).__doc__
    except (InputError, ImportError) as error:
        return f"Unavailable: {error}"
    return inspect.cleandoc(docstring or "").partition("\n")[0].replace("`", "")


def _file_line(path: Path) -> tuple[str, str]:
    from causal_env.catalog import is_tournament
    from causal_env.settings import read_toml

    try:
        heading = "Tournaments" if is_tournament(path) else "Scenarios"
        return heading, str(read_toml(path).get("description", ""))
    except InputError as error:
        return "Scenarios", f"Unavailable: {error}"
