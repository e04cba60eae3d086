"""A worker plays jobs in a process, and turns an agent's hang or crash into that episode's row."""

import time
from collections import deque
from collections.abc import Iterable, Iterator

from causal_env.errors import InputError
from causal_env.tournament.execution.jobs import Job
from causal_env.tournament.execution.loading import loading_limit
from causal_env.tournament.execution.process import ProcessEndedError, WorkerProcess
from causal_env.tournament.execution.worker_program import Turn, load, play_jobs, with_metric_error
from causal_env.tournament.plan import Tournament
from causal_env.tournament.storage.records import Record


class Worker:
    """Plays one tournament's jobs in a process."""

    def __init__(self, tournament: Tournament, process: WorkerProcess) -> None:
        self._tournament, self._process = tournament, process
        self._is_loaded = False

    def play(self, jobs: Iterable[Job]) -> Iterator[Record]:
        """Yield a record for each entrant of each job, unless the process is cancelled."""
        waiting = deque(jobs)
        tried_again = None
        while waiting and not self._process.cancelled:
            turn, began = None, time.perf_counter()
            try:
                if not self._is_loaded:
                    seconds = loading_limit(self._tournament.timeout)
                    [self._is_loaded] = self._process.run(load, self._tournament, seconds)
                for message in self._process.run(play_jobs, list(waiting)):
                    if isinstance(message, Turn):
                        turn, began = message, time.perf_counter()
                    else:
                        turn = None
                        _cross_off_first(waiting)
                        yield message
            except ProcessEndedError as ended:
                self._is_loaded = False
                if self._process.cancelled or not waiting:
                    return
                crashed_early = not turn and not ended.overdue
                if waiting[0] != tried_again and (ended.blameless or crashed_early):
                    tried_again = waiting[0]  # it fails only if this happens to it again
                elif turn:
                    _cross_off_first(waiting)
                    yield self._cut_short(turn, ended, time.perf_counter() - began)
                else:
                    raise InputError(str(ended)) from None  # as a plain error, it can be pickled

    def _cut_short(self, turn: Turn, ended: ProcessEndedError, seconds: float) -> Record:
        late = f"took more than its timeout of {self._tournament.timeout:g} s"
        if turn.metric:
            problem = f"it {late}" if ended.overdue else f"its process {ended.how}"
            return with_metric_error(turn.so_far, turn.metric, problem)
        heading = ["Traceback (most recent call last):"] if ended.stack else []
        cause = f"The episode {late}." if ended.overdue else f"The agent's process {ended.how}."
        return turn.so_far.changed(
            status="timeout" if ended.overdue else "error",
            traceback="\n".join([*heading, *(f"  {line}" for line in ended.stack), cause]),
            seconds=seconds,
        )


def _cross_off_first(waiting: deque[Job]) -> None:
    """Cross off the episode whose turn it was."""
    job = waiting.popleft()
    if rest := job.entrants[1:]:
        waiting.appendleft(job._replace(entrants=rest))
