"""Play on this machine: a thread tends each worker, and the caller's thread stores what comes."""

import os
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from queue import SimpleQueue
from threading import Lock

from causal_env.tournament.execution.jobs import Backlog, Batches, next_batch_size
from causal_env.tournament.execution.process import WorkerProcess
from causal_env.tournament.execution.worker import Worker
from causal_env.tournament.plan import Tournament
from causal_env.tournament.storage.records import Record

_BATCH_SECONDS = 0.2
_SAVE_SECONDS = 0.25


def usable_cores() -> int:
    """Count the cores that this process may use, which in a cluster's job is not all of them."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def play_locally(
    first: WorkerProcess, count: int, tournament: Tournament, backlog: Backlog
) -> Batches:
    """Play the backlog, and yield the new records a few times a second.

    It takes up to `count` processes. The `first` is the caller's, and is left running.
    """
    processes = [first, *(WorkerProcess() for _ in range(min(count, len(backlog)) - 1))]
    finished: SimpleQueue[Record] = SimpleQueue()
    saving = Lock()

    def tend(process: WorkerProcess) -> None:
        worker, size = Worker(tournament, process), 1
        try:
            while not process.cancelled and (jobs := backlog.deal(size, len(processes))):
                began = time.perf_counter()
                for record in worker.play(jobs):
                    finished.put(record)
                size = next_batch_size(len(jobs), time.perf_counter() - began, _BATCH_SECONDS)
                if finished.qsize() > 10_000:
                    # The disk has stalled: wait for it, or records would pile up in memory.
                    with saving:
                        pass
        finally:
            if process is not first:
                process.close()

    with ThreadPoolExecutor(len(processes)) as pool:
        try:
            running = {pool.submit(tend, process) for process in processes}
            while running:
                ended, running = wait(running, _SAVE_SECONDS, FIRST_EXCEPTION)
                with saving:
                    if records := [finished.get() for _ in range(finished.qsize())]:
                        yield records
                for thread in ended:
                    thread.result()
        except BaseException:
            for process in processes:
                process.cancel()
            raise
