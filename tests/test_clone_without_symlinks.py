"""Git on Windows writes a symlink as a text file that holds its target."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROGRAM = """
import causal_env
from causal_env.agents import aci
print(aci.__file__)
study = causal_env.run_tournament(["line"], ["bayes", aci.ACI], episodes=1, workers=1, out="study")
print(*study.episodes["status"])
"""


def test_python_started_in_the_root_finds_the_agents_and_scenarios(tmp_path):
    linked = ("agents", "scenarios")
    for folder in ("causal_env", *linked):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns(*linked))
    for name in linked:
        (tmp_path / "causal_env" / name).write_text(f"../{name}")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert run.stdout.splitlines() == [str(tmp_path / "agents" / "aci.py"), "ok ok"], run.stderr
