"""``causal-env play``: narrate one episode, played now or replayed from a study's log."""

from __future__ import annotations

import getpass
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from causal_env.cli import options
from causal_env.cli.options import option
from causal_env.errors import InputError, LabError, unknown
from causal_env.wording import count, plain, plain_lines

if TYPE_CHECKING:
    from causal_env.agent import Result
    from causal_env.lab.episode_setup import Setup
    from causal_env.lab.rows import Log
    from causal_env.lab.scenario import Scenario
    from causal_env.tournament.entrants import AgentTable

_LAST_EPISODE = 2**62


def command(
    target: Annotated[
        str,
        typer.Argument(
            metavar="SCENARIO|DIR", help="A scenario's name or file, or a folder that run wrote."
        ),
    ],
    agent: Annotated[str, option("A", f"Who plays: {options.AGENT_FORMS}.")],
    episode: Annotated[int, option("K", "Which world, counting from 0.")] = 0,
    seed: Annotated[
        int | None, option("S", "The seed that the worlds are drawn from. By default 0, or DIR's.")
    ] = None,
    changes: options.Changes = None,
    scenario: Annotated[
        str | None, option("NAME", "Which scenario to replay, if DIR has several.")
    ] = None,
    variant: Annotated[
        str | None, option("POINT", "Which point of DIR's sweep to replay, such as lab.budget=2.")
    ] = None,
    live: Annotated[
        bool,
        typer.Option(
            "--live",
            help="Play the agent again in DIR's world, and compare with the stored episode.",
        ),
    ] = False,
    trust: Annotated[
        bool, typer.Option("--trust", help="Allow the Python world file that DIR holds to run.")
    ] = False,
    draw: Annotated[Path | None, option("FILE", "Also draw the steps, as PNG, SVG or PDF.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Tell the story of one episode, step by step.

    Given a scenario, the agent plays it now. Given a results folder, a stored episode is replayed.
    """
    from causal_env.catalog import listed_files
    from causal_env.cli import narration
    from causal_env.lab.episode_setup import set_up
    from causal_env.lab.scenario import load_scenario
    from causal_env.study.results import load_results
    from causal_env.tournament.replay import find_logged, one_thread
    from causal_env.tournament.storage.store import FILE_NAME

    if not 0 <= episode <= _LAST_EPISODE:
        raise InputError(f"--episode: give a number from 0 to {_LAST_EPISODE:,}, not {episode}")
    if draw:
        from causal_env.drawing.painting import check_destination

        check_destination(draw, overwrite)
    path = Path(target).expanduser()
    is_study = (path / FILE_NAME).exists() or (path.is_dir() and target not in listed_files())
    if not is_study:
        if scenario is not None or variant is not None:
            raise InputError(f"{target}: --scenario and --variant need a folder that run wrote")
        chosen, table = _changed(load_scenario(target), agent, options.changes(changes))
        with one_thread():
            setup = set_up(chosen, seed or 0, episode)
        _draw(setup, _play(setup, table), draw)
        return
    if changes:
        raise InputError(f"{target}: a replay keeps its study's settings; drop --set")
    logged = find_logged(load_results(target), agent, episode, scenario, variant, trust)
    row = logged.log.episode
    if seed not in (None, logged.setup.seed):
        raise InputError(f"{target}: this study has seed {logged.setup.seed}; drop --seed")
    if live:
        again = _play(logged.setup, logged.agent_table(_ask_for_secret), row["variant"])
        differs = f"The logged episode differs: status {row['status']}, score {row['score']:.3f}."
        same = _outcome(again) == _outcome(logged.log)
        print("\nThis is the same as the logged episode." if same else f"\n{differs}")
        _draw(logged.setup, again, draw)
        return
    print(narration.opening(logged.setup, row["agent"], row["variant"]))
    print(narration.story(logged.setup, logged.log, logged.results()))
    _draw(logged.setup, logged.log, draw)


def _changed(
    scenario: Scenario, agent: str, changes: dict[str, Any]
) -> tuple[Scenario, AgentTable]:
    from causal_env.settings import parse
    from causal_env.tournament.entrants import AgentTable, as_entrant
    from causal_env.tournament.sweeps import split_keys

    (keys, by_agent), table = split_keys(changes), parse(AgentTable, agent, "--agent")
    for name, own in by_agent.items():
        if name != (known := as_entrant(table).name):
            raise InputError(f"--set: {unknown('agent', name, [known])}")
        table = table.model_copy(update={"options": own})
    return scenario.changed(keys) if keys else scenario, table


def _draw(setup: Setup, log: Log, path: Path | None) -> None:
    if path is None:
        return
    from causal_env.drawing.painting import save_figure
    from causal_env.lab.sketching import sketch
    from causal_env.report.storyboard import draw_story

    if not log.steps:
        raise InputError(f"{plain(path)}: a failed episode has no steps to draw")
    save_figure(draw_story(sketch(setup), log.steps), path, dpi=150)
    print(f"\nDrew the steps in {plain(path)}")


def _ask_for_secret(option: str) -> str:
    question = f"The results do not keep the secret option {option}. Enter it: "
    answer = getpass.getpass(question) if sys.stdin.isatty() else sys.stdin.readline().strip("\r\n")
    if not answer:
        raise InputError(
            f"the results do not keep the secret option {option}; type it when asked or give it "
            "on standard input, or replay without --live"
        )
    return answer


def _play(setup: Setup, table: AgentTable, variant: str = "") -> Log:
    from causal_env.cli import narration
    from causal_env.tournament.entrants import as_entrant
    from causal_env.tournament.execution.worker_program import described
    from causal_env.tournament.replay import play_here

    entrant = as_entrant(table)
    setup.scenario.check_suits(entrant.sample(), entrant.name)
    print(narration.opening(setup, entrant.name, variant), flush=True)
    seen: list[Result] = []
    try:
        log, agent = play_here(setup, entrant, seen.append)
    except LabError as error:
        raise InputError(entrant.secrets.hidden(str(error))) from None
    except (Exception, SystemExit) as error:
        print(f"The agent fails after {count(len(seen), 'experiment')}.\n", flush=True)
        if isinstance(error, InputError):
            raise InputError(entrant.secrets.hidden(f"agent {entrant.name!r}: {error}")) from None
        print(plain_lines(entrant.secrets.hidden(described(error))), file=sys.stderr)
        raise typer.Exit(1) from None
    log.episode.update(entrant.secrets.hidden_in(log.episode))
    print(narration.story(setup, log, seen))
    if estimates := narration.estimates(setup, agent):
        print(f"\n{estimates}")
    return log


def _outcome(log: Log) -> str:
    steps = [[step[key] for key in ("targets", "values", "recovered_edges")] for step in log.steps]
    return json.dumps([log.episode["status"], log.episode["score"], steps])
