"""A probability for every causal graph, which results update: `Belief`, and what is behind it.

`belief` passes each question to a `posterior`, of which there are two:

- `within_class` is exact. It weighs one variable's results at a time, by `reading_likelihood`.
- `sampled`, which `sampled_setup` starts, keeps many DAGs. One of the `predictors` compares them
  with the results.

Under either, `offers` values experiments for the graph, and `improvement` for the best setting.
For advice, `curved_belief` adds a `curve_posterior` for each effect that is not straight, in the
observations or, by `tested_curve`, in the experiments.
"""

from causal_env.inference.belief.belief import Belief

__all__ = ["Belief"]
