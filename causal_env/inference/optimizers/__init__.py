"""What the bandits and Bayesian optimizers share: sets to try, and Gaussian processes on them."""
