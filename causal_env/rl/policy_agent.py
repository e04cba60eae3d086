"""The adapter that enters a policy in a tournament, with the menu that it was trained on."""

import numpy as np

from causal_env.agent import Experiment
from causal_env.errors import IllegalChoiceError, one_of, whole_number
from causal_env.inference.inferring_agent import INFERENCES, InferringAgent
from causal_env.rl.menu import STOP, Mask, Menu, Observation, build_menu

DEFAULT_SLOTS = 16
MAX_SLOTS = 10_000


class PolicyAgent(InferringAgent):
    """Lets `act` choose from the menu, while a built-in inference keeps the claim.

    Parameters
    ----------
    inference
        ``"belief"`` or ``"aci"``, as in training.
    slots
        The most experiments on offer at once, as in training.

    Examples
    --------
    >>> class OneExperiment(PolicyAgent):
    ...     def act(self, observation, mask):
    ...         return 1 if mask[1] and not self.bought else 0
    >>> from causal_env import load_scenario, play, set_up
    >>> setup = set_up(load_scenario("chordal"), seed=0, episode=0)
    >>> play(setup, OneExperiment(), "one").episode["interventions"]
    1
    """

    def __init__(self, inference: str = "belief", slots: int = DEFAULT_SLOTS) -> None:
        super().__init__()
        self.inference_name: str = one_of("inference", str(inference), INFERENCES)
        self.inference_type = INFERENCES[inference]
        self.slots: int = whole_number("slots", slots, 1, MAX_SLOTS)

    def act(self, observation: Observation, mask: Mask) -> int:
        """Return an action that the mask allows. Unless overridden, take the first offer."""
        return 1 if mask[1] else STOP

    def menu(self, budget: float) -> Menu:
        """Describe the next decision."""
        return build_menu(self, budget, self.inference_name, self.slots)

    def choose(self, budget: float) -> Experiment | None:
        menu = self.menu(budget)
        action = self.act(menu.observation, menu.mask)
        if np.ndim(action) or action not in range(len(menu.experiments)):
            raise IllegalChoiceError(
                f"act() returned {action!r:.60}, but the mask allows only the actions from 0 to "
                f"{len(menu.experiments) - 1}"
            )
        return menu.experiments[int(action)]


class RandomPolicy(PolicyAgent):
    """The baseline for a trained policy: any action that the mask allows.

    Parameters
    ----------
    may_stop
        Whether stopping is drawn like any other action, or left until nothing is on offer.
    """

    def __init__(
        self, inference: str = "belief", slots: int = DEFAULT_SLOTS, may_stop: bool = False
    ) -> None:
        super().__init__(inference, slots)
        self.may_stop = may_stop

    def act(self, observation: Observation, mask: Mask) -> int:
        allowed = [a for a in np.flatnonzero(mask).tolist() if self.may_stop or a != STOP]
        return self.any_of(allowed) or STOP
