import re

import pandas as pd
import pytest

from causal_env import load_results
from causal_env.report.markup import to_latex, to_markdown
from causal_env.tournament import leaderboard, pairwise
from tests.report.test_tables import printed


def study(hostile, failures, status="error"):
    """Twenty worlds in which failing scores more than playing, as it does on asia."""
    row = hostile.episodes[hostile.episodes["agent"] == "=1+1"].iloc[[0] * 20]
    row = row.assign(episode=range(20, 40), traceback="ValueError: no")
    return pd.concat(
        [
            row.assign(
                agent="crasher", score=-0.25, status=([status] * failures + ["ok"] * 20)[:20]
            ),
            row.assign(agent="good", score=-0.3, status="ok"),
            row.assign(agent="poor", score=-0.4, status="ok"),
            row.assign(agent="seer", score=1.0, status="ok", reference=True),
        ],
        ignore_index=True,
    )


@pytest.mark.parametrize("overall", [False, True])
@pytest.mark.parametrize(("failures", "status"), [(20, "error"), (3, "timeout")])
def test_an_agent_that_fails_over_a_tenth_goes_last_unranked(hostile, failures, status, overall):
    episodes = study(hostile, failures, status)
    table = leaderboard(episodes, overall=overall)
    assert table["agent"].tolist() == ["good", "poor", "seer", "crasher"]
    for column in ("rank", "rank_best", "rank_worst"):
        assert table[column].fillna(0).tolist() == [1, 2, 0, 0]
    pairs = pairwise(episodes, overall=overall)
    assert pairs[["agent", "other"]].to_numpy().tolist() == [["good", "poor"]]


def test_exactly_a_tenth_keeps_its_rank(hostile):
    first = leaderboard(study(hostile, 2)).iloc[0]
    assert (first["agent"], first["rank"]) == ("crasher", 1)


def test_every_table_lists_it_last_and_says_why(hostile, tmp_path):
    (tmp_path / "results.sqlite").write_bytes((hostile.folder / "results.sqlite").read_bytes())
    results = load_results(tmp_path)
    episodes = results.episodes = results.outcomes = study(hostile, 20)
    page = re.sub("<[^>]*>", " ", results.report().read_text("utf-8").partition("<main>")[2])
    for text in (printed(episodes), to_markdown(episodes), to_latex(episodes), page):
        assert re.search(r"(?s)\b1\W+good.*\b2\W+poor.*ref\W+seer.*[-–][\s|&]+crasher", text)
        assert "fails over a tenth" in " ".join(text.split())
