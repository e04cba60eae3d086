"""Linear effects in a known diagram with hidden confounders: by formula, or by fitting it."""
