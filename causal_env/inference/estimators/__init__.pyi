from .base import Estimator as Estimator
from .base import Forecast as Forecast
from .by_name import ESTIMATORS as ESTIMATORS
from .by_name import estimator_for as estimator_for
