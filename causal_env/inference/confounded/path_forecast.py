"""How well a query would be known after some experiments, before any of them is run."""

from collections.abc import Sequence

import numpy as np

from causal_env.agent import Query
from causal_env.arrays import Floats
from causal_env.inference.confounded.path_fits import PathFits, SummedSamples


class ErrorForecast:
    """The mean square error to expect, within the fits and from mistaking one for another.

    Parameters
    ----------
    trials
        The experiments on offer. Only their values and sample counts are used.
    """

    def __init__(self, fits: PathFits, query: Query, trials: Sequence[SummedSamples]) -> None:
        paths, self._probabilities = fits.paths, fits.probabilities
        asked = [paths.predict(part.treatment) for part in query.parts]
        effects = np.hstack([part.slopes for part in asked])
        gradients = np.concatenate([part.gradients[:, :-1] for part in asked], axis=1)
        self._gaps = ((effects[:, None] - effects) ** 2).mean(axis=2)

        # Each trial's slopes and log variance, in units of their sampling errors, padded with 0.
        width = 1 + max((len(trial.targets) for trial in trials), default=0)
        count, parameters = fits.covariances.shape[:2]
        shown = np.zeros((count, len(trials), width, parameters))
        self._distances = np.zeros((len(trials), count, count))
        for index, trial in enumerate(trials):
            predicted = paths.predict(trial.targets)
            sharpness = trial.information(predicted).diagonal(axis1=1, axis2=2) ** 0.5
            shown[:, index, : sharpness.shape[1]] = sharpness[..., None] * predicted.gradients
            means = np.column_stack([predicted.slopes, predicted.variance])
            apart = (means[:, None] - means) * np.minimum(sharpness[:, None], sharpness)
            self._distances[index] = (apart**2).sum(axis=2)

        roots = np.linalg.cholesky(fits.covariances)
        self._shown = shown @ roots[:, None]
        self._asked = (gradients @ roots).mT / effects.shape[1] ** 0.5

    def after(self, plans: Sequence[Sequence[int]]) -> Floats:
        """Return the error after each plan. The plans list equally many positions in `trials`."""
        chosen = np.array(plans, int)
        shown = self._shown[:, chosen]
        shown = shown.reshape(*shown.shape[:2], -1, shown.shape[-1])
        shared = shown @ self._asked[:, None]
        spread = shown @ shown.mT + np.eye(shown.shape[2])
        explained = (shared * np.linalg.solve(spread, shared)).sum(axis=(2, 3))
        within = (self._asked**2).sum(axis=(1, 2))[:, None] - explained
        confused = np.exp(-self._distances[chosen].sum(axis=1) / 8)  # Bhattacharyya's bound
        between = (confused * self._gaps / 2) @ self._probabilities
        return np.asarray((within.T + between) @ self._probabilities, float)
