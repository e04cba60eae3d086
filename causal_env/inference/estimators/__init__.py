"""Predictions of an experiment from the observations.

There are three estimators: `linear`, on `gaussian_fit`; `flexible`, on `cosines` and `smoothing`;
and `counts`, on `tables` and `table_sums`. `by_name` picks one, with the help of `linearity`.
`splines` is no estimator: it fits the curves that advice reports.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
