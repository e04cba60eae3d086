import random
import re

import numpy as np
import pytest

from causal_env import InputError, PartialDAG, play, run_tournament
from causal_env.lab import Session
from causal_env.testing.checker import check_agent
from causal_env.text.prompts import describe_claim, describe_result, describe_task
from causal_env.text.text_agent import TextAgent
from tests.helpers import setups, share


def sensible(prompt):
    """Buy the cheapest untried variable on an undirected edge, knowing only the prompt."""
    undirected = re.findall(r"\w+", re.search("Undirected: (.*)", prompt)[1])
    budget = float(re.search(r"Budget left: (\S+)\.", prompt)[1].replace("unlimited", "inf"))
    offers = [
        (float(cost), name, top)
        for name, cost, top in re.findall(r"- (\w+): cost (\S+);.*?([-\d.]+); observed", prompt)
        if name in undirected and f"Setting {name} =" not in prompt and float(cost) < budget
    ]
    if not offers:
        return "Nothing is left to try.\nSTOP"
    return "That one is cheapest.\n```\nset {1} to {2}\n```".format(*min(offers))


def orienting(prompt):
    """Also claim the edges of the prediction nearest to the last result."""
    last = re.split(r"\n\d+\. ", prompt)[-1]
    if predictions := re.findall(r"\n  (\S+) if \w+ has \w+ effect(?:, with (.*))?", last):
        seen = float(re.search(r"mean (\S+),", last)[1])
        _, edges = min(predictions, key=lambda prediction: abs(float(prediction[0]) - seen))
        return f"ORIENT {edges}\n{sensible(prompt)}"
    return sensible(prompt)


def scripted(setup, *replies, **options):
    prompts, left = [], iter(replies)

    def respond(prompt):
        prompts.append(prompt)
        return next(left)

    return play(setup, TextAgent(respond, **options), "text"), prompts


@pytest.mark.parametrize(
    ("respond", "inference"), [(sensible, "belief"), (sensible, "aci"), (orienting, "responder")]
)
def test_a_sensible_responder_settles_worlds(respond, inference):
    worlds = setups("standard", 10, {"lab.evidence": "exact"})
    played = [play(setup, TextAgent(respond, inference), "text").episode for setup in worlds]
    assert share(played, "recovered") > 0.9 and share(played, "wrong") == 0
    assert not any("=== refused" in row["notes"] for row in played)


@pytest.mark.parametrize(
    ("scenario", "rules"),
    [
        ("asia", {"lab.names": "real"}),
        ("line", {"lab.readout": "all", "lab.samples": 1}),
        ("line", {"lab.values": [0.123456789, 0.123456789]}),
    ],
)
def test_other_kinds_of_task_are_described(scenario, rules):
    if scenario == "asia":
        pytest.importorskip("pgmpy")
    row = play(*setups(scenario, 1, rules), TextAgent(sensible), "text").episode
    assert row["interventions"] and not re.search(r"=== refused|\bnan\b", row["notes"])


def test_nonsense_is_retried_and_then_ends_cleanly():
    log, prompts = scripted(*setups("line", 1), "Bananas.", None, "\ud83d", retries=2)
    assert (log.episode["status"], log.episode["interventions"], len(prompts)) == ("ok", 0, 3)
    assert "'Bananas.'" in prompts[1] and "no SET or STOP" in prompts[1]
    assert log.episode["notes"].encode().endswith(b"No usable reply in 3 tries.")


def test_no_jumble_of_commands_breaks_an_episode():
    words = re.findall("[^ ]+", "SET STOP ORIENT X1 X2 X3 Y = = -> , 1 1e999 random \n ( ` to")
    rng, bought = random.Random(0), 0

    def jumble(prompt):
        return " ".join(["SET", *rng.choices(words, k=rng.randrange(6))])

    for setup in setups("line", 8, {"lab.budget": 5, "lab.max_targets": 2}):
        for inference in ("belief", "responder"):
            bought += play(setup, TextAgent(jumble, inference, 50), "text").episode["interventions"]
    assert bought > 20


