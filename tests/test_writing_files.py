import signal
from contextlib import contextmanager

import pytest
from matplotlib.figure import Figure
from typer.testing import CliRunner

from causal_env import InputError
from causal_env.cli.app import app

DRAW = ["design", "graph.txt", "--draw"]


def invoke(*arguments):
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0


@contextmanager
def room_for(size):
    """Make writing fail past a size, as it does on a full disk."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.fixture(autouse=True)
def graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "graph.txt").write_text("dag { x [exposure] y [outcome] x -> y  x <-> y }")


@pytest.mark.parametrize("room", [0, 100])
@pytest.mark.parametrize("command", [["new-agent", "mine.py"], [*DRAW, "a.svg"]], ids=str)
def test_a_full_disk_leaves_no_file(command, room, tmp_path):
    with pytest.raises(InputError, match="cannot write"), room_for(room):
        invoke(*command)
    assert [path.name for path in tmp_path.iterdir()] == ["graph.txt"]
    invoke(*command)


def test_a_full_disk_keeps_the_earlier_drawing(tmp_path):
    invoke(*DRAW, "a.pdf")
    before = (tmp_path / "a.pdf").read_bytes()
    with pytest.raises(InputError, match="cannot write"), room_for(100):
        invoke(*DRAW, "a.pdf")
    assert (tmp_path / "a.pdf").read_bytes() == before


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_a_drawing_replaces_an_earlier_one_but_not_a_users_figure(name, tmp_path):
    Figure().savefig(name)
    mine = (tmp_path / name).read_bytes()
    with pytest.raises(InputError, match="--overwrite"):
        invoke(*DRAW, name)
    assert (tmp_path / name).read_bytes() == mine
    invoke(*DRAW, name, "--overwrite")
    assert (tmp_path / name).read_bytes() != mine
    invoke(*DRAW, name)
