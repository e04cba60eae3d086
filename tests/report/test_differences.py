import pytest
from rich.console import Console

from causal_env import run_tournament
from causal_env.report.differences import print_against
from causal_env.tournament import pairwise


@pytest.fixture(scope="module")
def four_worlds(tmp_path_factory):
    """Too few worlds for any test to reject, though one agent leads in all."""
    return run_tournament(
        ["complete"],
        ["min-cost", "prior"],
        episodes=4,
        sweep={"lab.evidence": ["exact"]},
        workers=1,
        out=tmp_path_factory.mktemp("four"),
    )


def test_an_interval_that_leaves_out_zero_without_a_star_is_explained(four_worlds, capsys):
    (pair,) = pairwise(four_worlds.episodes, baseline="prior").itertuples()
    assert pair.difference_low > 0
    assert not pair.apart
    print_against(four_worlds, "prior", Console())
    assert "Go by the *" in " ".join(capsys.readouterr().out.split())
