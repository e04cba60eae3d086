"""Compiling the sampler's loops, on a tiny function that stands for them."""

import math
import os
import subprocess
import sys

import pytest

from causal_env import InputError
from causal_env.discovery import compiling
from causal_env.usercode.clock import clock


def doubled(x):
    return 2 * x


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(compiling, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(compiling, "_PROGRESS", compiling._Progress())
    return tmp_path / "cache"


def test_compiling_is_announced_and_off_the_clock(folder, monkeypatch, caplog):
    limits = []
    monkeypatch.setattr(clock, "announce", lambda limit: limits.append(limit.seconds))
    with clock.limited(5):
        assert compiling.entry_point(doubled)(2) == 4
        assert limits == [5, math.inf, 5]
    assert "Compiling" in caplog.text


def test_a_long_wait_shows_progress(folder, monkeypatch, caplog):
    monkeypatch.setattr(compiling, "_QUIET_SECONDS", 0)
    compiling.entry_point(doubled)(2)
    assert "Compiled 1 functions" in caplog.text


def test_saved_code_is_loaded_without_a_word(folder, monkeypatch, caplog):
    compiling.entry_point(doubled)(2)
    monkeypatch.setattr(compiling, "_PROGRESS", compiling._Progress())
    caplog.clear()
    assert compiling.entry_point(doubled)(3) == 6 and not caplog.text


@pytest.mark.parametrize("kept", [0, 40])
@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_compiled_and_saved_again(files, kept, folder, caplog):
    compiling.entry_point(doubled)(2)
    (path,) = folder.rglob(files)
    path.write_bytes(path.read_bytes()[:kept])
    assert compiling.entry_point(doubled)(2) == 4 and "damaged" in caplog.text
    assert path.stat().st_size > 40


def test_a_cache_that_cannot_be_written_is_named_and_done_without(folder, caplog):
    folder.touch()
    assert compiling.entry_point(doubled)(2) == 4
    assert "cannot be saved" in caplog.text and "NUMBA_CACHE_DIR" in caplog.text


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_full_disk_costs_only_the_saving(tmp_path):
    (tmp_path / "program.py").write_text(
        "import resource\n"
        "from causal_env.discovery.compiling import entry_point\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))\n"
        "@entry_point\n"
        "def doubled(x): return 2 * x\n"
        "print(doubled(2))"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    assert (
        subprocess.check_output([sys.executable, tmp_path / "program.py"], env=environment)
        == b"4\n"
    )


def test_switching_the_compiler_off_is_named(monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", 1)
    with pytest.raises(InputError, match="NUMBA_DISABLE_JIT"):
        compiling.entry_point(doubled)(2)
