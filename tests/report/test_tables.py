import io
import re
from html import unescape

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from causal_env.report.boards import boards
from causal_env.report.markup import to_latex, to_markdown
from causal_env.report.terminal import print_leaderboard

NAMES = ["<script>", "=1+1", r"_[red]$\x$|\x1b[2J", "optsingle-full"]


def printed(episodes, width=80):
    console = Console(file=io.StringIO(), width=width)
    print_leaderboard(boards(episodes), console)
    return console.file.getvalue()


def test_the_terminal_shows_names_as_text_and_the_leaderboards_figures(hostile):
    text = printed(hostile.episodes)
    assert "\x1b" not in text
    assert all(text.count(name) == 3 for name in NAMES)
    for row in hostile.leaderboard().to_dict("records"):
        assert re.search(rf" {row['score']:.3f} .* {row['failed']}\n", text)
    assert re.search(r"\nref +optsingle-full", text)


def test_a_wide_terminal_gets_every_measure_and_a_narrow_one_whole_numbers(hostile):
    assert "interventions" in printed(hostile.episodes, 140)
    long_names = hostile.episodes.assign(agent=hostile.episodes["agent"] + "x" * 90)
    for text in (printed(hostile.episodes, 50), printed(long_names)):
        assert "…" not in text
        assert f"{hostile.leaderboard()['score'][0]:.3f}" in text


def test_the_terminal_explains_just_the_columns_that_fit(hostile):
    wide, narrow = printed(hostile.episodes, 140), printed(hostile.episodes, 50)
    assert "\n/floor " in wide and "/floor" not in narrow
    assert "\nrecovered " in narrow
    assert " \n" not in narrow[narrow.index("\nscore ") :]


def test_cost_outlasts_cumulative_regret_in_a_narrow_terminal(hostile):
    episodes = hostile.episodes.assign(goal="optimize", regret=0.5, cumulative_regret=1e5)
    wide, narrow = (printed(episodes, width).splitlines()[1] for width in (140, 80))
    assert "cumulative regret" in wide and "cumulative regret" not in narrow
    assert {"regret", "cost"} <= set(narrow.split())


def test_an_unfinished_study_says_what_it_left_out(hostile):
    assert "leaves out 3 episodes" in " ".join(printed(hostile.episodes[:-1]).split())


def test_markdown_renders_names_as_text(hostile):
    page = MarkdownIt().enable("table").render(to_markdown(hostile.episodes))
    tags = set(re.findall(r"<(\w+)", page))
    assert tags == {"h2", "p", "table", "thead", "tbody", "tr", "th", "td"}
    cells = [unescape(cell) for cell in re.findall(r"<td[^>]*>(.*?)</td>", page)]
    assert all(cells.count(name) == 3 for name in NAMES)


@pytest.mark.parametrize(
    ("name", "escaped"),
    [
        ("<script>", r"\textless{}script\textgreater{}"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("a_b & 5% #$", r"a\_b \& 5\% \#\$"),
        ("^^5c~--", r"\textasciicircum{}\textasciicircum{}5c\textasciitilde{}-{}-"),
    ],
)
def test_latex_escapes_names(hostile, name, escaped):
    episodes = hostile.episodes[hostile.episodes["variant"] == "lab.budget=1"]
    tex = to_latex(episodes.assign(agent=episodes["agent"].replace("<script>", name)))
    assert f" & {escaped} & " in tex
    lines = tex.splitlines()[1:]
    assert len({line.count(" & ") for line in lines if line.endswith(r"\\")}) == 1
    assert not re.search(r"(?<!\\)[%#_]", "\n".join(lines))


def test_a_notebook_shows_tables_in_which_names_stay_text(hostile):
    page = hostile._repr_html_()
    assert page.count("<table>") == 3
    assert "<td>&lt;script&gt;</td>" in page
    assert "<script>" not in page
    assert "\x1b" not in page


def test_a_note_names_only_the_agents_whose_mean_leaves_episodes_out(hostile):
    episodes = hostile.episodes.assign(own=1.0)
    episodes.loc[episodes["agent"] == "optsingle-full", "own"] = None
    assert "own leaves out" not in to_markdown(episodes)
    episodes.loc[episodes.index[episodes["agent"] == "optsingle-full"][0], "own"] = 1.0
    assert "own leaves out episodes that have none" in to_markdown(episodes)
