"""Load the compiled loops before any agent's clock runs; the first time, compile them."""

from functools import cache

import numpy as np

from causal_env.discovery.chain import evidence_of
from causal_env.discovery.masks import key_of
from causal_env.discovery.predictions import fits_of, forecast, no_measurements, room_for
from causal_env.discovery.sampling import Sampler
from causal_env.discovery.scored_data import scores_of


@cache
def warm_up() -> None:
    """Call each compiled entry point once, on two variables."""
    rng, both = np.random.default_rng(0), np.ones((2, 2), bool)
    fits, conditions = fits_of(np.eye(2), 2, 0), np.ones((1, 9))
    sampler = Sampler(scores_of(np.eye(2)), both, ~both, one_class=False)
    dags = sampler.from_observations(evidence_of(fits, conditions), rng, count=1).dags
    none, nothing = no_measurements(2), np.zeros((3, 1, 0))
    forecast(fits, dags, conditions, none, room_for(none, 0), nothing, nothing)
    key_of(0, dags[0, 0])
