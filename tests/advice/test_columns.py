"""How each kind of column is read, and how a lab overrules that."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.rough_labs import RoughLab
from causal_env import InputError, advise
from causal_env.advice.experiments import read_experiments
from causal_env.advice.table_reading import read_observations
from causal_env.cli.advice_text import explain
from causal_env.formats.graph import read_graph
from causal_env.formats.reading import frame_table

ROWS = 120
DAYS = pd.date_range("2025-03-01", periods=ROWS)
ARROW = [("dose", "y")]


@pytest.fixture
def lab():
    dose, noise = np.random.default_rng(0).normal(size=(2, ROWS))
    return pd.DataFrame({"dose": 10 + dose, "y": 2 * dose + noise}).round(3)


def cycled(*cells):
    return np.resize(np.array(cells, object), ROWS)


def read(table, **options):
    return read_observations(frame_table(table, "data"), "y", **options)[0]


def declared(variable, **cells):
    return pd.DataFrame([{"variable": variable, **cells}])


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["KO", "WT", "WT", "wt ", "KO", "ko"], ("WT", "KO")),
        (["yes", "no", "Y", "no", "yes", "N"], ("no", "yes")),
        (["yes", "no", 1, 0, 1, 0], ("no", "yes")),
        (["+", "-"], ("-", "+")),
        ([True, False], ("False", "True")),
    ],
)
def test_two_states_keep_their_labels_with_the_baseline_first(cells, labels, lab):
    advice = advise(lab.assign(state=cycled(*cells)), "y", [*ARROW, ("state", "y")])
    assert advice.ranges["state"] == labels


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("plate", cycled(1, 2, 3, 4), "amount"),
        ("id", np.arange(ROWS)[::-1] + 500, "amount"),
        ("Batch", cycled(1, 2, 3, 4), "batch"),
        ("dose level", cycled("low", "mid", "high"), "category"),
        ("sown", cycled(*DAYS[:5]), "category"),
        ("sown", DAYS, "ignore"),
        ("heat", np.arange(ROWS)[::-1] + 1, "ignore"),
        ("tube", [f"T-{n}" for n in range(ROWS)], "ignore"),
    ],
)
def test_a_column_is_read_by_its_cells(name, cells, kind, lab):
    assert advise(lab.assign(**{name: cells}), "y").columns[name].kind == kind


def test_every_output_says_how_the_columns_were_read(lab):
    advice = advise(lab.assign(site=cycled("a", "b", "c"), dose=cycled(0, 5, 10, 15)), "y")
    assert "Categories: site (a, b, c)" in explain(advice)
    assert "<td>site (a, b, c)</td>" in advice._repr_html_()
    printed = advice.to_dict()["columns"]["dose"]
    assert printed == {"kind": "amount", "scale": "linear", "values": (0, 5, 10, 15)}


@pytest.mark.parametrize("rounded", [False, True])
def test_categories_are_adjusted_for_as_their_indicators_would(rounded, lab):
    site, day = np.random.default_rng(1).integers(4, size=(2, ROWS))
    lab = lab.assign(dose=cycled(0, 1, 2).astype(float)) if rounded else lab.add(site % 3, axis=0)
    lab = lab.assign(y=lab.y + 2 * day, site=np.array(list("abcd"))[site], batch=day)
    design = pd.get_dummies(lab.drop(columns="y"), columns=["site", "batch"], dtype=float)
    by_hand = np.linalg.lstsq(design, lab.y)[0][0]
    effect = advise(lab, "y", [*ARROW, ("site", "y"), ("batch", "y")], ideal=True).effects["dose"]
    assert effect.estimate == pytest.approx(by_hand, abs=0.01)


def test_doses_that_are_spread_evenly_over_the_batches_keep_their_values(lab):
    seen = read(lab.assign(dose=cycled(0, 1, 2), batch=np.arange(ROWS) // 17))
    assert set(seen.data[:, seen.names.index("dose")]) == {0, 1, 2}


@pytest.mark.parametrize(
    ("name", "variables"), [("Batch", None), ("plate", declared("plate", kind="batch"))]
)
def test_batches_are_adjusted_for_though_the_graph_lacks_them(name, variables, lab):
    plate = np.resize([1, 2, 3, 4], ROWS)
    lab = lab.assign(dose=lab.dose + 2 * plate, y=lab.y - 6 * plate, **{name: plate})
    effect = advise(lab, "y", ARROW, variables=variables).effects["dose"]
    assert effect.estimate == pytest.approx(2, abs=0.3)


def test_batches_that_each_hold_as_many_cases_as_controls_are_adjusted_for():
    y, batch = np.resize([0, 1], ROWS), np.arange(ROWS) // 30
    data = pd.DataFrame({"dose": np.random.default_rng(0).normal(y + 3 * batch), "y": y})
    design = pd.get_dummies(batch, dtype=float).assign(dose=data.dose)
    effect = advise(data.assign(batch=batch), "y", ARROW, ideal=True).effects["dose"]
    assert effect.estimate == pytest.approx(np.linalg.lstsq(design, y)[0][-1], abs=0.01)


def test_wells_that_start_with_a_number_have_no_unit(lab):
    wells = [f"{n // 8 + 1}{'ABCDEFGH'[n % 8]}" for n in range(ROWS)]
    assert read(lab.assign(well=wells)).names == ("dose", "y")


def test_a_response_of_one_word_and_one_digit_has_two_states(lab):
    assert advise(lab.assign(y=np.where(lab.y > 0, "yes", "0")), "y", ARROW).state == "yes"


def test_a_category_is_advised_only_with_a_price_of_its_own(lab):
    lab = lab.assign(soil=cycled("clay", "peat", "sand"))
    assert "soil" not in advise(lab, "y", costs={"*": 1}).effects
    assert "soil" in advise(lab, "y", variables=declared("soil", cost=2)).effects


def test_experiments_on_a_category_narrow_its_effect(lab):
    lab = lab.assign(soil=cycled("clay", "peat", "sand"), y=lab.y + np.resize([0, 4, 1], ROWS))
    done = pd.DataFrame({"target": "soil", "value": ["Peat", "clay"] * 100, "batch": 1})
    done["y"] = np.random.default_rng(1).normal([4, 0] * 100, 2.2)
    arguments = lab, "y", [*ARROW, ("soil", "y")], {"soil": 1, "dose": 1}
    before, after = (advise(*arguments, rows).effects["soil"] for rows in (None, done))
    assert after.low < 4 < after.high and after.high - after.low < before.high - before.low


def test_a_category_is_advised_only_at_its_declared_levels(lab):
    lab = lab.assign(soil=cycled("clay", "peat", "sand"), y=lab.y + np.resize([0, 9, 6], ROWS))
    done = pd.DataFrame({"target": "soil", "value": ["sand", "clay"], "y": [6.5, 0.5]})
    allowed = declared("soil", cost=1, values="Clay sand")
    graph, costs = [*ARROW, ("soil", "y")], {"dose": "forbidden"}
    assert (
        advise(lab, "y", graph, costs, done, optimize="max", variables=allowed).best.value == "sand"
    )


def test_a_priced_category_with_no_shifts_is_untested_until_experiments_clear_it():
    rng = np.random.default_rng(0)
    dose, noise = rng.normal(size=(2, 600))
    data = pd.DataFrame({"dose": dose, "soil": rng.choice(list("abcd"), 600), "y": dose + noise})
    costs = {"soil": 1, "dose": 1}
    before = advise(data, "y", costs=costs)
    assert before.untested == ("soil",)
    done = pd.DataFrame({"target": "soil", "value": before.ranges["soil"] * 200, "batch": 1})
    done["y"] = rng.normal(0, 2**0.5, 400)
    assert advise(data, "y", None, costs, done).effects["soil"].is_zero


def test_a_priced_category_with_no_shifts_has_no_effect_in_a_graph_without_its_arrow(lab):
    lab = lab.assign(soil=np.random.default_rng(0).choice(list("abcde"), ROWS))
    advice = advise(lab, "y", [*ARROW, ("soil", "dose")], {"soil": 1, "dose": 1})
    assert advice.effects["soil"].is_zero


@pytest.mark.parametrize(
    ("doses", "log"), [((0, 0, 0, 50, 100), False), ((0, 50, 100), False), ((0, 1, 10, 100), True)]
)
def test_a_few_doses_are_on_the_scale_that_spaces_them_evenly(doses, log):
    dose = np.resize(doses, 600)
    y = np.random.default_rng(0).normal(np.log(dose + 1))
    assert read(pd.DataFrame({"dose": dose, "y": y})).columns["dose"].log == log


def test_a_header_alone_is_too_few_rows(lab):
    with pytest.raises(InputError, match="too few rows"):
        read(lab.head(0))


def test_a_category_that_repeats_another_is_left_out(lab):
    seen = read(lab.assign(room=cycled("x", "y", "z"), rack=cycled("c", "a", "b")))
    assert seen.names == ("dose", "room", "y")


def log_lab(rows):
    dose, noise = np.random.default_rng(0).normal(size=(2, rows))
    return pd.DataFrame({"dose": np.exp(dose), "y": np.exp(0.5 * dose + 0.6 * noise)})


def true_mean(dose):
    return dose**0.5 * np.exp(0.6**2 / 2)


def test_a_slope_on_log_scales_is_reported_in_the_columns_own_units():
    advice = advise(log_lab(3000), "y", ARROW)
    low, high = advice.ranges["dose"]
    assert {column.scale for column in advice.columns.values()} == {"log"}
    true = (true_mean(high) - true_mean(low)) / (high - low)
    assert advice.effects["dose"].estimate == pytest.approx(true, rel=0.06)


def test_a_gain_on_log_scales_is_reported_in_the_responses_own_units():
    data = log_lab(3000)
    best = advise(data, "y", ARROW, optimize="max", ideal=True).best
    assert best.gain == pytest.approx(true_mean(best.value) - data.y.mean(), rel=0.06)


def test_counts_with_zeros_may_be_on_a_log_scale_and_stay_whole():
    counts = np.random.default_rng(0).poisson(4 * log_lab(500))
    advice = advise(pd.DataFrame(counts, columns=["dose", "y"]), "y")
    assert counts.min() == 0 and advice.columns["dose"].scale == "log"
    assert advice.next.value % 1 == advice.next.contrast % 1 == 0


def test_a_skewed_column_with_a_straight_effect_stays_linear():
    data = log_lab(300)
    data["y"] = np.random.default_rng(1).normal(20 + 3 * data.dose)
    assert not any(column.log for column in read(data).columns.values())


@pytest.mark.parametrize("power", [1, 0.3])
@pytest.mark.parametrize("few", [False, True])
def test_a_skewed_dose_is_called_curved_only_if_its_effect_is(few, power):
    rng = np.random.default_rng(5)
    dose = np.resize([0, 1, 3, 10, 30, 100], 400) if few else rng.lognormal(size=400)
    water, effect = rng.normal(5, 1, 400), dose**power
    y = rng.normal(20 + water + 3 * effect / effect.std())
    data = pd.DataFrame({"dose": dose, "water": water, "y": y})
    advice = advise(data, "y", [*ARROW, ("water", "y")])
    assert any("do not look linear" in warning for warning in advice.warnings) == (power != 1)
    assert (advice.effects["dose"].curve is None) == (power == 1)


@pytest.mark.parametrize("slip", [104.2, 1.042, -10.42, 0])
def test_a_far_value_that_nothing_follows_is_refused(slip, lab):
    lab.loc[5, "dose"] = slip
    with pytest.raises(InputError, match=f"'dose': {slip} on row 5 lies far"):
        read(lab)


def test_a_code_that_fills_a_row_does_not_follow_itself(lab):
    lab.loc[5] = 9999
    with pytest.raises(InputError, match="9999 on row 5"):
        read(lab)


def test_a_declared_range_keeps_a_far_value(lab):
    lab.loc[5, "dose"] = 104.2
    assert len(read(lab, variables=declared("dose", values="0..200")).data) == ROWS


def test_heavy_tails_get_at_most_3_percent_of_tables_refused():
    refused = 0
    for number in range(100):
        lab = RoughLab("heavy-tails", seed=7, number=number)
        try:
            read_observations(frame_table(lab.observations(), "data"), lab.names[lab.response])
        except InputError:
            refused += 1
    assert refused <= 3


@pytest.mark.parametrize("law", ["normal", "lognormal", "exponential", "poisson", "laplace"])
def test_ordinary_tails_are_seldom_refused(law):
    rng, refused = np.random.default_rng(0), 0
    for rows in [40, 100, 500] * 15:
        try:
            read(pd.DataFrame({"x": getattr(rng, law)(size=rows), "y": rng.normal(size=rows)}))
        except InputError:
            refused += 1
    assert refused <= 2


@pytest.mark.parametrize(
    ("cells", "key", "reading"),
    [
        ({"kind": "Category"}, "kind", "category"),
        ({"kind": "ignore"}, "kind", "ignore"),
        ({"scale": "log"}, "scale", "log"),
        ({"values": "0, 50, 100"}, "values", (0, 50, 100)),
        ({"values": "0 .. 2,5"}, "values", "0..2.5"),
    ],
)
def test_a_declaration_overrules_the_rule(cells, key, reading, lab):
    advice = advise(lab.assign(plate=cycled(1, 2, 3)), "y", variables=declared("Plate", **cells))
    assert getattr(advice.columns["plate"], key) == reading


def test_only_declared_values_are_advised(lab):
    chosen = advise(lab, "y", variables=declared("dose", values="8 10 12.5", cost=3)).next
    assert ({chosen.value, chosen.contrast}, chosen.cost) == ({8, 12.5}, 3)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (declared("dos", kind="amount"), "did you mean 'dose'"),
        (declared("dose", knd="amount"), "did you mean 'kind'"),
        (declared("dose", kind="number"), "row 0, column 'kind': unknown kind"),
        (declared("dose", values="0,50,100"), "row 0: write values as plain numbers"),
        (declared("dose", values="500 1,000"), "row 0: write values as plain numbers"),
        (declared("dose", values=5), "row 0: under values, list two or more different numbers"),
        (declared("dose", cost=-1), "is negative"),
        (declared("y", scale="log"), "so has no log"),
        (declared("y", kind="ignore"), "cannot be ignored"),
    ],
)
def test_a_bad_declaration_is_refused(row, message, lab):
    with pytest.raises(InputError, match=message):
        advise(lab, "y", variables=row)


def test_other_measured_columns_of_the_experiments_are_kept_on_the_models_scale():
    seen = read(log_lab(200).assign(leaves=log_lab(400).y[200:].to_numpy()))
    done = pd.DataFrame({"target": "dose", "value": 2, "y": [1.5, 2], "Leaves": [0.5, 2]})
    (result,), _ = read_experiments(done, seen)
    assert seen.names == ("dose", "leaves", "y")
    np.testing.assert_allclose(result.data, np.log([[np.nan, 0.5, np.nan], [np.nan, 2, np.nan]]))
    np.testing.assert_allclose(result.y, np.log([1.5, 2]))


@pytest.mark.parametrize(("leaves", "used"), [([1, 2, "NA"], True), ([1, "NA", "NA"], False)])
def test_a_measured_column_is_used_despite_a_gap_and_named_if_mostly_gaps(leaves, used, lab):
    seen = read(lab.assign(leaves=np.random.default_rng(1).normal(size=ROWS)))
    done = pd.DataFrame({"target": "dose", "value": 9, "y": [-2, -1, 0], "leaves": leaves})
    (result,), warnings = read_experiments(done, seen)
    assert (result.data[:, seen.names.index("leaves")].mean() == 1.5) == used
    assert any("lack them: leaves" in warning for warning in warnings) != used


def test_rows_with_gaps_are_counted(lab):
    spoiled = lab.astype(object).assign(notes=["dropped", 3, *[""] * (ROWS - 2)])
    spoiled.loc[[3, 7], "dose"] = ["NA", ""]
    seen, notes = read_observations(frame_table(spoiled, "data"), "y")
    assert np.array_equal(seen.data, read(lab.drop([3, 7])).data)
    assert "2 of 120 rows (rows 3, 7). The gaps are in dose (2)" in notes[1]


def test_a_total_is_found_among_gaps(lab):
    lab.loc[3, "dose"] = np.nan
    with pytest.raises(InputError, match="row 120: this looks like a total"):
        read(pd.concat([lab, lab.agg(["sum"])], ignore_index=True))


def test_ignored_columns_may_hold_anything(lab):
    spoiled = lab.assign(**{"twice": 2 * lab.dose, "a, b": -999})
    assert read(spoiled, ignore=["Twice", "a, b"]).names == ("dose", "y")


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"ignore": "dos"}, "did you mean 'dose'"),
        ({}, {"ignore": "dose", "graph": read_graph(ARROW)}, "is in the graph"),
        ({"dose": "fine"}, {"graph": read_graph(ARROW)}, "never varying"),
        ({"dose": 3}, {}, "(?s)only variable.*never varying: dose"),
        ({"y": cycled("a", "b", "c")}, {}, "like 'a'; a response is numbers or two states"),
        ({"mass": [f"{n % 30}%" for n in range(ROWS)]}, {}, "has a unit in its cells"),
        ({"mass": [f"{n / 7:.1f} mg" for n in range(ROWS)]}, {}, "has a unit in its cells"),
        ({"mass": cycled(1, 2, *["<LOD"] * 30)}, {}, "row 2, column 'mass': '<LOD' is not"),
        ({"batch": cycled(1, 2, 3, 4), "line": cycled("WT", "KO")}, {}, "is fixed by 'batch'"),
    ],
)
def test_what_cannot_be_settled_is_refused(changes, options, message, lab):
    with pytest.raises(InputError, match=message):
        read(lab.assign(**changes), **options)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (declared("*", missing="-5"), "takes only a cost"),
        (declared("plate", kind="category", cost=1, values="1..3"), "list two or more of"),
    ],
)
def test_a_declaration_that_cannot_be_followed_is_refused(lab, row, message):
    with pytest.raises(InputError, match=message):
        advise(lab.assign(plate=cycled(1, 2, 3, 4)), "y", variables=row)


def test_columns_of_the_experiments_that_are_not_read_are_named(lab):
    done = pd.DataFrame({"target": "dose", "value": 9, "y": [-2, -1], "Batch": 1, "plate": [1, 2]})
    _, (warning,) = read_experiments(done, read(lab))
    assert warning.startswith("Not used") and warning.endswith(": plate.")


def test_a_curve_over_few_doses_is_shown_at_those_doses():
    doses = [0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]
    dose = np.repeat(doses, 20)
    y = np.random.default_rng(0).normal(-(np.log(dose + 0.005) ** 2))
    advice = advise(pd.DataFrame({"dose": dose, "y": y}), "y", ARROW)
    assert advice.columns["dose"].scale == "log"
    assert [point.value for point in advice.effects["dose"].curve.points] == doses


def test_a_tested_dose_of_none_can_be_best_on_a_log_scale():
    done = pd.DataFrame({"target": "dose", "value": [0, 3] * 5, "batch": 1})
    done["y"] = true_mean(done.value.clip(0.02)) * np.linspace(0.7, 1.3, 10)
    assert advise(log_lab(300), "y", ARROW, None, done, optimize="min").best.value == 0


def test_a_small_dose_never_counts_as_less_than_none(lab):
    seen = read(lab.assign(dose=cycled(0, 50, 100)), variables=declared("dose", scale="log"))
    none, small, usual = seen.columns["dose"].modelled(np.array([0, 10, 50]))
    assert none <= small < usual


def test_a_skewed_dose_with_a_weak_straight_effect_keeps_its_slope():
    rng = np.random.default_rng(0)
    dose = rng.exponential(size=2000)
    data = pd.DataFrame({"dose": dose, "y": 0.3 * dose + rng.normal(size=2000)})
    advice = advise(data, "y", [("dose", "y")], ideal=True)
    assert advice.columns["dose"].scale == "linear"
    assert advice.effects["dose"].estimate == pytest.approx(0.3, abs=0.06)


def test_unrelated_skewed_columns_of_a_wide_table_all_get_the_log_scale():
    data = pd.DataFrame(np.random.default_rng(0).lognormal(size=(400, 60))).add_prefix("c")
    seen, _ = read_observations(frame_table(data, "data"), "c0", None, (), None, None)
    assert all(column.log for column in seen.columns.values())
