"""Simulated lab agents that buy interventions to learn what causes a response.

Each public name is imported on first use, so that the command line starts quickly.
"""

import pathlib

import gymnasium
import lazy_loader

# In a clone without symlinks, as on Windows, the links to agents/ and scenarios/ are text files.
if pathlib.Path(__file__).with_name("agents").is_file():
    __path__.append(str(pathlib.Path(__file__).parents[1]))

gymnasium.register("CausalLab-v0", entry_point="causal_env.lab.env:CausalLabEnv")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
