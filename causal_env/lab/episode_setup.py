"""Everything about an episode that does not depend on the agent, built once for all of them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_env.agent import Query, Range, States, Task
from causal_env.arrays import Floats, frozen
from causal_env.design.rivals import Floor, floor
from causal_env.design.solver.search_limit import DESIGN_STEPS
from causal_env.discovery.learning import learn_graph
from causal_env.errors import InputError
from causal_env.graphs.diagram import Diagram
from causal_env.graphs.equivalence import check_components, essential_graph
from causal_env.graphs.partial_dag import Edge, PartialDAG
from causal_env.graphs.readings import open_edges, relevant_components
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

    def stream(self, *purpose: str | int | list[int]) -> np.random.Generator:
        """Return this episode's random stream for a purpose."""
        return stream(self.seed, self.scenario.name, self.episode, *purpose)

    @property
    def max_steps(self) -> int:
        """The step limit."""
        return self.scenario.lab.max_steps or 4 * self.start.size

    @cached_property
    def open_edges(self) -> list[Edge]:
        """The true ancestor edges that the starting graph does not show, in their direction."""
        return open_edges(self.world.dag, self.start, self.world.response)

    @cached_property
    def full_cost(self) -> float:
        """The cost that the score measures spending against."""
        return self.task.full_cost(self.start)

    @cached_property
    def floor(self) -> Floor | None:
        """The least cost that settles this world; None under a learned start."""
        task, costs = self.task, self.task.costs.tolist()
        if task.diagram and task.query:
            from causal_env.design.hedges.min_cost import min_cost_design

            plan = min_cost_design(
                task.diagram,
                *task.query,
                dict(enumerate(costs)),
                time_limit=None,
                max_steps=DESIGN_STEPS,
            )
            fits = all(len(targets) <= task.max_targets for targets in plan.experiments)
            bound = plan.cost if plan.optimal else plan.lower_bound
            return Floor(bound, exact=plan.optimal and fits, settleable=True)
        return None if task.learned else floor(self.world.dag, self.start, task.response, costs)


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
        data = frozen(world.model.observe(rules.observations, rng("observations"), exact))
        task = _task(scenario, world, data)
        if task.learned:
            start = learn_graph(
                data, rng("start"), rules.learner, discrete=task.discrete, names=world.names
            )
        else:
            start = world.dag.copy() if scenario.confounded else essential_graph(world.dag)
        check_components(start, relevant_components(start, world.response))
    except InputError as error:
        raise type(error)(f"scenario {scenario.name!r}, episode {episode}: {error}") from error
    return Setup(scenario, seed, episode, world, task, start)


def _task(scenario: Scenario, world: World, data: Floats) -> Task:
    rules, size = scenario.lab, len(world.names)
    values: tuple[Range | States, ...] = world.model.allowed_values(data)
    if rules.values:
        if isinstance(values[world.response], States):
            raise InputError("lab.values: these variables have states, not ranges; remove the key")
        values = (Range(*rules.values),) * size
    stock = world.model.stock(rules.samples)
    costs = world.costs.copy()
    costs[[v for v, count in stock.items() if not count]] = math.inf
    by_position = tuple("Y" if v == world.response else f"X{v}" for v in range(size))
    confounded = scenario.confounded
    return Task(
        names=world.names if rules.names == "real" else by_position,
        response=world.response,
        costs=frozen(costs),
        data=data,
        values=values,
        samples=rules.samples,
        exact=rules.evidence == "exact",
        max_targets=min(rules.max_targets, size - 1),
        learned=rules.start == "learned",
        stock=tuple(stock.get(v, math.inf) for v in range(size)) if stock else (),
        values_known=world.model.values_known,
        wrong_penalty=scenario.score.wrong_penalty,
        cost_weight=scenario.score.cost_weight,
        diagram=Diagram(range(size), world.dag.directed_edges(), world.confounded)
        if confounded
        else None,
        query=Query(world.treatment, (world.response,)) if confounded else None,
    )
