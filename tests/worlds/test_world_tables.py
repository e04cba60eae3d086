"""What fitted and replayed worlds read from a table, and what they keep of it."""

import copy
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest

from causal_env import (
    InputError,
    load_results,
    load_scenario,
    run_tournament,
    scenario_from,
    set_up,
)
from causal_env.tournament.replay import find_logged
from tests.helpers import CASES

EDGES = [("dose", "level"), ("level", "cure")]
KINDS = {"fitted": {"mechanisms": "linear"}, "replay": {"condition": "arm", "ignore": ["left"]}}
LAB = {"observations": 30, "samples": 10}
SECRET = 7654.321


@pytest.fixture
def trial():
    dose, level, cure, age = np.random.default_rng(0).normal(size=(4, 60)).cumsum(axis=0)
    arm = ["none"] * 39 + ["dose"] * 10 + ["level"] * 10 + ["left"]
    columns = {"dose": dose, "level": level, "cure": cure, "age": age, "arm": arm}
    return pd.DataFrame(columns).assign(patient="Ada Lovelace", income=SECRET)


def leaks(content):
    name = "Lovelace"
    forms = [name.encode(), name.encode("utf-32-le"), b"7654.321", np.float64(SECRET).tobytes()]
    return any(form in content for form in forms)


def first_rows(scenario):
    return set_up(scenario, 0, 0).task.data.tolist()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("as_file", [False, True])
def test_a_world_keeps_only_what_it_reads(kind, as_file, trial, tmp_path):
    if kind == "replay":
        trial.loc[59, "cure"] = SECRET
    trial.to_csv(tmp_path / "t.csv")
    data = tmp_path / "t.csv" if as_file else trial
    scenario = scenario_from(EDGES, "cure", data=data, lab=LAB, **KINDS[kind])
    assert not any(leaks(file.content) for file in scenario.files())
    assert not leaks(pickle.dumps(scenario))
    restored = scenario.restore(scenario.dump(), pickle.loads(pickle.dumps(scenario.files())))
    assert (restored.dump(), first_rows(restored)) == (scenario.dump(), first_rows(scenario))
    other = scenario_from(EDGES, "cure", data=trial.assign(patient="X"), lab=LAB, **KINDS[kind])
    assert other.dump() == scenario.dump()


def test_no_file_of_a_study_holds_an_unused_column(trial, tmp_path):
    scenario = scenario_from(EDGES, "cure", data=trial, mechanisms="linear", lab=LAB)
    results = run_tournament(scenario, ["random"], episodes=1, workers=1, out=tmp_path)
    assert not any(leaks(path.read_bytes()) for path in tmp_path.rglob("*") if path.is_file())
    assert find_logged(results, "random", 0).setup.task.data.tolist() == first_rows(scenario)


def test_a_changed_scenario_can_read_further_columns(trial):
    wider = [*EDGES, ("age", "cure")]
    narrow, wide = (
        scenario_from(edges, "cure", data=trial, mechanisms="linear") for edges in (EDGES, wider)
    )
    trial["age"] = 0.0
    assert copy.deepcopy(narrow).changed({"world.graph": wider}).dump() == wide.dump()


@pytest.mark.parametrize(
    ("kind", "means"), [("fitted", [1.329897457, 2.258721982]), ("replay", [0.4534])]
)
def test_a_format_1_store_with_a_whole_table_replays(kind, means, tmp_path):
    """The first release wrote the store, and gave these means when it replayed it."""
    shutil.copytree(CASES / "whole_tables_format_1", tmp_path / "old")
    logged = find_logged(load_results(tmp_path / "old"), "random", 0, scenario=kind)
    assert [result.y.mean() for result in logged.results()] == pytest.approx(means)


def test_a_dataframes_names_and_numbers_are_taken_as_they_are(trial):
    spectra = trial[["dose", "level"]].astype("float32").set_axis([400.5, 410.5], axis=1)
    spectra["arm"] = [None] * 50 + [400.5] * 10
    scenario = scenario_from([(400.5, 410.5)], 410.5, data=spectra, condition="arm", lab=LAB)
    task = set_up(scenario, 0, 0).task
    assert set(task.data[:, task.response].tolist()) < set(spectra[410.5].tolist())


def test_a_star_is_a_missing_value_and_no_state(tmp_path):
    with pytest.raises(InputError, match=r"line 22, column 'smokes': the value is missing \('\*'"):
        load_scenario(CASES / "faults/missing-mark.toml")
    shutil.copy(CASES / "faults/missing-mark.toml", tmp_path)
    lines = (CASES / "faults/missing-mark.tsv").read_text().splitlines()
    (tmp_path / "missing-mark.tsv").write_text("\n".join(lines).replace("*", "?"))
    with pytest.raises(InputError, match=r"line 22, column 'smokes': the value is missing \('\?'"):
        load_scenario(tmp_path / "missing-mark.toml")
    (tmp_path / "missing-mark.tsv").write_text("\n".join(lines[:21]))
    assert set_up(load_scenario(tmp_path / "missing-mark.toml"), 0, 0).task.values == ((0, 1),) * 2


def discrete(x):
    table = pd.DataFrame({"x": x * 5, "y": ["a", "b", "b", "a", "b"] * len(x)})
    return scenario_from([("x", "y")], "y", data=table, mechanisms="discrete")


@pytest.mark.parametrize(
    "x", [["no", "yes", mark] for mark in ("?", ".", "-", "#DIV/0!")] + [[1, 2, 99], [0, 1, -999]]
)
def test_other_marks_and_codes_are_no_states(x):
    with pytest.raises(InputError, match=r"column 'x'.*missing"):
        discrete(x)


@pytest.mark.parametrize("x", [["+", "-", "++"], ["*", "**", "***"], [-1, 0, 1]])
def test_signs_and_stars_on_a_scale_are_states(x):
    assert (0, 1, 2) in set_up(discrete(x), 0, 0).task.values


@pytest.mark.parametrize("kind", KINDS)
def test_a_world_names_every_unusable_column(kind, trial):
    spoiled = {
        "missing.*'dose'.*'level'": trial.assign(cure=np.nan, dose="high", level="?"),
        "'dose', 'level' each have the same value": trial.assign(dose=1, level=2),
        "no column is named 'dose' or 'level'": trial.drop(columns=["dose", "level"]),
    }
    for message, table in spoiled.items():
        with pytest.raises(InputError, match=f"(?s){message}"):
            scenario_from(EDGES, "cure", data=table, **KINDS[kind])


def test_a_world_refuses_a_total_row():
    with pytest.raises(InputError, match="line 42: this looks like a total"):
        scenario_from(
            [("light", "crop")], "crop", data=CASES / "faults/total-row.csv", mechanisms="linear"
        )


def test_toml_is_still_utf_8(tmp_path):
    (tmp_path / "s.toml").write_bytes('description = "20 °C"\nextends = "paper"'.encode("cp1252"))
    with pytest.raises(InputError, match="not UTF-8"):
        load_scenario(tmp_path / "s.toml")
