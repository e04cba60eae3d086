"""``causal-env check-agent``: test an agent against the contract."""

from typing import Annotated

import typer

from causal_env.cli import options
from causal_env.cli.options import option


def command(
    spec: Annotated[
        str, typer.Argument(metavar="AGENT", help=f"Who is checked: {options.AGENT_FORMS}.")
    ],
    scenario: Annotated[
        str | None, option("NAME", "Check in this scenario, not in small built-in worlds.")
    ] = None,
    timeout: Annotated[float, option("SECONDS", "The time allowed for one episode.")] = 20,
    only: Annotated[
        str | None, option("CHECK", "Repeat one check, by the name that its failure gave.")
    ] = None,
) -> None:
    """Check that an agent keeps the rules.

    Each failed check says how to fix it, and makes the command exit with status 1.
    """
    from causal_env.testing.checker import run_checks
    from causal_env.wording import count, plain, plain_lines

    statuses = []
    for verdict in run_checks(spec, scenario=scenario, timeout=timeout, only=only):
        statuses.append(verdict.status)
        print(plain_lines(str(verdict)), flush=True)
    if "failed" in statuses:
        print(f"\n{plain(spec)} failed {count(statuses.count('failed'), 'check')}.")
        raise typer.Exit(1)
    passed = "this check" if only else f"all {len(statuses)} checks"
    print(f"\n{plain(spec)} passed {passed}.")
