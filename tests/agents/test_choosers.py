"""Any rule for choosing goes with either inference."""

import numpy as np
import pytest

from causal_env import BOTH_ENDS, InputError, load_agent, play
from causal_env.graphs.equivalence import any_member, essential_graph, topological_order
from causal_env.inference import Belief, NearestReading
from causal_env.lab.bench import Bench
from tests.helpers import rows, setups, total

CHOOSERS = [
    *("aci", "legal-random", "max-siblings", "random", "random-belief", "entropy", "optsingle"),
    *("min-cost", "min-cost-batch", "optimal", "entropy-full", "optsingle-full"),
]
SMALL = {"world.variables": 6}


@pytest.mark.parametrize("name", CHOOSERS)
@pytest.mark.parametrize(("inference", "kind"), [("aci", NearestReading), ("belief", Belief)])
def test_the_option_sets_the_inference(name, inference, kind):
    agent = load_agent(name)(inference=inference)
    played = [play(setup, agent, name).episode for setup in setups("chordal", 4, SMALL)]
    assert type(agent.inference) is kind
    assert total(played, "recovered") > total(played, "open_edges") / 2


@pytest.mark.parametrize("name", ["aci", "random", "entropy", "optsingle", "min-cost-batch"])
@pytest.mark.parametrize("start", ["none", "learned"])
def test_choosers_buy_and_learn_where_the_belief_doubts_the_graph(name, start):
    worlds = setups("no-graph", 1, SMALL | {"lab.start": start})
    (row,) = rows(worlds, name, inference="belief")
    assert row["interventions"] > 0
    assert row["recovered"] > row["wrong"]


def test_the_working_graph_always_fits_a_dag_and_the_readings():
    (setup,) = setups("no-graph", 1, {"world.variables": 8, "lab.observations": 40})
    task, bench = setup.task, Bench(setup, full_readout=False)
    belief = Belief(task, setup.start.copy())
    for x in task.affordable(range(8), np.inf):
        belief.update(bench.run({x: task.values[x].high}))
        graph = belief.working_graph
        topological_order(member := any_member(graph))
        assert essential_graph(member) == essential_graph(belief.readings.member)
        assert set(essential_graph(member).directed_edges()) <= set(graph.directed_edges())


def test_an_unknown_inference_is_refused():
    with pytest.raises(InputError, match="belief"):
        load_agent("aci")(inference="beleif")


def test_bayes_buys_no_less_where_errors_are_cheap():
    usual = rows(setups("chordal", 20), "bayes")
    mild = rows(setups("chordal", 20, {"score.wrong_penalty": 1}), "bayes")
    assert total(mild, "cost") > 0.95 * total(usual, "cost")


def test_in_a_wet_lab_bayes_sets_both_ends_and_chooses_its_counts_unless_told():
    def bought(**options):
        agent, bench = load_agent("bayes")(**options), Bench(setup, full_readout=False)
        agent.reset(setup.task, setup.start.copy(), np.random.default_rng(0))
        while experiment := agent.choose(np.inf):
            agent.update(bench.run(experiment))
            assert [*experiment.do.values()] == [BOTH_ENDS]
            yield experiment.samples

    (setup,) = setups("wet-lab", 1, SMALL)
    assert len(set(bought())) > 1
    assert set(bought(samples=12)) == {12}
    with pytest.raises(InputError, match="samples"):
        load_agent("bayes")(samples=2.5)
