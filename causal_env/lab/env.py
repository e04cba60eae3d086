"""The Gymnasium environment, ``causal_env:CausalLab-v0``.

Steps pay only cost, and correctness is paid once, at the end. A reward that followed the claim
step by step would tell a guesser every edge for free.
"""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from causal_env.agent import Choice, Experiment, Result, Task
from causal_env.errors import IllegalChoiceError, InputError, unknown
from causal_env.goals.claims import Claim
from causal_env.goals.goal import EMPTY
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.lab import rendering, spaces
from causal_env.lab.bench import Bench
from causal_env.lab.episode_setup import set_up
from causal_env.lab.scenario import Scenario, load_scenario
from causal_env.lab.spaces import UNLIMITED, Arrays, padded


class CausalLabEnv(gymnasium.Env[Arrays, Arrays]):
    """A hidden causal model, in which each hard intervention has a price.

    Parameters
    ----------
    scenario
        A built-in name, a TOML file's path, or a `Scenario`.
    render_mode
        ``"ansi"`` for text, or ``"rgb_array"``.

    Examples
    --------
    >>> env = gymnasium.make("causal_env:CausalLab-v0", scenario="chordal")
    >>> observation, info = env.reset(seed=0)
    >>> target = int(observation["allowed"].argmax())
    >>> observation, reward, *_ = env.step(env.unwrapped.action({target: 1.0}))
    >>> observation["samples"].shape, reward < 0
    ((1000, 1), True)
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self, scenario: str | Path | Scenario = "standard", render_mode: str | None = None
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise InputError(
                unknown("render mode", str(render_mode), self.metadata["render_modes"])
            )
        self.scenario = load_scenario(scenario)
        self.render_mode = render_mode
        self.action_space = spaces.action_space(self.scenario)
        self.observation_space = spaces.observation_space(self.scenario)
        self._size, self._slots = self.scenario.world.largest(), spaces.slot_count(self.scenario)
        self._seed: int | None = None
        self._episode = -1
        self._ended = True

    @property
    def task(self) -> Task:
        """What an `Agent` would be told about this episode."""
        return self._bench.setup.task

    @property
    def start(self) -> PartialDAG:
        """A copy of the starting graph."""
        return self._bench.setup.start.copy()

    @property
    def budget(self) -> float:
        """What is left to spend."""
        return self._bench.budget

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        """Start episode 0 of a seed, the next episode, or ``options={"episode": i}``."""
        super().reset(seed=seed)
        for key in (options or {}).keys() - {"episode"}:
            raise InputError(unknown("option", key, ["episode"]))
        if seed is not None or self._seed is None:
            self._seed = int(self.np_random.integers(2**63)) if seed is None else seed
            self._episode = -1
        episode = (options or {}).get("episode", self._episode + 1)
        if not isinstance(episode, int | np.integer) or episode < 0:
            raise InputError(f"episodes are numbered from 0, unlike {episode!r}")
        self._episode = int(episode)
        self._bench = Bench(set_up(self.scenario, self._seed, self._episode))
        self._steps, self._ended = 0, False
        self._last_claim: PartialDAG | None = None
        self.last_result: Result | None = None
        task = self.task
        self._blank = self._blank_observation()
        self._least_prices = padded(task.least_prices, (self._size,), np.inf)
        info = {
            "episode_index": self._episode,
            "data": padded(task.data, (self.scenario.lab.observations, self._size)),
            "data_count": len(task.data),
            "names": task.names + ("",) * (self._size - len(task.names)),
        }
        return self._observation(), info

    def step(self, action: Arrays) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        """Run the action's experiment, or stop. An illegal one is a free step that does nothing."""
        if self._ended:
            raise gymnasium.error.ResetNeeded("call reset() to start an episode")
        bench, before = self._bench, self._bench.spent
        info: dict[str, Any] = {}
        self._steps += 1
        self._ended = self._steps >= bench.setup.max_steps
        self.last_result = None
        try:
            if experiment := spaces.decode_experiment(action, self.task):
                self.last_result = bench.run(experiment)
            else:
                self._ended = True
        except IllegalChoiceError as error:
            info["illegal"] = str(error)
        if not self.scenario.has_diagram and (self._ended or self.render_mode):
            self._last_claim = spaces.decode_claim(action, self.task)
        reward = -bench.penalty(bench.spent - before)
        if self._ended:
            claim = Claim(self._last_claim) if self._last_claim else None
            try:
                answer = bench.setup.goal.decode(action)
            except IllegalChoiceError as error:
                answer, info["illegal"] = None, str(error)
            merit, columns = bench.judge(claim, answer)
            reward += merit
            info.update({key: value for key, value in columns.items() if value is not None})
        return self._observation(), reward, self._ended, False, info

    def action(
        self,
        do: Choice | None = None,
        claim: PartialDAG | None = None,
        estimate: Any = None,
        recommend: Any = None,
    ) -> Arrays:
        """Build an action from plain values.

        Parameters
        ----------
        do
            The experiment; None stops.
        claim
            The graph to hand in, by default the start.
        estimate, recommend
            The answer that the goal asks for, as an `Agent`'s method of that name would return it.
        """
        action = spaces.encode_experiment(Experiment.of(do) if do else None, self.task, self._slots)
        if not self.scenario.has_diagram:
            action["claim"] = padded((claim or self.start).to_matrix(), (self._size,) * 2)
        answer = estimate if recommend is None else recommend
        return action | self._bench.setup.goal.encode(answer, self._size, self._slots)

    def render(self) -> Any:
        """Show the claim and the last experiment; right and wrong appear only at the end."""
        if self.render_mode is None:
            return None
        claim = self._last_claim or self.start
        show = rendering.text if self.render_mode == "ansi" else rendering.frame
        return show(self._bench, claim, self.last_result, self._ended)

    def _blank_observation(self) -> Arrays:
        """Return the fields that an episode keeps, and empty ones for an experiment's result."""
        task, size = self.task, self._size
        fields: Arrays = {
            "samples": np.zeros((task.samples, size if self.scenario.lab.readout == "all" else 1)),
            "targets": np.full(self._slots, EMPTY, np.int64),
            "assigned": np.zeros((task.samples, self._slots)),
            "present": padded(np.ones(len(task.names), np.int8), (size,)),
            "costs": padded(np.where(np.isfinite(task.costs), task.costs, 0), (size,)),
            "ranges": padded([(float(v.low), float(v.high)) for v in task.values], (size, 2)),
            "graph": padded(self.start.to_matrix(), (size, size)),
        }
        if task.diagram:
            hidden = PartialDAG.from_edges(size, undirected=task.diagram.bidirected)
            fields["confounded"] = hidden.to_matrix()
        return fields | self._bench.setup.goal.observed(size)

    def _observation(self) -> Arrays:
        task, result, budget = self.task, self.last_result, min(self._bench.budget, UNLIMITED)
        observation = {key: value.copy() for key, value in self._blank.items()}
        count = 0 if result is None else len(result.y)
        if result is not None:
            shown = result.y[:, None] if result.data is None else result.data
            observation["samples"][:count, : shown.shape[1]] = shown
            for slot, (target, values) in enumerate(result.assigned.items()):
                observation["targets"][slot] = target
                observation["assigned"][:count, slot] = values if task.values_known else 0
        allowed = self._least_prices <= budget
        for v in range(len(task.stock)):
            allowed[v] &= task.in_stock(v, self._bench.bought.get((v,), 0))
        observation["sample_count"] = np.int64(count)
        observation["allowed"] = allowed.view(np.int8)
        observation["budget"] = np.array([budget])
        observation["response"] = np.int64(task.response)
        return observation
