"""ACI without its greedy choice (Wang et al. 2020, section 6.1)."""

from causal_env.agent import Treatment
from causal_env.agents.aci import ACI


class LegalRandom(ACI):
    """Picks at random from ACI's selection set."""

    def choose(self, budget: float) -> Treatment | None:
        return self.experiment(self.any_of(self.candidates(budget)))
