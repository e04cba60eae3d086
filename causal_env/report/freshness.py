"""Whether a folder's page shows its study as it is, so that a finished run need not redraw it."""

import hashlib
from pathlib import Path

from causal_env.report.folder import ReportFolder
from causal_env.tournament.storage.results import StoredResults
from causal_env.wording import nearby

PAGE = "report.html"


def stamp(results: StoredResults) -> str:
    """Sum up what a page depends on. Its replay commands name the folder."""
    return hashlib.sha256(ascii([results.state(), nearby(results.folder)]).encode()).hexdigest()


def current_page(results: StoredResults) -> Path | None:
    """Return the page, if it was drawn from these very results and nobody has edited it."""
    path = ReportFolder(results.folder).place(PAGE)
    return path if path.exists() and stamp(results).encode() in path.read_bytes() else None
