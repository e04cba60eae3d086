"""Graphs from observations alone."""
