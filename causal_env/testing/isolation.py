"""Run a trial in a process of its own, which can be stopped and leaves no state behind.

A trial is a generator that yields after each episode, which restarts the clock.
"""

import faulthandler
import gc
import math
import multiprocessing
import os
import re
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Thread
from typing import TypeVar

from threadpoolctl import threadpool_limits

from causal_env.testing.faults import Fault, Place, innermost

T = TypeVar("T")

# Forking saves a second of imports for each trial, but is safe only on Linux.
_CONTEXT = (
    multiprocessing.get_context("fork")
    if sys.platform == "linux"
    else multiprocessing.get_context("spawn")
)


def isolated(
    trial: Callable[[], Iterator[T | Fault]], timeout: float, files: list[str]
) -> list[T] | Fault:
    """Return all that a trial yields, or its first fault. `files` hold the agent's own code."""
    outcomes: list[T] = []
    inbox, outbox = _CONTEXT.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder, inbox:
        dump = Path(folder, "stack")
        dump.touch()
        process = _CONTEXT.Process(target=_serve, args=(trial, outbox, dump))
        process.start()
        outbox.close()
        try:
            while inbox.poll(None if timeout == math.inf else min(timeout, 1e6)):
                match inbox.recv():
                    case None:
                        return outcomes
                    case Fault() as fault:
                        return fault
                    case outcome:
                        outcomes.append(outcome)
            if sys.platform != "win32" and process.pid:
                os.kill(process.pid, signal.SIGUSR1)
                process.join(1)
            problem = f"An episode took more than {timeout:g} s."
            mend = "Make every loop and wait end. If the agent is only slow, raise the timeout."
        except EOFError:
            process.join(1)
            problem = f"The agent ended its process, with exit code {process.exitcode}."
            mend = "Return None from choose() to stop. A negative code is a crash in compiled code."
        finally:
            process.kill()
            process.join()
        frames = re.findall(r'File "(.*)", line (\d+)', dump.read_text("unicode_escape"))
    stack = [Place(file, int(line)) for file, line in reversed(frames)]
    return Fault("stuck", problem, mend, innermost(stack, files), fatal=True)


def _serve(trial: Callable[[], Iterator[object]], outbox: Connection, dump: Path) -> None:
    gc.freeze()  # collecting what a fork inherited would copy all its memory
    Thread(target=_end_with_parent, daemon=True).start()
    # What an agent prints in a hundred episodes would bury the verdicts.
    with dump.open("w") as stack, Path(os.devnull).open("w") as nothing:
        sys.stdout = sys.stderr = nothing
        faulthandler.enable(stack, all_threads=False)
        if sys.platform != "win32":
            faulthandler.register(signal.SIGUSR1, stack, all_threads=False, chain=True)
        # A pool of threads does not survive a fork, and tournaments also allow only one.
        with threadpool_limits(1), suppress(KeyboardInterrupt):
            for outcome in trial():
                outbox.send(outcome)
            outbox.send(None)


def _end_with_parent() -> None:
    """Keep a hung agent from outliving a checker that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
