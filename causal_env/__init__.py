"""Simulated lab agents that buy interventions to learn what causes a response.

Each public name is imported on first use, so that the command line starts quickly.
"""

import gymnasium
import lazy_loader

gymnasium.register("CausalLab-v0", entry_point="causal_env.lab.env:CausalLabEnv")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
