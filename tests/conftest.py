import os
import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"

# With this set, nothing is ever downloaded.
os.environ["CAUSAL_ENV_DATA"] = str(SHARED / "data")
# The tests start hundreds of Pythons. Were each to compile what it imports, they would take over
# twice as long.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# The tests run side by side, so further threads would only compete for the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs outside data from ../shared, which is absent")
    return SHARED


@pytest.fixture
def cli(tmp_path):
    """Run the command in an empty folder, and return the finished process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "causal_env", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)

    return run
