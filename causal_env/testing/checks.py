"""The checks. Each judges behaviour alone; source and variables are read only to explain it."""

import math
import re
from collections.abc import Callable, Iterator

import numpy as np

from causal_env.agent import RANDOMIZE, Agent, Experiment, Task
from causal_env.lab.bench import Bench
from causal_env.lab.episode_setup import Setup
from causal_env.lab.scoring import judge_claim, judge_estimate
from causal_env.testing.agent_under_test import RESET_IT, AgentUnderTest, with_rules
from causal_env.testing.faults import Fault, first_match
from causal_env.testing.trials import Played, Trial
from causal_env.testing.watching import WatchedResult

STEPS_PER_VARIABLE = 25
"""How long an agent may go on before it counts as never stopping."""

_UNSEEDED = (
    r"\b(default_rng|Random|RandomState|SystemRandom|SeedSequence|PCG64)\(\s*(None)?\s*\)"
    r"|\b(urandom|uuid4|getpid|time|time_ns|perf_counter|monotonic)\(|\bsecrets\."
)


def legal_choices(subject: AgentUnderTest) -> Fault | None:
    """Play plain worlds, then ones with free and forbidden variables."""
    mend = "Allow for costs of 0 and of inf, and for having nothing to buy."
    return _fault(subject.baseline) or _fault(subject.run(Trial(subject.awkward_worlds(), mend)))


def budget(subject: AgentUnderTest) -> Fault | None:
    """Play with nothing to spend, with too little for some variables, and with a little more."""
    setups = []
    for setup, share in zip(subject.worlds, [0, 0.5, 1, 1, 1.5, 2.5], strict=True):
        costs = setup.task.costs[np.isfinite(setup.task.costs)]
        typical = float(np.median(costs)) if len(costs) else 0.0
        setups.append(with_rules(setup, {"lab.budget": share * typical}))
    return _fault(subject.run(Trial(setups, "Return None when nothing is within the budget.")))


def stopping(subject: AgentUnderTest) -> Fault | None:
    """Lift the budget, and see the agent stop by itself."""
    setups = [
        with_rules(s, {"lab.budget": math.inf, "lab.max_steps": STEPS_PER_VARIABLE * s.start.size})
        for s in subject.worlds[:3]
    ]
    mend = "Return None from choose() once nothing is worth buying; the budget may be inf."
    played = subject.run(Trial(setups, mend))
    if isinstance(played, Fault):
        return played
    for setup, episode in zip(setups, played, strict=True):
        if episode.interventions >= setup.max_steps:
            problem = (
                f"The agent never stops: it was still buying after {setup.max_steps} experiments "
                f"on {setup.start.size} variables."
            )
            return Fault("endless", problem, mend, episode.last_choice)
    return None


def own_random_stream(subject: AgentUnderTest) -> Fault | None:
    """See that the global generators are left alone."""
    if isinstance(subject.baseline, Fault):
        return subject.baseline
    drew = [n for n, episode in enumerate(subject.baseline) if episode.drew]
    if not drew:
        return None
    traced = subject.run(Trial(subject.worlds[: drew[-1] + 1], "", explain=True))
    draws = [None] if isinstance(traced, Fault) else [e.first_draw for e in traced if e.drew]
    if not draws:  # it was a library, as it was imported
        return None
    return Fault(
        "global",
        "The agent uses the global random state of random or numpy.random, which it shares with "
        "all other code.",
        "Draw from self.rng, as in self.rng.choice(candidates), and pass it on to libraries.",
        draws[0],
    )


def repeatability(subject: AgentUnderTest) -> Fault | None:
    """Play the same episodes in a second process."""
    if isinstance(subject.baseline, Fault):
        return subject.baseline
    if not isinstance(subject.backwards, Fault) and _same(subject.baseline, subject.backwards):
        return None  # the next check needs that trial anyway
    mend = "Draw from self.rng. Use no unseeded generator, clock or file that changes."
    again = subject.run(Trial(subject.worlds, mend))
    if isinstance(again, Fault):
        return again
    if _same(subject.baseline, again):
        return None
    problem = "The same episode, played twice, went differently."
    return Fault("unrepeatable", problem, mend, first_match(_UNSEEDED, subject.agent))


