"""Effects that are not straight, for the estimators, the belief, the optimizers and advice alike.

Each variable gives one of the `blocks` of features, and `smoothing` fits every curve to blocks.
`linearity` says whether the data need any. `departures` gives a linear model its curves.
"""
