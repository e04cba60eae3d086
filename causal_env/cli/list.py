"""``causal-env list``: the agents and scenarios of each goal, and the tournaments."""


def command() -> None:
    """List the agents, scenarios and tournaments.

    Agents and scenarios are grouped by their goal. Each agent is shown with its options.
    """
    import shutil

    from causal_env.cli.list_text import catalog_text

    print(catalog_text(shutil.get_terminal_size().columns))
