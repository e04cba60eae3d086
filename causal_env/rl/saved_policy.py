"""Enter a model that Stable-Baselines3's PPO, or sb3-contrib's MaskablePPO, saved."""

import functools
import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from causal_env.errors import InputError, import_extra
from causal_env.files import UserFile
from causal_env.rl.menu import OFFER_FEATURES, Mask, Observation, observation_size
from causal_env.rl.policy_agent import PolicyAgent


class SavedPolicy(PolicyAgent):
    """Takes a saved model's likeliest legal action. Its spaces tell the inference and the slots.

    Parameters
    ----------
    model
        The ``.zip`` file. Loading it can run code, so load only files that you trust.
    """

    file_options = ("model",)

    def __init__(self, model: str | Path | UserFile) -> None:
        file = model if isinstance(model, UserFile) else UserFile.read(Path(model).expanduser())
        self._model = _loaded(file)
        slots = int(getattr(self._model.action_space, "n", 0)) - 1
        by_shape = {(observation_size(name, slots),): name for name in OFFER_FEATURES}
        if self._model.observation_space.shape not in by_shape:
            raise InputError(f"{file.name}: this model was not trained on ChoiceWrapper's spaces")
        super().__init__(by_shape[self._model.observation_space.shape], slots)

    def act(self, observation: Observation, mask: Mask) -> int:
        policy = self._model.policy
        tensor, _ = policy.obs_to_tensor(observation)
        logits = policy.get_distribution(tensor).distribution.logits.detach().numpy()[0]
        return int(np.where(mask, logits, -np.inf).argmax())


@functools.lru_cache(maxsize=16)
def _loaded(file: UserFile) -> Any:
    """Load a model once in each process, although every episode makes a new agent."""
    refusal = f"{file.name}: give the .zip file that PPO's or MaskablePPO's save() wrote"
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            maskable = "maskable" in json.loads(archive.read("data"))["policy_class"]["__module__"]
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError):
        raise InputError(refusal) from None
    algorithm = (
        import_extra("sb3_contrib", "rl").MaskablePPO
        if maskable
        else import_extra("stable_baselines3", "rl").PPO
    )
    try:
        # With the training's seed, loading would reseed the global generators.
        model = algorithm.load(io.BytesIO(file.content), device="cpu", seed=None)
        model.policy.set_training_mode(False)
    except Exception as error:
        raise InputError(f"{refusal} ({type(error).__name__}: {error})") from error
    return model
