import warnings
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from causal_env import IllegalChoiceError, InputError, load_agent, load_scenario, play, set_up
from causal_env.graphs.partial_dag import PartialDAG
from causal_env.lab import env as lab
from causal_env.rl.menu import EPISODE_FEATURES, OFFER_FEATURES
from causal_env.rl.policy_agent import PolicyAgent, RandomPolicy
from causal_env.rl.wrapper import ChoiceWrapper
from causal_env.testing.checker import check_agent
from tests.helpers import file_scenario, setups, write_worlds

BOTH = pytest.mark.parametrize("inference", ["aci", "belief"])


def wrapped(scenario, *arguments, **options):
    env = gymnasium.make("causal_env:CausalLab-v0", scenario=scenario)
    return ChoiceWrapper(env, *arguments, **options)


def last_offer(observation, mask):
    return int(mask.sum()) - 1


def rollout(env, episode, policy=last_offer):
    observation, _ = env.reset(seed=0, options={"episode": episode})
    seen, rewards, ended = [], [], False
    while not ended:
        assert observation in env.observation_space
        seen.append(observation.tolist())
        observation, reward, ended, _, info = env.step(policy(observation, env.action_masks()))
        rewards.append(reward)
        assert "illegal" not in info
    return seen, rewards, info


@BOTH
def test_gymnasium_accepts_it(inference):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*different from the unwrapped")  # said of any wrapper
        check_env(wrapped("line", inference, slots=3), skip_render_check=True)


@BOTH
@pytest.mark.parametrize("budget", [6, np.inf])
def test_a_policy_sees_and_earns_the_same_in_training_and_in_a_tournament(inference, budget):
    class Recorder(PolicyAgent):
        def act(self, observation, mask):
            shown.append(observation.tolist())
            return last_offer(observation, mask)

    scenario = load_scenario("standard").changed(
        {"lab.budget": budget, "world.forbidden_share": 0.2}
    )
    env = wrapped(scenario, inference, slots=3)
    for episode in range(4):
        shown = []
        row = play(set_up(scenario, 0, episode), Recorder(inference, 3), "policy").episode
        seen, rewards, info = rollout(env, episode)
        assert seen == shown
        assert sum(rewards) == pytest.approx(row["score"]) == info["score"]


@BOTH
def test_only_the_last_reward_depends_on_the_graph_that_is_judged(inference, monkeypatch):
    def with_reversed_truth(*arguments):
        setup = set_up(*arguments)
        edges = [(b, a) for a, b in setup.world.dag.directed_edges()]
        world = replace(setup.world)
        object.__setattr__(world, "dag", PartialDAG.from_edges(setup.start.size, edges))
        return replace(setup, world=world)

    env = wrapped("complete", inference)
    seen, rewards, _ = rollout(env, 1)
    monkeypatch.setattr(lab, "set_up", with_reversed_truth)
    other_seen, other_rewards, _ = rollout(env, 1)
    assert len(seen) > 1 and (seen, rewards[:-1]) == (other_seen, other_rewards[:-1])
    assert rewards[-1] > other_rewards[-1]
    assert env.reset()[1].keys() == {"episode_index"}


def test_the_features_of_a_pair_are_as_worked_out_by_hand(tmp_path):
    pair = {"variables": ["a", "y"], "response": "y", "edges": [["a", "y", 1]], "costs": {"a": 4}}
    env = wrapped(file_scenario(write_worlds(tmp_path, pair), budget=8), "aci", slots=2)
    observation, _ = env.reset(seed=0)
    names = [*EPISODE_FEATURES, *OFFER_FEATURES["aci"]]
    assert dict(zip(names, observation / (1 - observation), strict=False)) == pytest.approx(
        {"edges": 0.1, "undecided": 1, "offers": 0.25, "bought": 0, "budget": 2, "offered": 1}
        | {"worth": 4 * np.log(2), "information": np.log(2), "price": 2.5, "no_effect": 0.5}
        | {"siblings": 0.5, "beside_y": 1},
        rel=1e-5,
    )
    assert not observation[len(names) :].any()
    assert env.action_masks().tolist() == [True, True, False]


def test_masked_actions_are_free_and_run_into_the_step_limit():
    env = wrapped(load_scenario("line").changed({"lab.max_steps": 3}))
    first, _ = env.reset(seed=0)
    steps = [env.step(action) for action in (16, -1, 99)]
    assert [(reward, ended) for _, reward, ended, *_ in steps] == [
        (0, False),
        (0, False),
        (0, True),
    ]
    assert all((step[0] == first).all() and "masked" in step[4]["illegal"] for step in steps)


def test_the_adapter_keeps_the_contract():
    check_agent(RandomPolicy, {"may_stop": True}, timeout=60)


def test_a_policy_claims_at_the_confidence_of_bayes():
    (setup,) = setups("no-graph", 1)
    policy, bayes = PolicyAgent(), load_agent("bayes")()
    for agent in (policy, bayes):
        agent.reset(setup.task, setup.start.copy(), np.random.default_rng(0))
    assert policy.inference.confidence == bayes.inference.confidence


def test_mistakes_are_named():
    class IgnoresTheMask(PolicyAgent):
        def act(self, observation, mask):
            return -1

    with pytest.raises(IllegalChoiceError, match="the mask allows only"):
        play(*setups("line", 1), IgnoresTheMask(), "policy")
    with pytest.raises(InputError, match="did you mean 'belief'"):
        wrapped("line", "beleif")
    with pytest.raises(InputError, match="slots"):
        wrapped("line", slots=0)
    with pytest.raises(InputError, match="orients edges"):
        wrapped("confounded")
    with pytest.raises(gymnasium.error.ResetNeeded):
        wrapped("line").action_masks()
