"""Designs that identify an effect in a diagram with hidden confounders."""
