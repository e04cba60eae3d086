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
from causal_env.goals.slots import decode_experiment, encode_experiment
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.lab import rendering, spaces
from causal_env.lab.episode_setup import set_up
from causal_env.lab.scenario import Scenario, load_scenario
from causal_env.lab.session import Session
from causal_env.lab.spaces import Arrays, Observer, padded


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
        self._session: Session | None = None

    @property
    def session(self) -> Session:
        """The episode. It holds the truth, so keep it from the policy."""
        if self._session is None:
            raise gymnasium.error.ResetNeeded("call reset() to start an episode")
        return self._session

    @property
    def task(self) -> Task:
        """What an `Agent` would be told about this episode."""
        return self.session.setup.task

    @property
    def start(self) -> PartialDAG:
        """A copy of the starting graph."""
        return self.session.setup.start.copy()

    @property
    def budget(self) -> float:
        """What is left to spend."""
        return self.session.budget

    @property
    def last_result(self) -> Result | None:
        """What the last step showed, if it bought anything."""
        return self.session.last_result

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        """Start episode 0 of a seed, the next episode, or ``options={"episode": i}``."""
        super().reset(seed=seed)
        options = options or {}
        if strangers := sorted(options.keys() - {"episode"}):
            raise InputError(unknown("option", strangers[0], ["episode"]))
        episode = 0
        if seed is None and self._session:
            seed, episode = self._session.setup.seed, self._session.setup.episode + 1
        elif seed is None:
            seed = int(self.np_random.integers(2**63))
        episode = options.get("episode", episode)
        if not isinstance(episode, int | np.integer) or episode < 0:
            raise InputError(f"episodes are numbered from 0, unlike {episode!r}")
        self._session = Session(set_up(self.scenario, seed, int(episode)))
        self._observer = Observer(self._session)
        task = self.task
        info = {
            "episode_index": int(episode),
            "data": padded(task.data, (self.scenario.lab.observations, self._size)),
            "data_count": len(task.data),
            "names": task.names + ("",) * (self._size - len(task.names)),
        }
        return self._observer.observation(), info

    def step(self, action: Arrays) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        """Run the action's experiment, or stop. An illegal one is a free step that does nothing."""
        session, task = self.session, self.task
        if session.ended:
            raise gymnasium.error.ResetNeeded("call reset() to start an episode")
        info: dict[str, Any] = {}
        spent_before, stops = session.spent, False
        try:
            if experiment := decode_experiment(action, task):
                session.buy(experiment)
            else:
                session.pass_turn()
                stops = True
        except IllegalChoiceError as error:
            session.pass_turn()
            info["illegal"] = str(error)
        reward = -task.charge(session.spent - spent_before)
        stops = stops or session.out_of_turns
        # Reading a claim takes longer than a step, so it is read only if something will use it.
        if not self.scenario.has_diagram and (stops or self.render_mode):
            size = len(task.names)
            matrix = np.asarray(action["claim"])[:size, :size]
            session.state_claim(Claim(PartialDAG.from_matrix(matrix)))
        if stops:
            info |= self._hand_in(action)
            reward += session.merit
        return self._observer.observation(), reward, session.ended, False, info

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
        action = encode_experiment(Experiment.of(do) if do else None, self.task, self._slots)
        if not self.scenario.has_diagram:
            action["claim"] = padded((claim or self.start).to_matrix(), (self._size,) * 2)
        answer = estimate if recommend is None else recommend
        return action | self.session.setup.goal.encode(answer, self._size, self._slots)

    def render(self) -> Any:
        """Show the claim and the last experiment; right and wrong appear only at the end."""
        if self.render_mode is None:
            return None
        show = rendering.text if self.render_mode == "ansi" else rendering.frame
        return show(self.session)

    def _hand_in(self, action: Arrays) -> dict[str, Any]:
        """End the episode with the action's answer, and return what the info says of that."""
        session, info = self.session, {}
        try:
            answer = session.setup.goal.decode(action)
        except IllegalChoiceError as error:
            answer, info["illegal"] = None, str(error)
        session.hand_in(answer=answer)
        assert session.outcome
        return info | {key: value for key, value in session.outcome.items() if value is not None}
