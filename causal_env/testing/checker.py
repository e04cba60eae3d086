"""Test an agent against the contract, from pytest or with ``causal-env check-agent``."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from causal_env.agent import Agent
from causal_env.errors import InputError, one_of
from causal_env.lab.scenario import Scenario, load_scenario
from causal_env.settings import parse
from causal_env.testing.agent_under_test import AgentUnderTest
from causal_env.testing.checks import CHECKS
from causal_env.testing.faults import INDENT, FaultError
from causal_env.tournament.entrants import AgentTable
from causal_env.tournament.execution.loading import Loader
from causal_env.tournament.execution.process import WorkerProcess


@dataclass(frozen=True)
class Verdict:
    """How one check went. It is skipped when a fault that was reported before gets in its way."""

    check: str
    name: str
    status: Literal["ok", "failed", "skipped"]
    fault: FaultError | None = None

    def __str__(self) -> str:
        if self.fault:
            again = f'Repeat it alone with --only {self.name}, or only="{self.name}".'
            details = textwrap.indent(f"{self.fault}\n{again}", INDENT)
            return f"FAILED   {self.check}\n{details}"
        return f"{self.status:8} {self.check}"


def check_agent(
    agent: str | type[Agent],
    options: Mapping[str, Any] | None = None,
    *,
    scenario: str | Path | Scenario | None = None,
    timeout: float = 20,
    only: str | None = None,
) -> None:
    """Raise `AssertionError`, with each fault and its fix, if an agent breaks the contract.

    Parameters
    ----------
    agent, options
        A spec or a class, and the arguments of its ``__init__``.
    scenario
        Where to check. By default, small continuous worlds that suit the agent's ``needs``.
    timeout
        Seconds for one episode.
    only
        One check to run alone, by the name that its failure gave.

    Notes
    -----
    A check is skipped when a fault that was already reported gets in its way. What the agent prints
    is dropped. The checks share one hash seed, as a tournament's workers do, so they miss a choice
    that follows the order of a set of strings: sort it.

    Examples
    --------
    >>> check_agent("aci", {"estimator": "linear"})
    """
    __tracebackhide__ = True
    verdicts = list(run_checks(agent, options, scenario=scenario, timeout=timeout, only=only))
    if any(verdict.fault for verdict in verdicts):
        raise AssertionError("\n".join(["the agent breaks the contract", *map(str, verdicts)]))


def run_checks(
    agent: str | type[Agent],
    options: Mapping[str, Any] | None = None,
    *,
    scenario: str | Path | Scenario | None = None,
    timeout: float = 20,
    only: str | None = None,
) -> Iterator[Verdict]:
    """Yield a verdict for each check, as it ends. The arguments are those of `check_agent`."""
    if not timeout > 0:
        raise InputError(f"timeout: give a positive number of seconds, not {timeout!r}")
    checks = CHECKS if only is None else {only: CHECKS[one_of("check", only, CHECKS)]}
    table = parse(AgentTable, {"use": agent, "options": options or {}}, "check_agent")
    chosen = None if scenario is None else load_scenario(scenario)
    with WorkerProcess(quiet=True) as process:
        tested = AgentUnderTest(table, chosen, Loader(process, timeout))
        reported: set[tuple[str, str]] = set()
        for name, (title, check) in checks.items():
            verdict = Verdict(title, name, "skipped")
            if all(kind != "stuck" for kind, _ in reported):  # a hang or a crash would only recur
                try:
                    check(tested)
                    verdict = Verdict(title, name, "ok")
                except FaultError as fault:
                    if (fault.kind, fault.place) not in reported:
                        verdict = Verdict(title, name, "failed", fault)
                    reported.add((fault.kind, fault.place))
            yield verdict
