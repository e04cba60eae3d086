import functools
import os
import subprocess
import sys
import time
import uuid
from contextlib import suppress

import pandas as pd
import psutil
import pytest

from causal_env.study import run
from causal_env.tournament.execution.process import WorkerProcess
from causal_env.tournament.plan import plan_tournament


@pytest.fixture(scope="module", autouse=True)
def one_core():
    """Starting a worker costs more than these studies do, so a test that needs two asks for two."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "usable_cores", lambda: 1)
        yield


@pytest.fixture(scope="session")
def shared_process():
    """One process for the tests that only plan, and need no file in their working folder."""
    with WorkerProcess() as process:
        yield process


@pytest.fixture
def plan(shared_process):
    return functools.partial(plan_tournament, shared_process)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Work in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return tmp_path


@pytest.fixture(scope="session")
def assert_same_rows():
    """Compare two studies bit for bit, apart from `seconds`, for all agents or for some."""

    def compare(one, other, agents=None):
        for table in ("episodes", "steps"):
            frames = [
                getattr(r, table).drop(columns="seconds", errors="ignore") for r in (one, other)
            ]
            if agents:
                frames = [f[f.agent.isin(agents)].reset_index(drop=True) for f in frames]
            assert len(frames[0])
            pd.testing.assert_frame_equal(*frames, check_exact=True)

    return compare


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.02)

    return wait


class Family:
    """Starts Python processes, and finds all their descendants, even orphans, by a mark."""

    def __init__(self):
        self.mark = uuid.uuid4().hex
        self.started = []

    def start(self, *arguments, **options):
        environment = os.environ | {"TEST_FAMILY": self.mark} | options.pop("env", {})
        command = [sys.executable, *map(str, arguments)]
        self.started.append(subprocess.Popen(command, env=environment, text=True, **options))
        return self.started[-1]

    def alive(self, program=""):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                marked = process.environ().get("TEST_FAMILY") == self.mark
                if marked and program in " ".join(process.cmdline()):
                    found.append(process)
        return found

    def players(self):
        return self.alive("causal_env.tournament.execution.serving")


@pytest.fixture
def family():
    family = Family()
    yield family
    for process in family.alive():
        with suppress(psutil.Error):
            process.kill()
    for process in family.started:
        with process:
            pass
