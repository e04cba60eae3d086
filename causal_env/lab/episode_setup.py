"""Everything about an episode that does not depend on the agent, built once for all of them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causal_env.agent import Range, States, Task
from causal_env.arrays import Floats, frozen
from causal_env.discovery.learning import MAX_LEARNED_VARIABLES, check_learnable, learn_graph
from causal_env.errors import InputError, LabError
from causal_env.goals.goal import Goal
from causal_env.graphs.diagram import Diagram
from causal_env.graphs.equivalence import check_components, essential_graph
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.graphs.readings import relevant_components
from causal_env.lab.imperfections import Imperfections, Streams
from causal_env.lab.scenario import Scenario
from causal_env.lab.streams import stream
from causal_env.worlds.world import World


@dataclass(frozen=True, eq=False)
class Setup:
    """One world of a scenario, with its task and starting graph. Agents never see this."""

    scenario: Scenario
    seed: int
    episode: int
    world: World
    task: Task
    start: PartialDAG
    imperfections: Imperfections | None = None

    def stream(self, *purpose: str | int | list[int]) -> np.random.Generator:
        """Return this episode's random stream for a purpose."""
        return stream(self.seed, self.scenario.name, self.episode, *purpose)

    @contextmanager
    def own_work(self, work: str) -> Iterator[None]:
        """Turn a failure into a `LabError`, so that no agent is blamed for it."""
        try:
            yield
        except Exception as error:
            cause = error if isinstance(error, InputError) else repr(error)
            place = f"scenario {self.scenario.name!r}, episode {self.episode}"
            raise LabError(f"{place}: {work} failed, through no agent's fault: {cause}") from error

    @property
    def max_steps(self) -> int:
        """The step limit."""
        return self.scenario.lab.max_steps or 4 * self.start.size

    @cached_property
    def goal(self) -> Goal:
        """The goal in this world."""
        return self.scenario.goal_type(self.world, self.task, self.start)

    @cached_property
    def budget(self) -> float:
        """The most that an agent may spend in this world."""
        rules, goal = self.scenario.lab, self.goal
        if rules.spare_budget is None:
            return rules.budget
        if self.task.learned:
            task = replace(self.task, start="essential")
            goal = replace(goal, task=task, start=essential_graph(self.world.dag))
        assert goal.floor
        return min(rules.budget, goal.floor.cost + rules.spare_budget)


def set_up(scenario: Scenario, seed: int, episode: int) -> Setup:
    """Draw an episode's world and observations. The seed, name and episode fix the world.

    Examples
    --------
    >>> from causal_env import load_scenario
    >>> set_up(load_scenario("chordal"), seed=0, episode=0).task.data.shape
    (2500, 12)
    """
    seed, episode, rules = int(seed), int(episode), scenario.lab

    def rng(purpose: str) -> np.random.Generator:
        return stream(seed, scenario.name, episode, purpose)

    try:
        world = scenario.world.draw(episode, rng("world")).shuffled(rng("positions"))
        exact = rules.evidence == "exact"
        true_values = world.model.observe(rules.observations, rng("observations"), exact)
        task = _task(scenario, world, frozen(true_values))
        _check_imperfections(task)
        flaws = None
        if task.measurement_error or not task.ideal:
            flaws = Imperfections.drawn(task, world.model, rng)
        if flaws and task.measurement_error:
            task = replace(task, data=frozen(flaws.with_errors(true_values, rng("readings"))))
        if task.needs_sampling and world.dag.size <= MAX_LEARNED_VARIABLES:
            from causal_env.inference.belief.sampled_setup import warm_up

            warm_up()
        start = _start(task, world, rng)
        check_components(start, relevant_components(start, task.focus))
    except InputError as error:
        raise type(error)(f"scenario {scenario.name!r}, episode {episode}: {error}") from error
    task = scenario.goal_type.briefed(task, world, start)
    return Setup(scenario, seed, episode, world, task, start, flaws)


def _start(task: Task, world: World, rng: Streams) -> PartialDAG:
    if task.start == "learned":
        return learn_graph(
            task.data, rng("start"), task.learner, discrete=task.discrete, names=world.names
        )
    if task.start == "none":
        check_learnable(world.dag.size)
        return PartialDAG.from_edges(world.dag.size)
    return world.dag.copy() if task.diagram else essential_graph(world.dag)


def _check_imperfections(task: Task) -> None:
    if task.discrete and (task.measurement_error or not task.ideal):
        raise InputError(
            "lab.shift, drift, efficacy and measurement_error need numbers, but these variables "
            "have states"
        )
    if not task.values_known and (task.efficacy != (1, 1) or task.fewest_samples < task.samples):
        raise InputError(
            "replayed data has fixed doses and rows; remove lab.efficacy and fewest_samples"
        )


def _task(scenario: Scenario, world: World, data: Floats) -> Task:
    rules, size = scenario.lab, len(world.names)
    values = world.allowed_values(data)
    if rules.values:
        if isinstance(values[world.response], States):
            raise InputError("lab.values: these variables have states, not ranges; remove the key")
        values = (Range(*rules.values),) * size
    stock = world.model.stock(rules.samples)
    costs = world.costs.copy()
    costs[world.response] = math.inf
    costs[[v for v, count in stock.items() if not count]] = math.inf
    by_position = tuple("Y" if v == world.response else f"X{v}" for v in range(size))
    return Task(
        names=world.names if rules.names == "real" else by_position,
        response=world.response,
        costs=frozen(costs),
        data=data,
        values=values,
        samples=rules.samples,
        exact=rules.evidence == "exact",
        max_targets=min(rules.max_targets, size - 1),
        start=rules.start,
        learner=rules.learner,
        fewest_samples=rules.least_samples,
        sample_cost=rules.sample_cost,
        shift=rules.shift,
        drift=rules.drift,
        efficacy=rules.efficacy,
        may_be_confounded=scenario.may_be_confounded,
        measurement_error=rules.measurement_error,
        readout=rules.readout,
        stock=tuple(stock.get(v, math.inf) for v in range(size)) if stock else (),
        values_known=world.model.values_known,
        goal=scenario.goal,
        wrong_penalty=scenario.score.wrong_penalty,
        cost_weight=scenario.score.cost_weight,
        tolerance=scenario.score.tolerance,
        direction=scenario.score.direction,
        diagram=Diagram(range(size), world.dag.directed_edges(), world.confounded)
        if scenario.has_diagram
        else None,
    )
