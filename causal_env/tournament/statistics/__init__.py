"""Means with intervals, and paired tests between agents."""
