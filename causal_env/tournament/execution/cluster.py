"""Play on Dask distributed.

A Dask task is a batch of jobs, which it hands to an ordinary `Worker`. So agents run in the same
kind of process as on a laptop, give the same rows, and can neither hang nor crash Dask's workers.
Only the client writes to the store: the cluster needs no shared disk.
"""

import pickle
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Lock, Timer
from typing import Any

from causal_env.errors import InputError, import_extra
from causal_env.tournament.execution.jobs import Backlog, Job, WorkerInputs, next_batch_size
from causal_env.tournament.execution.worker import Worker
from causal_env.tournament.storage.columns import Record

_BATCH_SECONDS = 1.0
_CONNECT_SECONDS = 10
_IDLE_SECONDS = 5


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """Give a client for an address or a cluster. A client is passed through, and left open."""
    distributed = import_extra("distributed", "dask")
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {scheduler}: {error}; start one with "
            "`dask scheduler`, and give the address that it prints"
        ) from error
    try:
        yield client
    finally:
        client.close()


def play_on_cluster(
    inputs: WorkerInputs, backlog: Backlog, client: Any, save: Callable[[list[Record]], None]
) -> None:
    """Play the backlog on whichever workers the cluster has, as they come and go."""
    run = uuid.uuid4().hex
    # Unlike scattered data, a task's result is made again if the workers that hold it are lost.
    shared_kit = client.submit(bytes, pickle.dumps(inputs), key=f"inputs-{run}")
    ended: SimpleQueue[Any] = SimpleQueue()
    running: dict[Any, int] = {}
    size, threads, counted_at = 1, 1, 0.0
    try:
        while backlog.worlds or running:
            with _cluster_errors():
                if time.monotonic() > counted_at + 1:
                    threads = max(1, sum(client.nthreads().values()))
                    counted_at = time.monotonic()
                while len(running) < 2 * threads and (jobs := backlog.deal(size, threads)):
                    task = client.submit(_play_batch, run, shared_kit, jobs, pure=False)
                    running[task] = len(jobs)
                    task.add_done_callback(ended.put)
                tasks = _take_all(ended)
                outcomes = client.gather(tasks)
            for task, (_, seconds) in zip(tasks, outcomes, strict=True):
                size = next_batch_size(running.pop(task), seconds, _BATCH_SECONDS)
            if outcomes:
                save([record for records, _ in outcomes for record in records])
    finally:
        # If the cluster is gone, its processes have ended with it.
        with suppress(Exception):
            client.cancel([*running, shared_kit])
            client.run(_release, run, on_error="ignore")


def _take_all(queue: SimpleQueue[Any]) -> list[Any]:
    try:
        return [queue.get(timeout=0.5), *(queue.get() for _ in range(queue.qsize()))]
    except Empty:
        return []


@contextmanager
def _cluster_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"the cluster failed: {type(error).__name__}: {error}. The episodes stored so far are "
            "safe; check that it is up and has this causal-env, then resume with the same --out"
        ) from error


class _Pool:
    """One run's workers inside a Dask worker, kept between batches to spare their start-up."""

    def __init__(self) -> None:
        self.busy: set[Worker] = set()
        self.idle: dict[Worker, Timer] = {}


_pools: dict[str, _Pool] = {}
_pools_lock = Lock()


def _play_batch(run: str, inputs: bytes, jobs: list[Job]) -> tuple[list[Record], float]:
    with _pools_lock:
        pool = _pools.setdefault(run, _Pool())
        if pool.idle:
            worker, timer = pool.idle.popitem()
            timer.cancel()
        else:
            worker = Worker(pickle.loads(inputs))
        pool.busy.add(worker)
    began = time.perf_counter()
    try:
        return list(worker.play(jobs)), time.perf_counter() - began
    finally:
        with _pools_lock:
            pool.busy.remove(worker)
            # A client that is killed cannot release its workers, so idle ones expire.
            timer = pool.idle[worker] = Timer(_IDLE_SECONDS, _expire, [run, worker])
            timer.daemon = True
            timer.start()


def _expire(run: str, worker: Worker) -> None:
    with _pools_lock:
        pool = _pools.get(run)
        if not pool or not pool.idle.pop(worker, None):
            return
        if not (pool.idle or pool.busy):
            del _pools[run]
    worker.close()


def _release(run: str) -> None:
    with _pools_lock:
        pool = _pools.get(run, _Pool())
        busy, idle = list(pool.busy), list(pool.idle)
    for worker in busy:
        worker.cancel()
    for worker in idle:
        _expire(run, worker)
