import pickle
import warnings

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env

from causal_env import IllegalChoiceError, InputError, load_agent, load_scenario, play, set_up
from causal_env.lab.bench import Bench
from causal_env.lab.from_python import scenario_from

EDGES = [("a", "b"), ("b", "y"), ("b", "c")]
ROWS = {"none": 600, "a": 250, "b": 201}


def measurements():
    """a → b → y and b → c, observed and then with a or b set to 2."""
    rng = np.random.default_rng(0)
    condition = np.repeat(list(ROWS), list(ROWS.values()))
    a = np.where(condition == "a", 2, rng.normal(size=len(condition)))
    b = np.where(condition == "b", 2, rng.normal(a))
    columns = {"a": a, "b": b, "c": rng.normal(b), "y": rng.normal(b), "condition": condition}
    return pd.DataFrame(columns)


def replayed(table=None, lab=None, **keys):
    table = measurements() if table is None else table
    lab = {"observations": 500, "samples": 100, **(lab or {})}
    return scenario_from(EDGES, "y", data=table, lab=lab, **{"condition": "condition", **keys})


def everything_bought(setup, name, full=False):
    bench, v = Bench(setup, full), setup.world.names.index(name)
    return [bench.run({v: setup.task.values[v][-1]}) for _ in range(setup.task.stock[v])], bench, v


def test_each_row_is_served_once_and_only_under_its_own_condition():
    table, setup = measurements(), set_up(replayed(), 0, 0)
    observed = setup.task.data[:, setup.task.response]
    assert len(set(observed)) == 500
    assert set(observed) < set(table.y[table.condition == "none"])
    for name, sizes in {"a": [100, 100, 50], "b": [100, 100, 1]}.items():
        results, bench, _ = everything_bought(setup, name, full=True)
        assert [len(result.y) for result in results] == sizes
        served = pd.DataFrame(np.vstack([r.data for r in results]), columns=setup.world.names)
        wanted = table[table.condition == name][list(setup.world.names)]
        assert served.sort_values("y").to_numpy().tolist() == sorted(
            wanted.to_numpy().tolist(), key=lambda row: row[setup.task.response]
        )
        with pytest.raises(IllegalChoiceError, match="every row"):
            bench.run(results[0].do)


def test_a_condition_that_was_never_run_cannot_be_bought():
    setup = set_up(replayed(), 0, 0)
    with pytest.raises(IllegalChoiceError, match="forbidden"):
        Bench(setup).run({setup.world.names.index("c"): 0})


def test_the_seed_alone_deals_the_rows():
    def first_rows(scenario, seed, episode, before=(), full=False):
        setup = set_up(scenario, seed, episode)
        bench = Bench(setup, full)
        results = [bench.run({setup.world.names.index(name): 0}) for name in [*before, "a"]]
        return set(results[-1].y), set(setup.task.data[:, setup.task.response])

    scenario = replayed()
    rows = first_rows(scenario, 0, 0)
    travelled = pickle.loads(pickle.dumps(scenario.restore(scenario.dump(), scenario.files())))
    assert first_rows(travelled, 0, 0, before="b", full=True) == rows
    for other in (first_rows(scenario, 1, 0), first_rows(scenario, 0, 1)):
        assert other[0] != rows[0]
        assert other[1] != rows[1]


def test_the_set_value_is_unknown_unless_recorded():
    setup = set_up(replayed(), 0, 0)
    (result, *_), _, v = everything_bought(setup, "a")
    assert not setup.task.values_known
    assert np.isnan(result.assigned[v]).all()
    assert result.data is None
    setup = set_up(replayed(values="recorded"), 0, 0)
    (result, *_), _, v = everything_bought(setup, "a")
    assert setup.task.values[v] == (2, 2)
    assert (result.assigned[v] == 2).all()


def discrete_measurements():
    table = measurements()
    return table.assign(**{v: np.where(table[v] > 0, "up", "down") for v in "abcy"})


