"""``causal-env advise``: the next experiment for a real lab, from its own files."""

from __future__ import annotations

import gc
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from causal_env.cli import options
from causal_env.cli.options import option

if TYPE_CHECKING:
    from causal_env.formats.graph import MatrixDirection


_OBJECTS_PER_COLLECTION = 100_000
"""Advice makes many objects and few cycles. Python's usual 700 would cost a tenth of its time."""


def command(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="The observations: a column for each variable.")
    ],
    response: Annotated[str, option("Y", "The column that experiments measure.")],
    graph: Annotated[
        Path | None, option("FILE", "The edges, directed where known. By default all are weighed.")
    ] = None,
    costs: Annotated[
        Path | None, option("FILE", "A table of variable,cost. By default each costs 1.")
    ] = None,
    variables: Annotated[
        Path | None,
        option("FILE", "A table of variable and any of cost, kind, scale, values and missing."),
    ] = None,
    experiments: Annotated[
        Path | None,
        option("FILE", "The results so far: target,value,batch,Y with a row for each sample."),
    ] = None,
    budget: Annotated[
        float | None, option("B", "The most to spend in all, the results so far included.")
    ] = None,
    agent: Annotated[
        str | None,
        option(
            "A",
            "Who chooses: a name, or ./file.py:Class. By default bayes, or with --optimize "
            "knowledge-gradient.",
        ),
    ] = None,
    samples: Annotated[
        int | None, option("N", "Samples in the next experiment. By default as before, or 10.")
    ] = None,
    plan: Annotated[int, option("N", "Advise up to N experiments, to run together.")] = 1,
    matrix: options.Matrix = None,
    ideal: Annotated[
        bool,
        typer.Option("--ideal", help="Assume faultless data, full doses and no hidden causes."),
    ] = False,
    optimize: Annotated[
        str | None, option("max|min", "Say what to set, to make Y highest or lowest.")
    ] = None,
    ignore: Annotated[str, option("A,B", "Columns to leave out.")] = "",
    draw: Annotated[
        Path | None, option("FILE", "Draw the graph and the effects: .png, .svg or .pdf.")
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
