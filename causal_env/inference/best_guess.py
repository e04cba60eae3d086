"""A guess at the effects that a claim leaves unidentified."""

from collections.abc import Collection

import numpy as np

from causal_env.graphs.equivalence import essential_graph
from causal_env.graphs.readings import Reading, relevant_components
from causal_env.graphs.weighted_class import WeightedComponent
from causal_env.inference.inference import Inference

_OUTSIDE_THE_CLASS = 1e-9
"""The weight of a reading that no DAG of the class has, which only a wrong claim allows."""


def best_guesses(inference: Inference, variables: Collection[int]) -> dict[int, float]:
    """Average each effect over the readings that the claim allows, by how many DAGs have each."""
    if not variables:
        return {}
    readings = inference.readings
    start = essential_graph(readings.member)
    shares: dict[tuple[int, Reading], float] = {}
    for part in relevant_components(start, readings.response):
        component = WeightedComponent(start, part, readings)
        for x in set(part).intersection(variables):
            pairs = zip(component.readings[x], component.reading_probabilities(x), strict=True)
            shares |= {(x, reading): share for reading, share in pairs}

    def guess(x: int) -> float:
        allowed = readings.outcomes(inference.graph, x)
        effects = [inference.estimator.effect(x, reading) for reading in allowed]
        weights = [shares.get((x, reading), _OUTSIDE_THE_CLASS) for reading in allowed]
        return float(np.average(effects, weights=weights))

    return {x: guess(x) for x in variables}