VARIANTS = {
    "unknown": lambda: replayed(),
    "recorded": lambda: replayed(values="recorded"),
    "too few rows": lambda: replayed(lab={"observations": 2500, "samples": 1000, "readout": "all"}),
    "discrete": lambda: replayed(discrete_measurements(), scale="discrete"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_environment_passes_the_checker_without_a_warning(variant):
    env = gymnasium.make("causal_env:CausalLab-v0", scenario=VARIANTS[variant]())
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped, skip_render_check=True)


@pytest.mark.parametrize("agent", ["aci", "min-cost", "bayes"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_agents_learn_from_replayed_rows(variant, agent):
    row = play(set_up(VARIANTS[variant](), 0, 0), load_agent(agent)(), agent).episode
    assert row["recovered"] > 0
    assert row["wrong"] == 0


def test_labels_as_a_lab_writes_them_give_the_same_episode(tmp_path):
    table = measurements()
    table["condition"] = table.condition.map({"none": "DMSO", "a": " A", "b": "drug 7"})
    spoiled = pd.DataFrame({"condition": ["bad plate"], "a": [1.0]})
    table = pd.concat([spoiled, table]).rename(columns=str.upper).assign(well="B2")
    labels = {"observed": ["dmso"], "targets": {"Drug 7": "B"}, "ignore": ["bad plate"]}
    (tmp_path / "plates.csv").write_text(
        "Run 12\n\n" + table.to_csv(sep=";", decimal=",", index=False)
    )
    messy, clean = (
        set_up(s, 0, 0) for s in (replayed(tmp_path / "plates.csv", **labels), replayed())
    )
    assert np.array_equal(messy.task.data, clean.task.data)
    assert messy.task.stock == clean.task.stock


@pytest.mark.parametrize(
    ("labels", "keys", "message"),
    [
        ({"b": "drug"}, {}, "row 850, column 'condition': the condition 'drug' names no variable"),
        ({"b": "drug"}, {"targets": {"drug": "q"}}, r"targets\.drug: unknown variable 'q'"),
        ({}, {"targets": {"a": "b"}, "ignore": ["A"]}, "'A' is in two of"),
        ({"b": "drug"}, {"ignore": ["durg"]}, "unknown condition 'durg'; did you mean 'drug'"),
        ({"none": "c"}, {}, "no row is an observation"),
        ({"a": "y", "b": "none"}, {}, "nothing can be bought"),
        ({}, {"condition": "treatment"}, "no column is named 'treatment'"),
        ({}, {"scale": "log"}, r"row 1, column 'a': -[\d.]+ has no logarithm"),
    ],
)
def test_a_bad_table_is_refused_at_once(labels, keys, message):
    with pytest.raises(InputError, match=message):
        replayed(measurements().replace({"condition": labels}), **keys)


@pytest.fixture
def sachs(shared, monkeypatch):
    monkeypatch.setenv("CAUSAL_ENV_DATA", str(shared / "data/sachs"))
    return set_up(load_scenario("sachs"), 0, 0)


def test_sachs_has_the_published_graph_and_conditions(sachs, shared):
    names = sachs.world.names
    edges = pd.read_csv(shared / "data/sachs/sachs_wang2017_18_edges.csv").itertuples(index=False)
    assert {(names[a], names[b]) for a, b in sachs.world.dag.directed_edges()} == set(edges)
    assert (names[sachs.task.response], len(sachs.goal.open_edges)) == ("erk", 6)
    table = pd.read_csv(shared / "data/sachs/sachs_7466_labelled.csv")
    reagents = {"akt": "aktinhib", "pkc": "g0076", "pip2": "psitect", "mek": "u0126", "pip3": "ly"}
    assert {names[v] for v in np.flatnonzero(np.isfinite(sachs.task.costs))} == set(reagents)
    for name, reagent in reagents.items():
        (result,), *_ = everything_bought(sachs, name)
        assert sorted(result.y) == pytest.approx(
            sorted(np.log(table.erk[table.condition == reagent]))
        )


def test_sachs_gives_the_regression_in_table_2_of_the_aci_paper(sachs):
    table = pd.DataFrame(sachs.task.data, columns=sachs.world.names).assign(one=1)
    erk = table.pop("erk")
    slopes = dict(zip(table, np.linalg.lstsq(table, erk)[0], strict=True))
    assert len(table) == 1755
    assert [slopes[v] for v in ("akt", "pka", "mek")] == pytest.approx(
        [1.016, 0.077, 0.052], abs=0.031
    )
