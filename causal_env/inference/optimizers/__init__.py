"""The bandits' and Bayesian optimizers' parts: their base agents, arms and Gaussian processes."""
