import json

import pytest
import typer
from typer.testing import CliRunner

from causal_env.cli.design import command
from causal_env.design.hedges.min_cost import METHODS
from causal_env.errors import InputError

GRAPH = (
    "dag { a [exposure] b [exposure] y [outcome] a -> y  b -> m -> y -> z  m <-> a <-> b <-> y }"
)
FILES = {
    "graph.txt": GRAPH,
    "costs.csv": "variable,cost\na,10\nb,8\nm,1\n",
    "dear.csv": "variable,cost\n*,forbidden\n",
    "short.csv": "variable,cost\na,1\nb,1\n",
    "fork.csv": ',u,"x, [red]",y\nu,0,1,1\n"x, [red]",0,0,1\ny,0,0,0\n',
}
FORK = ["fork.csv", "--treatment", "x, [red]", "--outcome", "Y", "--matrix"]


@pytest.fixture
def design(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    app = typer.Typer(rich_markup_mode=None)
    app.command()(command)

    def run(*arguments):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0
        return " ".join(result.stdout.split())

    return run


@pytest.mark.usefixtures("design")
def test_the_real_command_prints_json_or_one_error(cli):
    plan = json.loads(cli("design", "graph.txt", "--costs", "costs.csv", "--json").stdout)
    assert (plan["treatment"], plan["outcome"]) == (["a", "b"], ["y"])
    assert (plan["experiments"], plan["cost"], plan["optimal"]) == ([["m"]], 1, True)
    refused = cli("design", "graph.txt", "--costs", "dear.csv")
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (2, "", 1)
    assert "hedge" in refused.stderr


def test_it_explains_and_draws(design, tmp_path):
    text = design("graph.txt", "--costs", "costs.csv", "--draw", "design.svg")
    assert "1. set m (cost 1)" in text
    assert "No cheaper design exists. Setting the whole treatment directly would cost 18." in text
    assert "District {y} has the hedge {a, b, y, m}" in text
    assert "do(m): cost 1" in (tmp_path / "design.svg").read_text()


def test_options_override_the_marks(design):
    plan = json.loads(design("graph.txt", "--treatment", "A, m", "--outcome", "z", "--json"))
    assert (plan["treatment"], plan["outcome"]) == (["a", "m"], ["z"])


def test_direction_and_latent_variables_change_the_answer(design):
    assert "no hidden confounder" in design(*FORK, "row-to-column")
    assert "it has no effect" in design(*FORK, "column-to-row")
    assert "Every design must set x, [red]" in design(*FORK, "row-to-column", "--latent", "u")


def test_a_design_that_is_not_proven_says_so(design):
    text = design("graph.txt", "--costs", "costs.csv", "--method", "directed-cut")
    assert "not proven the cheapest" in text
    assert "No cheaper" not in text


def test_the_help_names_every_method(design):
    text = design("--help").replace("- ", "-")
    assert all(method in text for method in METHODS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.txt"], "absent.txt: cannot read"),
        (["graph.txt", "--outcome", "q"], "--outcome: unknown variable 'q'"),
        (["graph.txt", "--outcome", "a"], "both a treatment and an outcome"),
        (["graph.txt", "--latent", "a"], "the treatment 'a' is latent"),
        (["graph.txt", "--costs", "short.csv"], "short.csv: no cost for 'm';"),
        (["graph.txt", "--method", "exakt"], "did you mean 'exact'"),
        (["graph.txt", "--time-limit", "-1"], "time limit"),
        (["graph.txt", "--draw", "graph.txt"], "must end in"),
        (["fork.csv", "--matrix", "row-to-column"], "add --treatment"),
        (["fork.csv", "--matrix", "rows"], "row-to-column"),
    ],
)
def test_bad_input(design, arguments, message):
    with pytest.raises(InputError, match=message):
        design(*arguments)
