"""Compiling the sampler's loops, on a tiny function that stands for them."""

import math

import numba
import pytest

from causal_env.discovery import compiling
from causal_env.usercode.clock import clock


def doubled(x):
    return 2 * x


@pytest.mark.parametrize(("compile_", "excused"), [(compiling.compiled, True), (numba.njit, False)])
def test_our_compiling_is_off_the_clock_and_an_agents_own_is_not(
    compile_, excused, tmp_path, monkeypatch
):
    limits = []
    monkeypatch.setattr(compiling, "_CACHE", tmp_path)
    monkeypatch.setattr(clock, "announce", lambda limit: limits.append(limit.seconds))
    with clock.limited(5):
        assert compile_(doubled)(2) == 4
        assert limits == ([5, math.inf, 5] if excused else [5])
    assert any(tmp_path.rglob("*.nbi")) == excused


def test_a_cache_that_cannot_be_written_is_named_and_done_without(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setattr(compiling, "_CACHE", tmp_path / "file" / "version")
    function = compiling.compiled(doubled)
    assert function(2) == 4 and function.stats.cache_path is None
    assert "file cannot be written to. Set NUMBA_CACHE_DIR" in caplog.text
