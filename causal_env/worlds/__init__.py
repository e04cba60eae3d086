"""The hidden truth: models that can be sampled, and the sources that they come from."""
