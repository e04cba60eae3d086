"""Train MaskablePPO to choose experiments, then rank it in worlds that it has never seen.

pip install ".[rl]"
python examples/train_ppo.py --out results/ppo
"""

import argparse
import time
from pathlib import Path

import gymnasium
import torch
from sb3_contrib import MaskablePPO

import causal_env
from causal_env.rl import ChoiceWrapper, PolicyAgent, RandomPolicy, SavedPolicy
from causal_env.tournament import pairwise


def train(scenario: str, inference: str, steps: int, seed: int) -> MaskablePPO:
    """Learn from the worlds of one seed, a new world in each episode."""
    torch.set_num_threads(1)
    env = ChoiceWrapper(gymnasium.make("causal_env:CausalLab-v0", scenario=scenario), inference)
    model = MaskablePPO(
        "MlpPolicy",
        env,
        gamma=1.0,  # the score is the plain sum of the rewards
        gae_lambda=0.8,
        learning_rate=lambda left: 1e-3 * left,
        n_steps=1024,
        batch_size=256,
        seed=seed,
        device="cpu",
    )
    return model.learn(steps)


def entrants(model: Path, inference: str) -> list[dict]:
    """List the trained policy, and untrained ones with the same inference and the same masks."""
    same = {"inference": inference}
    return [
        {"name": "ppo", "use": SavedPolicy, "options": {"model": str(model)}},
        {"name": "first-offer", "use": PolicyAgent, "options": same},
        {"name": "random-offer", "use": RandomPolicy, "options": same},
        {"name": "random-action", "use": RandomPolicy, "options": same | {"may_stop": True}},
    ]


def main() -> None:
    """Train, save, play a tournament, and print the paired differences in score."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    parser.add_argument("--scenario", default="standard")
    parser.add_argument("--inference", default="belief", choices=["belief", "aci"])
    parser.add_argument("--steps", type=int, default=30_000, help="of training")
    parser.add_argument("--episodes", type=int, default=500, help="of the tournament")
    parser.add_argument("--seed", type=int, default=0, help="the tournament's; training is above")
    given = parser.parse_args()
    if given.out.exists():
        parser.error(f"{given.out} exists; give a new folder")
    given.out.mkdir(parents=True)

    began, model = time.process_time(), given.out / "model.zip"
    # A vector of environments takes its seed and the next ones, so training starts above the test.
    train(given.scenario, given.inference, given.steps, given.seed + 1).save(model)
    print(f"Trained in {time.process_time() - began:.0f} CPU seconds: {model}", flush=True)

    results = causal_env.run_tournament(
        [given.scenario],
        [*entrants(model, given.inference), "bayes"],
        episodes=given.episodes,
        seed=given.seed,
        out=given.out / "tournament",
    )
    means = results.episodes.groupby("agent")[["score", "interventions", "cost"]].mean()
    print(means.sort_values("score", ascending=False).round(3), end="\n\n")
    print(pairwise(results.episodes).round(4).to_string(index=False))


if __name__ == "__main__":
    main()
