"""Play on Dask distributed.

A Dask task is a batch of jobs, which it hands to an ordinary `Worker`. So agents run in the same
kind of process as on a laptop, give the same rows, and can neither hang nor crash Dask's workers.
Only the client writes to the store: the cluster needs no shared disk.
"""

import pickle
import time
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from causal_env.errors import InputError, import_extra
from causal_env.tournament.execution.jobs import Backlog, Batches, Job, next_batch_size
from causal_env.tournament.execution.process import WorkerProcess
from causal_env.tournament.execution.worker import Worker
from causal_env.tournament.plan import Tournament
from causal_env.tournament.storage.records import Record

_BATCH_SECONDS = 1.0
_CONNECT_SECONDS = 10
# A batch that is lost this often, with four workers each time, does bring its machines down.
_MOST_LOSSES = 25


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
    with closing(client):
        yield client


def play_on_cluster(client: Any, tournament: Tournament, backlog: Backlog) -> Batches:
    """Keep two batches for each thread that the cluster has, as its workers come and go."""
    dask = import_extra("distributed", "dask")
    running: dict[Any, tuple[list[Job], int]] = {}  # with how often Dask has given each one up
    ending, pool, size = dask.as_completed(loop=client.loop), None, 1

    def submit(jobs: list[Job], losses: int = 0) -> None:
        nonlocal pool
        if pool is None or pool.status == "error":
            # Unlike scattered data, a task's result is made again if its holders are lost.
            pool = client.submit(_Pool, pickle.dumps(tournament), pure=False)
        task = client.submit(_play_batch, pool, jobs, pure=False)
        running[task] = jobs, losses
        ending.add(task)

    try:
        while backlog or running:
            threads = max(1, sum(client.nthreads().values()))
            while len(running) < 2 * threads and (jobs := backlog.deal(size, threads)):
                submit(jobs)
            played = []
            for task in ending.next_batch():
                jobs, losses = running.pop(task)
                # Dask blames a task that four workers held as they left. Ours play in other
                # processes, so the cause is far likelier a time limit, and it is sent again.
                is_lost = task.status == "error" and isinstance(task.exception(), dask.KilledWorker)
                if is_lost and losses < _MOST_LOSSES:
                    submit(jobs, losses + 1)
                else:
                    played.append(task)
            if batches := client.gather(played):
                _, size = batches[-1]
                yield [record for records, _ in batches for record in records]
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"the cluster failed: {type(error).__name__}: {error}. The episodes stored so far are "
            "safe; check that it is up and has this causal-env, then resume with the same --out"
        ) from error
    finally:
        with suppress(Exception):  # if the cluster is gone, its processes have ended with it
            client.cancel([*running, pool])


class _Pool:
    """One run's workers inside a Dask worker, kept between batches to spare their start-up.

    It is a task's result, so Dask drops it when the run ends, even if its client was killed.
    """

    def __init__(self, plan: bytes) -> None:
        self.plan = plan
        self.idle: list[Worker] = []
        self.processes = ExitStack()
        weakref.finalize(self, self.processes.close)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Pool, (self.plan,)  # on another machine, it starts empty


def _play_batch(pool: _Pool, jobs: list[Job]) -> tuple[list[Record], int]:
    """Return the records, and the size that suits the next batch."""
    try:
        worker = pool.idle.pop()
    except IndexError:
        worker = Worker(pickle.loads(pool.plan), pool.processes.enter_context(WorkerProcess()))
    began = time.perf_counter()
    try:
        records = list(worker.play(jobs))
        return records, next_batch_size(len(jobs), time.perf_counter() - began, _BATCH_SECONDS)
    finally:
        pool.idle.append(worker)
