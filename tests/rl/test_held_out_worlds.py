"""The worlds that the example and the manual test on are not trained on, even by a vector."""

import re
import runpy
import sys
import tomllib
from pathlib import Path
from unittest.mock import Mock

import gymnasium
import pytest

import causal_env

ROOT = Path(__file__).parents[2]


def seeds_of_the_example(monkeypatch, *arguments):
    library, tournament = Mock(), Mock(side_effect=SystemExit)
    monkeypatch.setattr(causal_env, "run_tournament", tournament)
    monkeypatch.setattr(sys, "argv", ["train_ppo.py", *map(str, arguments)])
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "torch", Mock(Tensor=type("Tensor", (), {})))
        patch.setitem(sys.modules, "sb3_contrib", library)
        main = runpy.run_path(str(ROOT / "examples/train_ppo.py"))["main"]
    with pytest.raises(SystemExit):
        main()
    return library.MaskablePPO.call_args.kwargs["seed"], tournament.call_args.kwargs["seed"]


def first_worlds(seed, copies):
    envs = gymnasium.make_vec("causal_env:CausalLab-v0", copies, "sync", scenario="line")
    return {data.tobytes() for data in envs.reset(seed=seed)[1]["data"]}


@pytest.mark.parametrize("options", [[], ["--seed", 7]])
def test_the_example_tests_on_other_worlds(options, tmp_path, monkeypatch):
    training, testing = seeds_of_the_example(monkeypatch, "--out", tmp_path / "ppo", *options)
    assert first_worlds(training, 8).isdisjoint(first_worlds(testing, 1))


def test_the_manuals_tournament_tests_on_other_worlds(tmp_path, monkeypatch):
    training, _ = seeds_of_the_example(monkeypatch, "--out", tmp_path / "ppo")
    page = (ROOT / "docs/rl-and-language-models.md").read_text("utf-8")
    testing = tomllib.loads(re.search(r"(?s)```toml\n(.*?)```", page)[1])["seed"]
    for seed in [training, *map(int, re.findall(r"reset\(seed=(\d+)", page))]:
        assert first_worlds(seed, 8).isdisjoint(first_worlds(testing, 1))
