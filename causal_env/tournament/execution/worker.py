"""A worker: one process that plays jobs, replaced whenever an agent hangs it or brings it down.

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
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from threading import Event, Lock, Thread
from typing import cast

from causal_env.errors import InputError
from causal_env.tournament.execution.jobs import Job, WorkerInputs
from causal_env.tournament.execution.worker_program import CLOCK_RESTARTED, Built, out_of_time
from causal_env.tournament.storage.columns import Record, record

# Sums depend on the thread count and set order on the hash seed, so both are the same everywhere.
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
}
_PROGRAM = "from causal_env.tournament.execution.worker_program import main; main()"
_REAPER = (
    "set /p line= & taskkill /F /T /PID {pid}"
    if sys.platform == "win32"
    else "read line; kill -s KILL -- -{pid}"
)
_OUTSIDE_SIGNALS = ("SIGKILL", "SIGTERM", "SIGHUP")
_TICK_SECONDS = 0.1


class _Process:
    """A player process, its reaper, and the thread that times its agents.

    Attributes
    ----------
    received
        How many messages it has sent.
    overdue
        The count of messages at which an agent ran out of time.
    """

    def __init__(self, timeout: float) -> None:
        path = os.pathsep.join(entry or os.curdir for entry in map(str, sys.path))
        self._player = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=PIPE,
            stdout=PIPE,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": path},
            start_new_session=True,
        )
        self._reaper = subprocess.Popen(
            _REAPER.format(pid=self._player.pid),
            shell=True,
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
            start_new_session=True,
        )
        self._inbox = cast(io.BufferedReader, self._player.stdout)
        self._outbox = cast(io.BufferedWriter, self._player.stdin)
        self.received = 0
        self.overdue: int | None = None
        self._timed: int | None = None
        self._killed, self._killing = Event(), Lock()
        Thread(target=self._watch, args=[timeout], daemon=True).start()

    def send(self, message: object) -> None:
        """Send a message. If the process is dead, `receive` will tell."""
        with suppress(OSError):
            self._outbox.write(pickle.dumps(message))
            self._outbox.flush()

    def receive(self, timed: bool) -> object:
        """Wait for a message; None means that the process has ended."""
        self._timed = self.received if timed else None
        try:
            if not self._inbox.peek(1).startswith(pickle.PROTO):
                return None
            message = pickle.load(self._inbox)
        except (EOFError, pickle.UnpicklingError):
            return None
        finally:
            self._timed = None
        self.received += 1
        return message

    def kill(self) -> None:
        """End the process and its children. Any thread may call this, and more than once."""
        with self._killing:
            if not self._killed.is_set():
                self._killed.set()
                self._reaper.communicate(b"\n")
                self._player.kill()
                self._player.wait()

    def close(self, patience: float = 0) -> tuple[int, str]:
        """Let the process end, or end it. Return its exit code, and the stack that it left."""
        with suppress(OSError):
            self._outbox.close()
        with suppress(subprocess.TimeoutExpired):
            self._player.wait(patience)
        self.kill()
        with self._inbox:
            lines = self._inbox.read().decode(errors="replace").splitlines()
        frames = [line for line in reversed(lines) if line.startswith("  File ")]
        own = [i for i, line in enumerate(frames) if line.endswith(" in _attempt")]
        stack = frames[own[0] + 1 :] if own else frames
        heading = ["Traceback (most recent call last):"] * bool(stack)
        return self._player.returncode, "".join(f"{line}\n" for line in [*heading, *stack])

    def _watch(self, timeout: float) -> None:
        # Counting ticks, not reading a clock, spares agents the time that a run spends suspended.
        watched, waited = None, 0.0
        while not self._killed.wait(_TICK_SECONDS) and self._player.poll() is None:
            timed = self._timed
            waited = waited + _TICK_SECONDS if timed is not None and timed == watched else 0.0
            watched = timed
            if waited >= timeout:
                self.overdue = timed
                if sys.platform != "win32":
                    self._player.send_signal(signal.SIGUSR1)
                    with suppress(subprocess.TimeoutExpired):
                        self._player.wait(1)
                break
        self.kill()


class Worker:
    """Plays jobs, and turns an agent's hang or crash into that episode's row."""

    def __init__(self, inputs: WorkerInputs) -> None:
        self._kit = inputs
        self._process: _Process | None = None
        self.cancelled, self._starting = False, Lock()

    def play(self, jobs: Iterable[Job]) -> Iterator[Record]:
        """Yield a record for each entrant of each job, unless cancelled."""
        waiting = deque(jobs)
        lost_before = None
        while waiting and (process := self._running()):
            process.send(list(waiting))
            built, began = None, time.perf_counter()
            while waiting and (message := process.receive(timed=built is not None)):
                if message == CLOCK_RESTARTED:
                    continue
                if isinstance(message, InputError):
                    self.close()
                    raise message
                if isinstance(message, Built):
                    built = message
                else:
                    built = None if _strike_first(waiting) else built
                    yield cast(Record, message)
                began = time.perf_counter()
            if not waiting:
                return
            seconds, job = time.perf_counter() - began, waiting[0]
            self._process = None
            code, stack = process.close(patience=1)
            if self.cancelled:
                return
            if built and process.overdue == process.received:
                status, fault = "timeout", out_of_time(self._kit.timeout)
            elif job != lost_before and (
                not built or process.overdue is not None or _signal(code) in _OUTSIDE_SIGNALS
            ):
                # The agent may be blameless, so it fails only if this happens to it again.
                lost_before = job
                continue
            elif built:
                status, fault = "error", f"The agent's process {_ending(code)}."
            else:
                name = self._kit.variants[job.variant][1]["name"]
                raise InputError(
                    f"scenario {name!r}, episode {job.episode}: a worker {_ending(code)} twice "
                    "while loading the agents or building this world; see what it printed above, "
                    "or lower --workers if memory ran out"
                )
            _strike_first(waiting)
            row = built.failure | {
                "agent": self._kit.entrants[job.entrants[0]].name,
                "reference": built.references[job.entrants[0]],
                "status": status,
                "traceback": stack + fault,
                "seconds": seconds,
            }
            yield record(row, [], built.sketch)

    def cancel(self) -> None:
        """From any thread, end the process and with it `play`."""
        with self._starting:
            self.cancelled = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        """Release the process, giving it a moment to flush what its agents wrote to files."""
        process, self._process = self._process, None
        if process:
            process.close(patience=1)

    def _running(self) -> _Process | None:
        with self._starting:
            if self.cancelled:
                return None
            if self._process:
                return self._process
            process = self._process = _Process(self._kit.timeout)
        process.send(self._kit)
        return process


def _strike_first(waiting: deque[Job]) -> bool:
    """Strike off the episode whose turn it was, and return whether that finishes its job."""
    job = waiting.popleft()
    if rest := job.entrants[1:]:
        waiting.appendleft(Job(job.variant, job.episode, rest))
    return not rest


def _signal(code: int) -> str | None:
    return next((known.name for known in signal.Signals if known == -code), None)


def _ending(code: int) -> str:
    return f"was ended by {name}" if (name := _signal(code)) else f"exited with code {code}"
