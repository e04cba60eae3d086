"""The searches behind `causal_env.design.hitting_set`."""
