"""Predictions of an experiment from the observations.

There are three estimators: `linear`, on `gaussian_fit`; `flexible`, on the blocks of
`causal_env.inference.curves`; and `counts`, on `tables` and `table_sums`. `by_name` picks one.
"""
