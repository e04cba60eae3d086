"""``causal-env export``: a study's rows, for a spreadsheet or another language."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from causal_env.cli import options
from causal_env.cli.options import option


def command(
    folder: options.Folder,
    to: Annotated[Path, option("FILE", "The file to write. Its name ends in .csv or .jsonl.")],
    table: Annotated[
        Literal["episodes", "steps"], typer.Option(case_sensitive=False, help="What each row is.")
    ] = "episodes",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace FILE if it exists.")
    ] = False,
) -> None:
    """Write a study's episodes or steps as CSV or JSON Lines."""
    from causal_env.report.export import export_table
    from causal_env.study.results import load_results
    from causal_env.tournament.storage.earlier_formats import secrets_in
    from causal_env.wording import count

    results = load_results(folder)
    rows = getattr(results, table)
    for column in {"traceback", "notes"}.intersection(rows):
        rows[column] = rows[column].map(secrets_in(results.config, column).hidden, "ignore")
    export_table(rows, to, overwrite=overwrite)
    print(f"Wrote {count(len(rows), 'row')} to {to}")
