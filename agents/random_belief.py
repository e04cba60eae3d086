"""The baseline for any agent that uses the belief: what it scores with no skill in choosing."""

from causal_env.agents.random import Random


class RandomBelief(Random):
    """Chooses as `random` does, but claims as `bayes` does."""

    def __init__(self, estimator: str | None = None, inference: str = "belief") -> None:
        super().__init__(estimator, inference=inference)
