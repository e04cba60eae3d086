import gymnasium
import numpy as np
import pytest

from causal_env import InputError, run_tournament
from causal_env.rl.saved_policy import SavedPolicy
from causal_env.rl.wrapper import ChoiceWrapper
from causal_env.testing.checker import check_agent


def test_a_file_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"model\.zip: cannot read"):
        SavedPolicy(tmp_path / "model.zip")
    (tmp_path / "model.zip").write_text("weights")
    with pytest.raises(InputError, match=r"give the \.zip file"):
        SavedPolicy(tmp_path / "model.zip")


@pytest.mark.parametrize("inference", ["aci", "belief"])
def test_a_tournament_file_enters_a_saved_model(tmp_path, monkeypatch, inference):
    sb3_contrib = pytest.importorskip("sb3_contrib", reason="needs the rl extra")
    monkeypatch.chdir(tmp_path)
    env = ChoiceWrapper(gymnasium.make("causal_env:CausalLab-v0", scenario="line"), inference, 5)
    model = sb3_contrib.MaskablePPO("MlpPolicy", env, n_steps=64, seed=0).learn(64)
    model.save("model.zip")
    scores = []
    for episode in range(6):
        observation, info = env.reset(seed=3, options={"episode": episode})
        while "score" not in info:
            action, _ = model.predict(
                observation, action_masks=env.action_masks(), deterministic=True
            )
            observation, *_, info = env.step(action)
        scores.append(info["score"])
    (tmp_path / "study.toml").write_text(
        'seed = 3\nepisodes = 6\nscenarios = ["line"]\n[[agents]]\n'
        'use = "causal_env.rl.saved_policy:SavedPolicy"\noptions.model = "model.zip"'
    )
    episodes = run_tournament("study.toml", workers=2).episodes
    assert episodes.interventions.any()
    assert episodes.score.tolist() == pytest.approx(scores)
    check_agent(SavedPolicy, {"model": "model.zip"}, timeout=60)


def test_plain_ppo_takes_its_likeliest_legal_action(tmp_path):
    baselines = pytest.importorskip("stable_baselines3", reason="needs the rl extra")
    env = ChoiceWrapper(gymnasium.make("causal_env:CausalLab-v0", scenario="line"), "aci", 5)
    model = baselines.PPO("MlpPolicy", env, n_steps=64, seed=0).learn(64)
    model.save(tmp_path / "model.zip")
    agent, (observation, _) = SavedPolicy(tmp_path / "model.zip"), env.reset(seed=1)
    likeliest = int(model.predict(observation, deterministic=True)[0])
    assert agent.act(observation, np.ones(6, dtype=bool)) == likeliest
    assert agent.act(observation, np.arange(6) != likeliest) != likeliest