def test_illegal_commands_are_refused_whole_and_explained():
    [setup] = setups("line", 1, {"lab.budget": 1, "lab.max_targets": 2})
    names, (cause, effect) = setup.task.names, setup.goal.open_edges[0]
    a, b, c = [name for name in names if name != "Y"][:3]
    far = next(v for v in range(7) if v != cause and not setup.start.adjacent(cause, v))
    edge = f"ORIENT {names[cause]} -> {names[effect]}"
    reasons = {
        f"{edge}\nSET Y = 1": "response, which can never be set",
        f"SET {a} = 50": f"({a}) cannot be set to 50.0: it takes values from",
        f"SET {a} = 1, {b} = 1": "costs 2, over the 1 left",
        f"SET {a} = 1, {a} = 0": "twice",
        f"SET {a} = 1, {b} = 1, {c} = 1": "may set 2 variable(s), not 3",
        f"ORIENT {names[cause]} -> {names[far]}\nSTOP": "no edge joins",
        f"{edge} -> {names[cause]}\nSTOP": "paired twice",
    }
    replies = [*reasons, f"SET {a} = random", f"{edge}\nSTOP"]
    log, prompts = scripted(setup, *replies, inference="responder", retries=len(reasons))
    assert all(reason in text for reason, text in zip(reasons.values(), prompts[1:], strict=False))
    assert len({re.search("Directed: .*", prompt)[0] for prompt in prompts}) == 1
    assert f"slope on {a}" in prompts[-1]
    assert (log.episode["interventions"], log.episode["recovered"]) == (1, 1)


def test_an_outage_is_no_stop_and_bad_options_are_named():
    with pytest.raises(ZeroDivisionError):
        play(*setups("line", 1), TextAgent(lambda prompt: 1 / 0), "text")
    with pytest.raises(TypeError, match="must return the reply's text"):
        scripted(*setups("line", 1), {"content": "STOP"})
    for options in ({"respond": "model"}, {"inference": "me"}, {"retries": -1}):
        with pytest.raises(InputError, match=next(iter(options))):
            TextAgent(**{"respond": sensible} | options)


@pytest.mark.parametrize(
    ("scenario", "stated"),
    [
        ("wet-lab", ["shift", "0.5 sds", "drift", "0.25 sds", "efficacy", "from 0.6 to 1"]),
        ("rough", ["hidden causes", "measurement error, which is 15%"]),
    ],
)
def test_prompts_state_the_rules_of_their_own_lab_only(scenario, stated):
    rough, ideal = (
        scripted(*setups(s, 1), "STOP", inference="aci")[1][0] for s in (scenario, "line")
    )
    assert all(words in rough and words not in ideal for words in stated)


@pytest.mark.parametrize("rules", [{}, {"lab.shift": 0, "lab.drift": 1, "lab.evidence": "exact"}])
def test_standard_errors_allow_for_offsets(rules):
    moves = []
    for setup in setups("wet-lab", 80, rules):
        for effect in setup.world.dag.children(setup.task.response)[:1]:
            text = describe_result(setup.task, Session(setup).buy({effect: 2.0}))
            moves.append(float(re.search(r"(\S+) standard errors", text)[1]))
    assert np.sqrt(np.mean(np.square(moves))) == pytest.approx(1, abs=0.25)


def test_a_reply_can_ask_for_both_ends():
    (setup,) = setups("line", 1)
    log, _ = scripted(setup, f"SET X{setup.task.settable[0]} = both ends", "STOP")
    assert log.steps[1]["values"] == ["both ends"]


def test_results_from_outside_a_session_reach_the_prompt_too():
    (setup,), agent = setups("line", 1), TextAgent(sensible)
    agent.reset(setup.task, setup.start.copy(), np.random.default_rng(0))
    agent.update(Session(setup).buy({setup.task.settable[0]: 1.0}))
    assert agent.prompt(1).count("Setting X") == 1


def test_it_keeps_the_contract():
    check_agent(TextAgent, {"respond": lambda prompt: "SET X1" if "\n2. " not in prompt else "?"})


def test_a_tournament_stores_the_transcript(tmp_path):
    agents = [{"use": TextAgent, "options": {"respond": lambda prompt: "Too dear.\nSTOP"}}]
    episodes = run_tournament(["line"], agents, episodes=2, workers=1, out=tmp_path).episodes
    assert (
        episodes.notes.str.contains(r"(?s)You run a lab.*Too dear\.\nSTOP").tolist() == [True] * 2
    )


def test_with_no_graph_the_prompt_promises_none_and_shows_no_unlikely_arrow():
    (setup,) = setups("no-graph", 1, {"world.variables": 3})
    task, y = setup.task, setup.task.response
    introduction = describe_task(task, setup.start)
    assert "no causal graph" in introduction and "a causal graph" not in introduction
    assert "does not exist counts as wrong" in introduction
    a, b = {0, 1, 2} - {y}
    claim = PartialDAG.from_edges(3, directed=[(a, y), (b, a)])
    shown = describe_claim(task, claim, {(a, y): 1.0, (b, a): 0.03, (a, b): 0.97})
    assert f"Directed: X{a} -> Y\n" in shown and f"X{a} -> X{b} 97%" in shown
    assert claim.points(b, a)
