"""The child process in which users' code runs: for a tournament, its planning, and the checker.

Only a process can be stopped whatever it is doing, so even a single worker has its own. Beside it
waits a shell, the reaper, which kills it and all its children when a pipe from this process closes;
that happens even after ``kill -9``.

Why not a pool library, such as `concurrent.futures` or pebble:

- A pool times and loses whole tasks. Here a world is built once for all its agents, and each agent
  needs its own clock and its own blame inside that task.
- A pool's processes come from `multiprocessing`. They import the caller's script again or fork its
  threads, and a Dask worker, being a daemon, may not start them. This one is a fresh interpreter.
- A pool cleans up from the parent, so after ``kill -9`` an agent stuck in C code would run on.
"""

import io
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from threading import Event, Thread
from typing import Any, Self, TypeVar, cast

from causal_env.errors import InputError
from causal_env.tournament.execution.serving import FINISHED
from causal_env.usercode.clock import TimeLimit
from causal_env.usercode.libraries import is_users_file

T = TypeVar("T")

# Sums depend on the thread count and set order on the hash seed, so both are the same everywhere.
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
}
_PROGRAM = "from causal_env.tournament.execution.serving import main; main()"
_REAPER = (
    "set /p line= & taskkill /F /T /PID {pid}"
    if sys.platform == "win32"
    else "read line; kill -s KILL -- -{pid}"
)
# These may come from another program, or from a timer that an earlier agent left running.
_OUTSIDE_SIGNALS = ("SIGKILL", "SIGTERM", "SIGHUP", "SIGALRM", "SIGVTALRM", "SIGPROF")
_TICK_SECONDS = 0.1


class ProcessEndedError(InputError):
    """The process ended before its work did. The message says during what, and on which line.

    Attributes
    ----------
    limit
        The time limit that it was under, with what it was doing.
    overdue
        Whether it was stopped for exceeding that limit.
    how
        How it ended, such as ``"exited with code 3"``.
    blameless
        Whether it may have been ended for something other than what it was doing.
    stack, place
        Where it was, outermost first, in lines such as ``File "mine.py", line 7 in choose``. The
        place is the last line that is the user's own, if any is.
    """

    def __init__(
        self, code: int, limit: TimeLimit, stack: list[str], overdue: bool, stopped: bool
    ) -> None:
        name = next((known.name for known in signal.Signals if known == -code), None)
        self.how = f"was ended by {name}" if name else f"exited with code {code}"
        self.limit, self.stack, self.overdue = limit, stack, overdue
        self.blameless = not overdue and (stopped or name in _OUTSIDE_SIGNALS)
        self.place = next((line for line in stack[::-1] if is_users_file(line.split('"')[1])), "")
        place = f" ({self.place})" if self.place else ""
        if overdue:
            problem = f"took more than {limit.seconds:g} s{place}"
            fix = "make every loop and wait end, or raise the timeout if it is only slow"
        else:
            problem = f"failed: its process {self.how}{place}"
            fix = "see what it printed, or lower --workers if memory ran out"
        super().__init__(f"{limit.doing or 'starting'} {problem}; {fix}")


class WorkerProcess:
    """A fresh interpreter, its reaper, and the thread that holds it to its time limits.

    It starts on first use, and again on the first use after a `ProcessEndedError`. What it prints
    goes to standard error or, if it is `quiet`, nowhere.
    """

    def __init__(self, quiet: bool = False) -> None:
        self._quiet, self._is_started, self._stop = quiet, False, Event()
        self.cancelled = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        self.close(patience=0 if error else 1)

    def run(self, function: Callable[..., Iterator[T]], *arguments: object) -> Iterator[T]:
        """Run a generator function in the process, and yield what it yields.

        It sets its own time limits, with `usercode.clock`. Its `InputError` is raised here, and any
        other early end gives a `ProcessEndedError`.
        """
        if not self._is_started:
            self._start()
        with suppress(OSError):  # if the process is dead, receiving will tell
            self._outbox.write(pickle.dumps((function, arguments)))
            self._outbox.flush()
        while (message := self._receive()) != FINISHED:
            if isinstance(message, InputError):
                raise message
            if isinstance(message, TimeLimit):
                self._limit = message
            else:
                yield cast(T, message)

    def cancel(self) -> None:
        """From any thread, kill the process and its children, and any that is started later."""
        self.cancelled = True
        self._stop.set()

    def close(self, patience: float = 1) -> None:
        """End the process, giving it a moment to flush what its agents wrote to files."""
        if self._is_started:
            self._end(patience)
            self._inbox.close()

    def _start(self) -> None:
        path = os.pathsep.join(entry or os.curdir for entry in map(str, sys.path))
        self._child = _detached(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdout=PIPE,
            stderr=DEVNULL if self._quiet else None,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": path},
        )
        self._reaper = _detached(
            _REAPER.format(pid=self._child.pid), shell=True, stdout=DEVNULL, stderr=DEVNULL
        )
        self._inbox = cast(io.BufferedReader, self._child.stdout)
        self._outbox = cast(io.BufferedWriter, self._child.stdin)
        self._limit = TimeLimit()
        # Messages are counted, so that the watching thread can tell one wait from the next.
        self._received = 0
        self._awaited: int | None = None
        self._overdue: int | None = None
        self._stop.clear()
        self._watcher = Thread(target=self._watch, daemon=True)
        self._watcher.start()
        self._is_started = True

    def _end(self, patience: float) -> None:
        with suppress(OSError):
            self._outbox.close()
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(patience)
        self._stop.set()
        self._watcher.join()
        self._is_started = False

    def _receive(self) -> object:
        self._awaited = self._received
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                if self._inbox.peek(1).startswith(pickle.PROTO):
                    message = pickle.load(self._inbox)
                    self._received += 1
                    return message
        finally:
            self._awaited = None
        self._end(patience=1)
        with self._inbox:
            lines = self._inbox.read().decode(errors="replace").splitlines()
        raise ProcessEndedError(
            self._child.returncode,
            self._limit,
            [line.strip() for line in reversed(lines) if line.startswith("  File ")],
            overdue=self._overdue == self._received,
            stopped=self._overdue is not None,
        )

    def _watch(self) -> None:
        """Wait until the process ends, is overdue or is told to stop, and then kill its group."""
        # Counting ticks, not reading a clock, spares agents the time that a run spends suspended.
        watched, waited = None, 0.0
        while not (self.cancelled or self._stop.wait(_TICK_SECONDS)) and self._child.poll() is None:
            awaited = self._awaited
            waited = waited + _TICK_SECONDS if awaited is not None and awaited == watched else 0.0
            watched = awaited
            if waited >= self._limit.seconds and awaited == self._received:
                self._overdue = awaited
                if sys.platform != "win32":
                    self._child.send_signal(signal.SIGUSR1)
                    with suppress(subprocess.TimeoutExpired):
                        self._child.wait(1)
                break
        self._reaper.communicate(b"\n")
        self._child.kill()
        self._child.wait()


def _detached(command: str | list[str], **options: Any) -> "subprocess.Popen[bytes]":
    """Start a process that Ctrl-C does not reach, as an agent would be blamed for it."""
    windows_flags = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    return subprocess.Popen(
        command, stdin=PIPE, start_new_session=True, creationflags=windows_flags, **options
    )
