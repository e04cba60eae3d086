"""``causal-env serve``: let a language model play through MCP."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from causal_env.cli import options
from causal_env.cli.options import option
from causal_env.errors import import_extra


def command(
    scenario: Annotated[
        str, typer.Argument(metavar="SCENARIO", help="A scenario's name or TOML file.")
    ],
    out: Annotated[
        Path,
        option(
            "DIR",
            "Where the results go. A study there is resumed. It holds the truth, so keep it "
            "out of the model's reach.",
        ),
    ],
    episodes: Annotated[
        int | None, option("N", "How many worlds. By default 100, or DIR's.")
    ] = None,
    agent: Annotated[str | None, option("NAME", "The model's name in the results.")] = None,
    assisted: Annotated[
        bool, typer.Option("--assisted", help="Add the tool belief, and rank the model apart.")
    ] = False,
    seed: Annotated[
        int | None, option("S", "The worlds' seed. By default a secret one, or DIR's.")
    ] = None,
    changes: options.Changes = None,
    http: Annotated[
        int | None,
        typer.Option(
            metavar="PORT",
            min=0,
            max=65535,
            help="Listen at this port of 127.0.0.1, with a token, instead of on standard input.",
        ),
    ] = None,
) -> None:
    """Offer the lab to a language model, as an MCP server.

    Each call of the tool start begins the next world. Episodes are stored as run stores them.
    """
    import_extra("mcp", "llm")
    from causal_env.lab.scenario import load_scenario
    from causal_env.study.run import served_worlds
    from causal_env.tools.desk import Desk
    from causal_env.tools.mcp_server import serve_http, serve_stdio
    from causal_env.tools.served_study import Offering, ServedStudy
    from causal_env.tournament.storage.store import writing
    from causal_env.wording import count, plain

    folder, chosen = out.expanduser(), load_scenario(scenario).changed(options.changes(changes))
    offering = Offering.checked(chosen, *served_worlds(folder, seed, episodes), assisted)
    with writing(folder) as store:
        study = ServedStudy(store, offering, agent or offering.name_for("model"))
        unplayed = study.unplayed
        print(f"{count(len(unplayed), 'episode')} to play into {plain(folder)}", file=sys.stderr)
        desk = Desk(map(offering.visit, unplayed), assisted, study.keep)
        if http is None:
            serve_stdio(desk)
        else:
            serve_http(desk, http)
    if desk.failure:
        raise desk.failure
