"""``causal-env design``: the cheapest experiments that identify an effect, from a graph file."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from causal_env.cli import options
from causal_env.cli.options import option
from causal_env.errors import InputError, unknown
from causal_env.files import UserFile
from causal_env.formats.names import matcher
from causal_env.wording import some

if TYPE_CHECKING:
    from causal_env.drawing.picture import Picture
    from causal_env.formats.graph import GraphFile, MatrixDirection
    from causal_env.graphs.diagram import Diagram


def command(
    graph: Annotated[
        Path,
        typer.Argument(
            metavar="GRAPH",
            help="The diagram: dagitty text, DOT, GML, GraphML, Tetrad text, edge list or matrix.",
        ),
    ],
    treatment: Annotated[
        list[str] | None,
        option("A,B", "The variables whose effect is wanted. By default the file's exposures."),
    ] = None,
    outcome: Annotated[
        list[str] | None,
        option("A,B", "The variables that they act on. By default the file's outcomes."),
    ] = None,
    costs: Annotated[
        Path | None, option("FILE", "A table of variable,cost. By default each costs 1.")
    ] = None,
    latent: Annotated[
        list[str] | None, option("A,B", "Unmeasured variables, besides those that the file marks.")
    ] = None,
    matrix: options.Matrix = None,
    method: Annotated[
        str,
        option(
            "M",
            "How to search: exact, hitting-set, approximate, bidirected-cut, directed-cut, "
            "greedy, tree or dominant-costs.",
        ),
    ] = "exact",
    time_limit: Annotated[
        float, option("SECONDS", "When to stop, and give the best design so far.")
    ] = 60,
    draw: Annotated[
        Path | None, option("FILE", "Draw the diagram and the design: .png, .svg or .pdf.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Find the cheapest experiments that identify an effect.

    GRAPH is a causal diagram, which may have hidden common causes. An effect is identified once
    the observations and the experiments together determine it.
    """
    from causal_env.cli.design_text import describe_design, explain
    from causal_env.design.hedges.min_cost import min_cost_design
    from causal_env.formats.graph import read_graph

    source = read_graph(UserFile.read(graph), cast("MatrixDirection | None", matrix))
    hidden = {*source.latent, *_resolve(source, "latent", latent or [])}
    source = replace(source, latent=tuple(name for name in source.nodes if name in hidden))
    diagram = source.diagram()
    treated = _query_side(source, "treatment", treatment or source.exposure)
    measured = _query_side(source, "outcome", outcome or source.outcome)
    prices = None if costs is None else _read_prices(costs, source, diagram, measured)
    if draw:
        from causal_env.drawing import painting

        painting.check_destination(draw, overwrite)
        picture = _picture(diagram, treated, measured)

    plan = min_cost_design(diagram, treated, measured, prices, method=method, time_limit=time_limit)
    if as_json:
        query = {"treatment": treated, "outcome": measured, "latent": source.latent}
        typer.echo(json.dumps(query | asdict(plan)))
    else:
        typer.echo(explain(plan, diagram, treated, measured, prices, source.latent))
    if draw:
        marked = {name for experiment in plan.experiments for name in experiment}
        picture = replace(picture, marked=marked, title=describe_design(plan))
        painting.save(picture, draw, overwrite=overwrite)


def _resolve(source: GraphFile, option: str, values: Sequence[str]) -> tuple[str, ...]:
    """Find the variables that an option lists. A name with a comma must be a value by itself."""
    match, found = matcher(source.nodes), {}
    for value in values:
        parts = [value] if match(value) else [part.strip() for part in value.split(",")]
        for typed in filter(None, parts):
            name = match(typed)
            if name is None:
                fault = unknown("variable", typed, source.nodes)
                raise InputError(f"{source.name}, --{option}: {fault}")
            found[name] = typed
    return tuple(found)


def _query_side(source: GraphFile, option: str, values: Sequence[str]) -> tuple[str, ...]:
    names = _resolve(source, option, values)
    if not names:
        choices = some([name for name in source.nodes if name not in source.latent], 30)
        raise InputError(
            f"{source.name}: no {option} is given; add --{option} with any of {choices}"
        )
    for name in names:
        if name in source.latent:
            raise InputError(
                f"{source.name}: the {option} {name!r} is latent; choose a measured variable"
            )
    return names


def _read_prices(
    path: Path, source: GraphFile, diagram: Diagram, outcome: Sequence[str]
) -> dict[str, float]:
    """Read the costs. Only causes of the outcome can be of use, so only they need one."""
    from causal_env.formats.costs import read_costs

    causes = diagram.ancestors(parent for name in outcome for parent in diagram.parents(name))
    optional = set(source.nodes).difference(causes)
    prices = read_costs(UserFile.read(path), source.nodes, optional)
    return {name: prices[name] for name in diagram.nodes}


def _picture(diagram: Diagram, treatment: Sequence[str], outcome: Sequence[str]) -> Picture:
    from causal_env.drawing.picture import Picture, StyledEdge

    edges: list[StyledEdge] = [(a, b, "given") for a, b in diagram.directed]
    edges += [(a, b, "confounded") for a, b in diagram.bidirected]
    return Picture(diagram.nodes, edges, response=outcome, treatment=treatment, layered=True)
