"""``causal-env check-agent``: test an agent against the contract."""

from typing import Annotated

import typer


def command(
    spec: Annotated[
        str, typer.Argument(metavar="SPEC", help="A name, ./file.py:Class or package.module:Class.")
    ],
    scenario: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Check in this scenario, not in small built-in worlds."),
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For one episode.")] = 20,
) -> None:
    """Test an agent against the contract. Exits with 1 if a check fails."""
    from causal_env.testing.checker import run_checks
    from causal_env.wording import count, plain

    statuses = []
    for verdict in run_checks(spec, scenario=scenario, timeout=timeout):
        statuses.append(verdict.status)
        print("\n".join(map(plain, str(verdict).splitlines())), flush=True)
    if "failed" in statuses:
        print(f"\n{plain(spec)} failed {count(statuses.count('failed'), 'check')}.")
        raise typer.Exit(1)
    print(f"\n{plain(spec)} passed all {len(statuses)} checks.")
