"""What users call: running a tournament, and its results, which can rank and report themselves."""
