"""Run a tournament: check it, play what its folder lacks, and store each episode as it ends."""

import logging
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from causal_env.agent import Agent
from causal_env.errors import InputError, whole_number
from causal_env.study.results import Results
from causal_env.tournament.execution.cluster import connected, play_on_cluster
from causal_env.tournament.execution.jobs import Backlog, Play, missing_from
from causal_env.tournament.execution.loading import Loader
from causal_env.tournament.execution.local import play_locally, usable_cores
from causal_env.tournament.execution.process import WorkerProcess
from causal_env.tournament.metrics import MetricFunction
from causal_env.tournament.plan import Scenarios, Tournament, plan_tournament
from causal_env.tournament.rechecking import recheck, with_stored_parts
from causal_env.tournament.storage.configuration import SERVED, family_of, resolved_config
from causal_env.tournament.storage.resuming import ConflictError, agents_to_replace, joined, removal
from causal_env.tournament.storage.store import FILE_NAME, Store, fresh_folder, writing
from causal_env.wording import count, plain


class Progress(NamedTuple):
    """How many of a tournament's episodes are in its folder."""

    folder: Path
    stored: int
    total: int


def run_tournament(
    scenarios: Scenarios = "quickstart",
    agents: Sequence[str | type[Agent] | Mapping[str, Any]] | None = None,
    *,
    episodes: int | None = None,
    seed: int | None = None,
    sweep: Mapping[str, Any] | None = None,
    changes: Mapping[str, Any] | None = None,
    metrics: Sequence[str | MetricFunction] | None = None,
    timeout: float | None = None,
    out: str | Path | None = None,
    replace: str | Sequence[str] | None = None,
    retry_failed: bool = False,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Callable[[Progress], None] | None = None,
) -> Results:
    """Play every agent in the same worlds, and return the results.

    Parameters
    ----------
    scenarios
        Scenarios, each a name, a TOML file or a `Scenario`. Or one tournament's name or file, whose
        settings the other arguments replace.
    agents
        Specs, classes, or tables such as ``{"use": Mine, "name": "mine", "options": {...}}``.
        By default, built-in agents that suit the scenarios.
    episodes, seed, timeout
        The worlds of each variant (100), the seed (0), and the seconds for one episode (60).
        Where a model was served in `out`, the first two are by default that study's.
    sweep
        Values for dotted scenario keys, such as ``{"lab.budget": [1, 2]}``, and for
        agents' options, such as ``{"agents.bayes.confidence": [0.9, 0.99]}``.
    changes
        One value for each of some such keys, as ``--set`` gives them.
    metrics
        Your own measures: functions, or specs such as ``"./mine.py:distance"``. Each takes a
        `causal_env.tournament.FinishedEpisode`, and returns a number for a column of its name.
    out
        The results folder, by default a fresh one under ``results/``. An existing study is resumed
        or extended.
    replace, retry_failed
        Play again the episodes in `out` of the agents with these names, or those that failed.
    workers
        How many processes play; by default one for each core.
    scheduler
        A Dask scheduler's address, or a Dask cluster or client, to play on instead.
    progress
        Called before the first episode, and whenever more are stored.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     results = run_tournament(["line"], ["aci", "random"], episodes=3, out=folder)
    ...     results.episodes.groupby("agent").size().to_dict()
    {'aci': 3, 'random': 3}
    """
    if workers is not None:
        whole_number("workers", workers, 1)
    if workers and scheduler:
        raise InputError("give workers or a scheduler, not both: a cluster has its own workers")
    if out is None and (replace or retry_failed):
        flag = "--replace" if replace else "--retry-failed"
        raise InputError(f"{flag} plays a study's episodes again; give its folder with --out")
    if out is not None:
        seed, episodes = served_worlds(Path(out).expanduser(), seed, episodes)
    with ExitStack() as stack:
        process = stack.enter_context(WorkerProcess())
        tournament = plan_tournament(
            process,
            scenarios,
            changes,
            agents=agents,
            episodes=episodes,
            seed=seed,
            sweep=sweep,
            metrics=metrics,
            timeout=timeout,
        )
        replaced = agents_to_replace(tournament, replace or ())
        play: Play = partial(play_locally, process, workers or usable_cores())
        if scheduler:
            play = partial(play_on_cluster, stack.enter_context(connected(scheduler)))
        folder = fresh_folder(tournament.name) if out is None else Path(out).expanduser()
        store = stack.enter_context(writing(folder))
        configure(store, tournament, process, play, replaced, retry_failed)
        missing = missing_from(store, tournament)
        total = len(tournament.lineups()) * tournament.episodes
        stored = total - int(missing.sum())
        report = progress or (lambda progress: None)
        report(Progress(folder, stored, total))
        for records in stack.enter_context(closing(play(tournament, Backlog(missing)))):
            store.add(records)
            stored += len(records)
            report(Progress(folder, stored, total))
    results = Results(folder)
    for metric, errors in results.metric_errors().items():
        logging.getLogger(__name__).warning(
            "The metric %s failed in %s, whose rows are kept without it. The first error: %s",
            metric,
            count(len(errors), "episode"),
            plain(errors[0]),
        )
    return results


def served_worlds(
    folder: Path, seed: int | None, episodes: int | None
) -> tuple[int | None, int | None]:
    """Fill in the secret seed and the number of episodes, if a model has played in this folder."""
    config = Results(folder).config if (folder / FILE_NAME).is_file() else {}
    if all(entry["fingerprint"] != SERVED for entry in config.get("agents", {}).values()):
        return seed, episodes
    return (
        config["seed"] if seed is None else seed,
        config["episodes"] if episodes is None else episodes,
    )


def configure(
    store: Store,
    tournament: Tournament,
    process: WorkerProcess,
    play: Play,
    replaced: Collection[str] = (),
    retry_failed: bool = False,
) -> None:
    """Record a new study, or check that the tournament may join the stored one and record both."""
    stored, new = store.config(), resolved_config(tournament)
    if not stored:
        store.configure(new, tournament.files())
        return
    try:
        if stored.get("toolkit") != new["toolkit"]:  # any change may alter some episode
            raise ConflictError("another version of causal-env played it; use that version")
        before, dropped = removal(set(replaced), retry_failed, tournament, store)
        whole = with_stored_parts(tournament, before, store, Loader(process, tournament.timeout))
        config = joined(before, resolved_config(whole))
        recheck(whole, before, store, play)
    except ConflictError as conflict:
        entries = stored["agents"] | new["agents"]
        problem = str(conflict)
        # No run can play for a served model, and `serve` has no such option.
        involved = (entries[name]["fingerprint"] for name in [*conflict.agents, *new["agents"]])
        if conflict.agents and SERVED not in involved:
            names = {*replaced, *(family_of(name, entries[name]) for name in conflict.agents)}
            listed = shlex.quote(",".join(sorted(names)))
            problem += f", play the episodes again with --replace {listed}"
        raise InputError(f"{store.folder}: {problem}, or start afresh with another --out") from None
    store.configure(config, tournament.files(), dropped)
