"""Simulated lab agents that buy interventions to learn what causes a response.

Each public name is imported on first use, so that the command line starts quickly.
"""

import os
import pathlib
import signal
import sys

# The command's own code runs only after these imports, too late to keep Ctrl-C from a traceback.
_started_as = sys.orig_argv[-len(sys.argv)] if sys.argv[:1] == ["-m"] else "".join(sys.argv[:1])
if (
    os.path.basename(_started_as) in ("causal-env", "causal-env.exe", "causal_env")  # noqa: PTH119
    and signal.getsignal(signal.SIGINT) is signal.default_int_handler
):
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))

import gymnasium  # noqa: E402
import lazy_loader  # noqa: E402

# In a clone without symlinks, as on Windows, the links to agents/ and scenarios/ are text files.
if pathlib.Path(__file__).with_name("agents").is_file():
    __path__.append(str(pathlib.Path(__file__).parents[1]))

gymnasium.register("CausalLab-v0", entry_point="causal_env.lab.env:CausalLabEnv")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
