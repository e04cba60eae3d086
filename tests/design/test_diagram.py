import itertools
import pickle
import random

import networkx as nx
import pytest

from causal_env.errors import InputError
from causal_env.graphs.diagram import Diagram, project_latents

BOW = Diagram(["dose", "pain"], [("dose", "pain")], [("dose", "pain")])


def test_a_hedge_that_is_found_is_minimal_by_the_definition(solved_problems):
    listed = 0
    for problem, _ in solved_problems:
        diagram = problem.diagram
        districts = diagram.query_districts(problem.treatment, problem.outcome)
        assert set(map(frozenset, districts)) == problem.districts()
        for district in problem.districts():
            for without in (), problem.treatment[:1]:
                expected = {h for h in problem.hedges(district) if h.isdisjoint(without)}
                minimal = [h for h in expected if not any(other < h for other in expected)]
                found = diagram.find_hedge(district, without)
                assert set(found) in minimal if minimal else found is None
                listed += len(expected)
    assert listed > 2000


def test_identification_matches_its_definition(solved_problems):
    rng, answers = random.Random(0), set()
    for problem, _ in solved_problems:
        experiments = [rng.sample(range(8), rng.randint(1, 4)) for _ in range(rng.randint(0, 4))]
        answer = problem.diagram.identifies(problem.treatment, problem.outcome, experiments)
        assert answer == problem.identified(experiments)
        answers.add(answer)
    assert answers == {True, False}


def test_structure_matches_networkx(random_problem):
    for seed in range(20):
        diagram = random_problem(seed, size=12, density=(0.1, 0.3)).diagram
        causes, confounders = nx.DiGraph(diagram.directed), nx.Graph(diagram.bidirected)
        causes.add_nodes_from(diagram.nodes)
        confounders.add_nodes_from(diagram.nodes)
        order = diagram.topological_order()
        assert all(order.index(a) < order.index(b) for a, b in diagram.directed)
        assert [*map(set, diagram.districts())] == sorted(
            nx.connected_components(confounders), key=min
        )
        for node in range(1, 12):
            assert set(diagram.parents(node)) == set(causes.pred[node])
            assert set(diagram.children(node)) == set(causes.succ[node])
            assert set(diagram.siblings(node)) == set(confounders[node])
            expected = {node, *nx.ancestors(causes.subgraph(range(1, 12)), node)}
            assert set(diagram.ancestors([node], without=[0])) == expected


def with_explicit_confounders(diagram):
    graph = nx.DiGraph(diagram.directed)
    graph.add_nodes_from(diagram.nodes)
    graph.add_edges_from((edge, end) for edge in diagram.bidirected for end in edge)
    return graph


def test_projection_keeps_separation_and_ancestry(random_problem):
    for seed in range(15):
        full = random_problem(seed, density=(0.1, 0.3)).diagram
        projected = project_latents(full, [0, 1, 2])
        assert projected.nodes == (3, 4, 5, 6, 7)
        before, after = map(with_explicit_confounders, (full, projected))
        for a, b, given in itertools.permutations(projected.nodes, 3):
            assert nx.has_path(before, a, b) == nx.has_path(after, a, b)
            for known in set(), {given}:
                assert nx.is_d_separator(before, a, b, known) == nx.is_d_separator(
                    after, a, b, known
                )


def test_a_latent_collider_confounds_nothing():
    diagram = Diagram("abu", [("a", "u")], [("b", "u")])
    assert project_latents(diagram, ["u"]) == Diagram("ab")


def test_repeated_edges_count_once_and_a_diagram_pickles():
    repeated = Diagram(BOW.nodes, [["dose", "pain"]] * 2, [("dose", "pain"), ("pain", "dose")])
    assert {repeated} == {BOW}
    assert pickle.loads(pickle.dumps(BOW)).find_hedge(["pain"]) == ("dose", "pain")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Diagram("aba"), "'a' is listed twice"),
        (lambda: Diagram(BOW.nodes, [("dose", "Pain")]), "dose -> Pain.*did you mean 'pain'"),
        (lambda: Diagram([0, 1], [], [(0, "1")]), "unknown variable '1'; choose from 0, 1"),
        (lambda: Diagram("ab", [], [("a", "a")]), "a <-> a is a self-loop"),
        (lambda: Diagram("ab", [("a", "b", 0.5)]), "an edge is a pair"),
        (lambda: Diagram("ab", [{"a", "b"}]), "is a set; write it as"),
        (lambda: Diagram([["a"]]), "cannot name a variable"),
        (lambda: Diagram("abcd", ["ab", "bc", "ca", "cd"]), "cycle a -> b -> c -> a"),
        (lambda: BOW.identifies("dose", ["pain"]), r"write \['dose'\]"),
        (lambda: BOW.identifies(["dose"], ["pain"], ["dose"]), r"write \['dose'\]"),
        (lambda: BOW.identifies(["pain"], ["pain"]), "both a treatment and an outcome"),
        (lambda: BOW.identifies(["dose"], []), "the outcome is empty"),
        (lambda: BOW.find_hedge(["pain"], without=["pain"]), "is in the district"),
        (lambda: Diagram("ab").find_hedge(["a", "b"]), "is not a district"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()
