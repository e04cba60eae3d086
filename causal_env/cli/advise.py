"""``causal-env advise``: the next experiment for a real lab, from its own files."""

from __future__ import annotations

import gc
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from causal_env.cli import options

if TYPE_CHECKING:
    from causal_env.formats.graph import MatrixDirection


_OBJECTS_PER_COLLECTION = 100_000
"""Advice makes many objects and few cycles. Python's usual 700 would cost a tenth of its time."""


def _file_option(text: str) -> object:
    return typer.Option(metavar="FILE", help=text)


def command(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="The observations: a column for each variable.")
    ],
    response: Annotated[
        str, typer.Option(metavar="Y", help="The column that experiments measure.")
    ],
    graph: Annotated[
        Path | None, _file_option("The edges, directed where known. By default all are weighed.")
    ] = None,
    costs: Annotated[
        Path | None, _file_option("A table of variable,cost. By default each costs 1.")
    ] = None,
    variables: Annotated[
        Path | None,
        _file_option("A table of variable and any of cost, kind, scale, values and missing."),
    ] = None,
    experiments: Annotated[
        Path | None,
        _file_option("The results so far: target,value,batch,Y with a row for each sample."),
    ] = None,
    budget: Annotated[
        float | None,
        typer.Option(metavar="B", help="The most to spend in all, the results so far included."),
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="A",
            help="Who chooses: a name, or ./file.py:Class. By default bayes, or with --optimize "
            "knowledge-gradient.",
        ),
    ] = None,
    samples: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Samples in the next experiment. By default as before, or 10."
        ),
    ] = None,
    plan: Annotated[
        int, typer.Option(metavar="N", help="Advise up to N experiments, to run together.")
    ] = 1,
    matrix: options.Matrix = None,
    ideal: Annotated[
        bool,
        typer.Option("--ideal", help="Assume faultless data, full doses and no hidden causes."),
    ] = False,
    optimize: Annotated[
        str | None,
        typer.Option(metavar="max|min", help="Say what to set, to make Y highest or lowest."),
    ] = None,
    ignore: Annotated[str, typer.Option(metavar="A,B", help="Columns to leave out.")] = "",
    draw: Annotated[
        Path | None, _file_option("Draw the graph and the effects: .png, .svg or .pdf.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Advise a real lab on its next experiment."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    from causal_env.advice.advisor import advise
    from causal_env.cli.advice_text import explain

    if draw:
        from causal_env.drawing.painting import check_destination

        check_destination(draw, overwrite)
    advice = advise(
        data,
        response,
        graph,
        costs,
        experiments,
        budget,
        agent,
        samples=samples,
        matrix=cast("MatrixDirection | None", matrix),
        ideal=ideal,
        optimize=optimize,
        ignore=ignore,
        variables=variables,
        plan=plan,
    )
    typer.echo(json.dumps(advice.to_dict(), allow_nan=False) if as_json else explain(advice))
    if draw:
        advice.draw(draw, overwrite=overwrite)
