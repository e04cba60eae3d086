"""What becomes of each kind of column, before any advice."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from causal_env import InputError
from causal_env.advice.column_checks import is_no_line, wild_rows
from causal_env.advice.table_reading import read_observations
from causal_env.formats.frames import frame_table
from causal_env.formats.graph import read_graph

ROWS = 120
DAYS = pd.date_range("2025-03-01", periods=ROWS)


@pytest.fixture
def lab():
    dose, noise = np.random.default_rng(0).normal(size=(2, ROWS))
    return pd.DataFrame({"dose": 10 + dose, "y": 2 * dose + noise}).round(3)


def cycled(*cells):
    return np.resize(np.array(cells, object), ROWS)


def told(observations):
    return "\n".join(observations.warnings())


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["KO", "WT", "WT", "wt ", "KO", "ko"], ("WT", "KO")),
        (["yes", "no", "Y", "no", "yes", "N"], ("no", "yes")),
        (["+", "-"], ("-", "+")),
        ([True, False], ("False", "True")),
        (["male", "female"], ("female", "male")),
    ],
)
def test_two_states_keep_their_labels_with_the_baseline_first(cells, labels, lab):
    read = read_observations(lab.assign(state=cycled(*cells)), "y")
    x = read.names.index("state")
    assert tuple(read.shown(x, end) for end in read.ranges()[x]) == labels
    assert x in read.targets and not read.warnings()


def test_labels_are_read_in_another_table(lab):
    read = read_observations(lab.assign(line=cycled("WT", "KO"), y=cycled("no", "no", "yes")), "y")
    done = frame_table(pd.DataFrame({"value": ["ko", "Wt", "?!"], "y": ["Y", "no", 1]}), "done")
    assert read.read("y", done, "y").tolist() == [1, 0, 1]
    assert read.read("line", done, "value", {"?!": 7}).tolist() == [1, 0, 7]
    with pytest.raises(InputError, match=r"row 2, column 'value'.*never '\?!'.*WT, KO"):
        read.read("line", done, "value")


@pytest.mark.parametrize("codes", [("north", "south", "west"), (1, 2, 3)])
def test_a_category_is_adjusted_for_as_its_indicators_would(codes, lab):
    level = np.random.default_rng(1).choice(3, ROWS, p=[0.2, 0.3, 0.5])
    lab = lab.add(np.array([0, 3, 1])[level], axis=0).assign(site=np.array(codes)[level])
    read = read_observations(lab, "y")
    assert read.variables == ("dose", "site", "site", "y") and read.targets == (0,)

    def slope(causes, y):
        return np.linalg.lstsq(np.column_stack([causes, np.ones(ROWS)]), y)[0][0]

    by_hand = slope(np.column_stack([lab.dose, level == 1, level == 2]), lab.y)
    assert slope(read.data[:, :3], read.data[:, 3]) == pytest.approx(by_hand)
    allowed, required = read.knowledge().matrices(4)
    assert not allowed[[0, 3], 1:3].any() and required[1:3, [0, 3]].all()
    chances = {(1, 2): 1, (1, 0): 1, (1, 3): 1, (2, 3): 1, (0, 3): 0.5}
    assert read.by_name(chances, [("y", "site")]) == {("site", "y"): 1, ("dose", "y"): 0.5}
    drawn, _ = read.knowledge(arrows=[("dose", "site")]).matrices(4)
    assert drawn[0, 1:3].all() and not drawn[1:3, 0].any()


def test_true_amounts_are_seldom_taken_for_codes():
    rng, alarms = np.random.default_rng(0), []
    for rows in [50, 300, 3000] * 40:
        cause, noise, unrelated = rng.normal(size=(3, rows))
        rating = (cause + noise).round().clip(-2, 2)
        outcome = rating + rng.normal(size=rows) * (1 + abs(rating))
        alarms.append(is_no_line(rating, np.column_stack([cause, outcome, unrelated])))
    assert np.mean(alarms) < 0.03


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("date", DAYS.strftime("%Y%m%d").astype(int), "date"),
        ("sown", cycled(20250312, 20250313), "category"),
        ("sown", DAYS, "date"),
        ("sown", DAYS.strftime("%d.%m.%Y"), "date"),
        ("sown", DAYS.strftime("%m/%d/%y"), "date"),
        ("sown", DAYS.strftime("%d-%b-%Y"), "date"),
        ("time", 1.7e9 + 61.5 * np.arange(ROWS), "date"),
        ("Plate No.", cycled(1, 2, 3, 4), "category"),
        ("SampleID", np.arange(ROWS) ** 2, None),
        ("tube", np.arange(ROWS)[::-1] + 500, None),
        ("tube", [f"T-{n}" for n in range(ROWS)], None),
        ("leaf number", cycled(*range(3, 20)), "amount"),
        ("time", cycled(*range(5, 90, 5)), "amount"),
    ],
)
def test_identifiers_and_dates_are_never_targets(name, cells, kind, lab):
    read = read_observations(lab.assign(**{name: cells}), "y")
    assert getattr(read.columns.get(name), "kind", None) == kind
    assert (name in read.header) == (kind == "amount") == (name not in told(read))
    if kind == "date":
        assert np.ptp(np.diff(read.columns[name].levels)) < 1e-6


def test_a_category_that_repeats_another_or_an_outcome_is_left_out(lab):
    grade = pd.qcut(lab.y, 3, labels=["C", "B", "A"])
    lab = lab.assign(plate=cycled(1, 2, 3, 4), room=cycled("x", "y", "z", "z"), grade=grade)
    read = read_observations(lab, "y")
    assert set(read.left_out) == {"room", "grade"}
    assert "bands of y: grade" in told(read) and "repeating plate: room" in told(read)
    with pytest.raises(InputError, match="'line' is fixed by 'plate'"):
        read_observations(lab.assign(line=cycled("WT", "KO")), "y")


def test_rows_with_gaps_are_counted(lab, tmp_path):
    lab = lab.assign(line=cycled("WT", "KO"))
    spoiled = lab.astype(object).assign(notes=["dropped", *[""] * (ROWS - 1)])
    spoiled.loc[[3, 7], "dose"], spoiled.loc[[7, 9], "line"] = ["NA", ""], "?"
    spoiled.to_csv(tmp_path / "t.csv", index=False)
    read = read_observations(tmp_path / "t.csv", "y")
    assert np.array_equal(read.data, read_observations(lab.drop([3, 7, 9]), "y").data)
    assert "3 of 120 rows (lines 5, 9, 11). The gaps are in dose (2), line (2)" in told(read)
    assert "mostly empty: notes" in told(read)


def test_a_total_is_found_among_gaps(lab):
    lab.loc[3, "dose"] = np.nan
    with pytest.raises(InputError, match="row 120: this looks like a total"):
        read_observations(pd.concat([lab, lab.agg(["sum"])], ignore_index=True), "y")


@pytest.mark.parametrize("slip", [104.2, 1.042, -10.42, 0])
def test_a_wild_value_is_named_and_left_out(slip, lab):
    clean = read_observations(lab.drop(5), "y")
    lab.loc[5, "dose"] = slip
    read = read_observations(lab, "y")
    assert np.array_equal(read.data, clean.data) and f"dose is {slip} on row 5" in told(read)


@pytest.mark.parametrize("law", ["normal", "lognormal", "exponential", "poisson", "laplace"])
def test_ordinary_tails_are_seldom_wild(law):
    draw = getattr(np.random.default_rng(0), law)
    found = [len(wild_rows(1.0 * draw(size=rows))) > 0 for rows in [20, 100, 500] * 60]
    assert np.mean(found) < 0.04


def test_ignored_columns_may_hold_anything(lab):
    spoiled = lab.assign(**{"twice": 2 * lab.dose, "a, b": -999})
    read = read_observations(spoiled, "y", ignore=["Twice", "a, b"])
    assert (read.names, read.warnings()) == (("dose", "y"), [])
    assert read_observations(spoiled, "y", ignore="twice, ").left_out == ("twice", "a, b")


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"ignore": "dos"}, "did you mean 'dose'"),
        ({}, {"ignore": "y"}, "is the response"),
        ({}, {"ignore": "dose", "graph": read_graph([("dose", "y")])}, "is in the graph"),
        ({"dose": "fine"}, {"graph": read_graph([("dose", "y")])}, "same value in every row"),
        ({"dose": 3}, {}, "(?s)only variable.*never varying: dose"),
        ({"y": cycled("a", "b", "c")}, {}, "must be numbers, or two states"),
        ({"mass": [f"{n / 7:.1f} mg" for n in range(ROWS)]}, {}, "has a unit in its cells"),
        ({"mass": cycled(*range(20), *["<LOD"] * 30)}, {}, "'<LOD' is not a finite number"),
    ],
)
def test_what_cannot_be_settled_is_refused(changes, options, message, lab):
    with pytest.raises(InputError, match=message):
        read_observations(lab.assign(**changes), "y", **options)


def test_the_light_tunnels_table_is_read_as_published(shared, tmp_path):
    with zipfile.ZipFile(shared / "data/light_tunnel/lt_interventions_standard_v1.zip") as archive:
        path = archive.extract("lt_interventions_standard_v1/uniform_reference.csv", tmp_path)
    read, table = read_observations(path, "ir_1"), pd.read_csv(path)
    assert set(read.header) == set(table.columns[table.nunique() > 1]) - {"counter", "timestamp"}
    assert len(read.warnings()) == 4
