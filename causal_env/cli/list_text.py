"""The text of ``causal-env list``, all taken from the agents' classes and the scenarios' files."""

import inspect
from collections import defaultdict
from collections.abc import Iterator

from causal_env.agent import Agent
from causal_env.catalog import agent_names, is_tournament, listed_files, load_agent
from causal_env.errors import InputError
from causal_env.goals.by_name import all_goals
from causal_env.lab.scenario import goal_in
from causal_env.settings import read_toml
from causal_env.wording import TIE, plain, wrapped

_ANY_GOAL, _TOURNAMENTS, _UNAVAILABLE = "Agents for any goal", "Tournaments", "Unavailable"
_MARGIN = " " * 22
_CLOSING = (
    "An option shown without a value is left to the agent. To set one, add "
    f"--set{TIE}agents.NAME.OPTION=VALUE to run or play."
)


def catalog_text(width: int) -> str:
    """List all that can be named. An agent with several goals is described under the first."""
    under: dict[str, str] = defaultdict(str)
    for heading, name, description in _entries():
        lines = [wrapped(plain(line), width, _MARGIN) for line in description.splitlines()]
        label, text = f"  {plain(name)}", "\n".join(lines)
        fits = len(label) + 2 <= len(_MARGIN)
        entry = label + text[len(label) :] if fits else f"{label}\n{text}"
        under[heading] += f"\n{entry.rstrip()}"

    def sections(*headings: str) -> list[str]:
        return [heading + under[heading] for heading in headings if heading in under]

    blocks = []
    for name, goal in all_goals().items():
        banner = wrapped(f"Goal {name}: {goal.aim}", width)
        blocks.append(f"{banner}\n{'=' * max(map(len, banner.splitlines()))}")
        blocks += sections(f"Agents for {name}", f"Scenarios for {name}")
    blocks += sections(_ANY_GOAL, _TOURNAMENTS, _UNAVAILABLE)
    return "\n\n".join([*blocks, wrapped(_CLOSING, width)])


def _entries() -> Iterator[tuple[str, str, str]]:
    """Yield the heading, the name and the description of each entry."""
    for name in sorted(agent_names()):
        try:
            agent = load_agent(name)
        except (InputError, ImportError) as error:
            yield _UNAVAILABLE, name, str(error)
            continue
        played = agent.goals or (["orient", "graph"] if agent.orients_edges else [])
        headings = [f"Agents for {goal}" for goal in all_goals() if goal in played]
        for index, heading in enumerate(headings or [_ANY_GOAL]):
            yield heading, name, "See above." if index else _describe(agent)
    for name, path in sorted(listed_files().items()):
        try:
            heading = _TOURNAMENTS if is_tournament(path) else f"Scenarios for {goal_in(path)}"
            yield heading, name, str(read_toml(path).get("description", ""))
        except InputError as error:
            yield _UNAVAILABLE, name, str(error)


def _describe(agent: type[Agent]) -> str:
    """Give the docstring's first line, and each option's default: for None, the class's own."""
    options = []
    for name, option in inspect.signature(agent).parameters.items():
        default = getattr(agent, name, None) if option.default is None else option.default
        if isinstance(default, str | int | float | tuple | list):
            options.append(f"{name}={default}")
        elif option.kind not in (option.VAR_POSITIONAL, option.VAR_KEYWORD):
            options.append(f"{name} (required)" if default is option.empty else name)
    summary = inspect.cleandoc(agent.__doc__ or "").partition("\n")[0].replace("`", "")
    return f"{summary}\nOptions: {', '.join(options)}".lstrip() if options else summary
