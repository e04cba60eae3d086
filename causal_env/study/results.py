"""A study's results as users hold them: the stored tables, and what can be made of them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from causal_env.tournament.storage.results import StoredResults
from causal_env.tournament.storage.store import FILE_NAME

if TYPE_CHECKING:
    import pandas as pd


class Results(StoredResults):
    """The results in a folder, with the tables `episodes` and `steps`, and the `config`."""

    def __repr__(self) -> str:
        return f"load_results({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        from causal_env.report.markup import to_html

        return to_html(self)

    def leaderboard(self, **options: Any) -> pd.DataFrame:
        """Rank the agents; see `causal_env.tournament.leaderboard` for the options."""
        from causal_env.tournament.statistics.standings import leaderboard

        return leaderboard(self.episodes, **options)

    def report(self, *, complete: bool = False) -> Path:
        """Write ``report.html`` into the folder, and return its path.

        With `complete`, also write every figure and table as a file, as ``causal-env report`` does.
        """
        from causal_env.report.boards import boards
        from causal_env.report.page import write_report

        return write_report(self, boards(self), complete=complete)


def load_results(folder: str | Path) -> Results:
    """Open the results that `run_tournament` or ``causal-env run`` wrote to a folder."""
    path = Path(folder).expanduser()
    return Results(path.parent if path.name == FILE_NAME and path.is_file() else path)
