"""A pgmpy model from memory, as a file that can be stored, fingerprinted and sent to workers.

The file is JSON that loses no name or digit, and does not depend on the order of building.
"""

import json
from typing import Any

import numpy as np

from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.worlds.sources.named_model import node_names

INTERCEPT = "(Intercept)"


def is_pgmpy_model(model: Any) -> bool:
    """Recognize a Bayesian network without importing pgmpy."""
    return hasattr(model, "get_cpds") and hasattr(model, "check_model")


def pgmpy_file(model: Any) -> UserFile:
    """Check a discrete or linear-Gaussian network, and write it as `networks` reads it."""
    cpds = {cpd.variable: cpd for cpd in model.get_cpds()}
    for node in model.nodes:
        if node not in cpds:
            raise InputError(f"the pgmpy model has no CPD for {node!r}; add one, or fit the model")
    try:
        model.check_model()
    except ValueError as error:
        raise InputError(f"the pgmpy model fails its check_model(): {error}") from None
    names = node_names(model)
    if all(hasattr(cpd, "beta") for cpd in cpds.values()):
        content = {"cpds": {names[node]: _regression(cpd) for node, cpd in cpds.items()}}
    elif all(hasattr(cpd, "cardinality") for cpd in cpds.values()):
        content = {"tables": {names[node]: _table(cpd) for node, cpd in cpds.items()}}
    else:
        raise InputError("the pgmpy model must be discrete or linear-Gaussian")
    return UserFile("the pgmpy model", json.dumps(content, sort_keys=True).encode())


def _regression(cpd: Any) -> dict[str, Any]:
    parents = list(map(str, cpd.evidence))
    coefficients = zip([INTERCEPT, *parents], cpd.beta, strict=True)
    return {
        "parents": sorted(parents),
        "coefficients": {name: [float(weight)] for name, weight in coefficients},
        "variance": [float(cpd.std) ** 2],
    }


def _table(cpd: Any) -> dict[str, Any]:
    names = list(map(str, cpd.variables))  # the variable itself comes first
    axes = sorted(range(1, len(names)), key=names.__getitem__)
    return {
        "parents": [names[axis] for axis in axes],
        "probabilities": np.asarray(cpd.values, float).transpose([*axes, 0]).tolist(),
    }
