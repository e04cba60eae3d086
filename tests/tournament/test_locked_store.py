"""Somebody looks into a store while a run writes to it."""

import logging
import os
import shutil
import signal
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from causal_env import run_tournament
from causal_env.tournament.storage import store

STUDY = {"scenarios": "line", "agents": ["random"], "episodes": 3, "out": "out"}


@pytest.fixture(scope="module")
def begun(tmp_path_factory):
    return run_tournament(**STUDY | {"out": tmp_path_factory.mktemp("begun")}).folder


@pytest.fixture
def notebook(begun, here):
    shutil.copytree(begun, "out")
    with closing(sqlite3.connect("out/results.sqlite", check_same_thread=False)) as connection:
        yield connection


@pytest.mark.parametrize("query", ["SELECT * FROM steps", "UPDATE episodes SET notes = 'mine'"])
def test_a_run_waits_for_a_lock_and_loses_nothing(notebook, query, monkeypatch, caplog):
    cursors = []

    def look(progress):
        if not cursors:
            cursors.append(notebook.execute(query))

    def close_when_told(record):
        cursors[0].close()
        notebook.rollback()
        return True

    monkeypatch.setattr(store, "_TRIES_BEFORE_NOTICE", 1)
    monkeypatch.setattr(logging.getLogger(store.__name__), "filters", [close_when_told])
    results = run_tournament(**STUDY | {"episodes": 6}, progress=look)
    assert list(results.episodes.episode) == list(range(6))
    assert "close that connection" in caplog.text


def test_ctrl_c_is_heard_while_a_run_waits(notebook):
    cursor = notebook.execute("SELECT * FROM steps")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timers = [
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]),
        threading.Timer(10, cursor.close),
    ]
    try:
        for timer in timers:
            timer.start()
        with pytest.raises(KeyboardInterrupt), store.writing(Path("out")) as opened:
            opened.configure(opened.config(), [])
        assert cursor.fetchone()
    finally:
        signal.signal(signal.SIGINT, before)
        for timer in timers:
            timer.cancel()


def test_a_network_folder_opens(notebook):
    class OnServer(type(Path())):
        def as_uri(self):
            """Answer as Windows does for a folder that starts with two backslashes."""
            return f"file://server{self.as_posix()}"

    with store.reading(OnServer("out")) as opened:
        assert opened.config()["episodes"] == 3