def no_state_between_episodes(subject: AgentUnderTest) -> Fault | None:
    """Play the episodes in the opposite order, and then all with one instance."""
    if isinstance(subject.baseline, Fault):
        return subject.baseline
    if isinstance(subject.backwards, Fault):
        return subject.backwards
    if not _same(subject.baseline, subject.backwards):
        return repeatability(subject) or _kept_state(subject, on_instance=False)
    reused = subject.run(Trial(subject.worlds, RESET_IT, reuse=True))
    if isinstance(reused, Fault):
        problem = f"An instance that had played before failed. {reused.problem}"
        return Fault("state", problem, RESET_IT, reused.place, reused.fatal)
    if not _same(subject.baseline, reused):
        return repeatability(subject) or _kept_state(subject, on_instance=True)
    return None


def others_experiments(subject: AgentUnderTest) -> Fault | None:
    """Give results that the agent did not ask for, as a real lab would."""
    mend = (
        "In update(), read what was done from result.do and result.assigned. It may come before "
        "any choose(), repeat or set any variable, and have RANDOMIZE as its value."
    )
    setups = [with_rules(setup, {"lab.budget": math.inf}) for setup in subject.worlds[:4]]
    fault = _fault(subject.run(Trial(setups, mend, _overrule)))
    if fault and fault.kind == _AssumesItsChoiceError.__name__:
        problem = "The agent learns from result.y, but never looks at which experiment gave it."
        return Fault("assumes", problem, mend, first_match(r"def update\b", subject.agent))
    return fault


CHECKS: dict[str, Callable[[AgentUnderTest], Fault | None]] = {
    "makes legal choices": legal_choices,
    "keeps to the budget": budget,
    "stops": stopping,
    "leaves the global random state alone": own_random_stream,
    "is repeatable": repeatability,
    "keeps no state between episodes": no_state_between_episodes,
    "accepts experiments that it did not choose": others_experiments,
}


def _fault(outcome: list[Played] | Fault) -> Fault | None:
    return outcome if isinstance(outcome, Fault) else None


def _same(first: list[Played], second: list[Played]) -> bool:
    return [episode.behaviour for episode in first] == [episode.behaviour for episode in second]


def _kept_state(subject: AgentUnderTest, on_instance: bool) -> Fault:
    traced = subject.run(Trial(subject.worlds[:3], "", reuse=on_instance, explain=True))
    episodes = [] if isinstance(traced, Fault) else traced
    names = sorted({name for e in episodes for name in (e.carried if on_instance else e.shared)})
    where = "the instance" if on_instance else "its class or module"
    problem = f"The agent keeps state in {where}: an episode depends on those played before it."
    if not names:
        return Fault("state", problem, RESET_IT)
    written = rf"\b({'|'.join(map(re.escape, names))})\b"
    place = first_match(written, subject.agent)
    return Fault("state", f"{problem} Look at: {', '.join(names)}.", RESET_IT, place)


class _AssumesItsChoiceError(Exception):
    """The agent credited a result to the experiment that it had asked for."""


def _overrule(setup: Setup, agent: Agent, name: str) -> None:
    """Run other experiments than the agent's, and then let it finish."""
    bench = Bench(setup, full_readout="full-readout" in agent.needs)
    agent.reset(setup.task, setup.start.copy(), setup.stream("agent", name))
    read: set[str] = set()
    learned = False
    for step, do in enumerate(_unasked(setup.task, setup.stream("overruled"))):
        if step % 2:
            agent.choose(bench.budget)
        if all(setup.task.in_stock(x, bench.bought[x,]) for x in do):
            claim = agent.graph.directed_edges()
            agent.update(WatchedResult.of(bench.run(do), read))
            learned |= agent.graph.directed_edges() != claim
    for _ in range(setup.max_steps):
        if (chosen := agent.choose(bench.budget)) is None:
            break
        agent.update(bench.run(chosen))
    if setup.scenario.confounded:
        judge_estimate(setup, bench.bought, agent.estimate())
    else:
        judge_claim(setup, agent.graph)
    if learned and read == {"y"}:
        raise _AssumesItsChoiceError


def _unasked(task: Task, rng: np.random.Generator) -> Iterator[Experiment]:
    allowed = rng.permutation(task.affordable(range(len(task.names)), math.inf)).tolist()[:4]
    for x in allowed[:3]:
        yield {x: float(task.values[x][0])}
    for x in allowed[::3]:
        yield {x: RANDOMIZE}
    if task.max_targets > 1 and len(allowed) > 1 and not task.stock:
        yield dict.fromkeys(allowed[:2], RANDOMIZE)
