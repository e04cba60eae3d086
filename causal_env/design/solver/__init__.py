"""The cheapest experiments that meet some requirements, each of which is a hitting-set problem.

Start at `exact`. It runs `branch_and_cut` on the `joint` model and its linear `relaxation`.
"""
