import runpy
from pathlib import Path

from causal_env.study import run

EXAMPLE = Path(__file__).parents[1] / "examples" / "lookahead_study.py"


def test_the_lookahead_study_runs_small(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "usable_cores", lambda: 1)
    small = {"world.variables": 5, "lab.max_steps": 1, "agents.Lookahead.imagined": 1}
    results = runpy.run_path(str(EXAMPLE))["study"](tmp_path, 1, [1, 2], small)
    rows = results.episodes
    assert set(rows["status"]) == {"ok"}
    assert rows["misjudged_causes"].between(0, 4).sum() == 4
    assert rows.query("agent == 'Lookahead(width=2)'")["interventions"].any()
    assert "Lookahead(width=2) &" in (tmp_path / "table.tex").read_text()
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
