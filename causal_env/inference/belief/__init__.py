"""A probability for every causal graph, which results update: `Belief`, and what is behind it."""

from causal_env.inference.belief.belief import Belief

__all__ = ["Belief"]
