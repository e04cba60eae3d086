"""The bandits' and Bayesian optimizers' parts: their base agent, arms and Gaussian processes."""
