"""The results store: one SQLite file that grows and shrinks by whole episodes.

An episode's row and its steps go in one transaction, so whatever stops a run, the store holds each
episode entirely or not at all. It uses SQLite's rollback journal, not the write-ahead log, which
works neither on a cluster's network disks nor in a read-only folder. So nothing can be written
while another program reads: a run waits, and its workers play on meanwhile.
"""

import json
import logging
import secrets
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import filelock

from causal_env.errors import InputError
from causal_env.files import UserFile
from causal_env.tournament.storage.columns import EPISODES, STEPS, TABLES, Cells, decoded, encoded

if TYPE_CHECKING:
    from causal_env.tournament.storage.records import Record

FILE_NAME = "results.sqlite"
FORMAT_VERSION = 3
APPLICATION_ID = int.from_bytes(b"CEnv")

_TRY_SECONDS = 0.1  # SQLite is deaf to Ctrl-C while it waits for a lock, so it waits briefly
_TRIES_BEFORE_NOTICE = 20
_SQL_TYPES = {str: "TEXT", int: "INTEGER", float: "REAL", bool: "BOOLEAN", list: "JSON TEXT"}
_ONE_EPISODE = "scenario = ? AND variant = ? AND agent = ? AND episode = ?"
_DERIVED = {"goal": "CASE WHEN identified IS NULL THEN 'orient' ELSE 'identify' END"}
"""What format 1 implies without holding it."""

_DROP_OUTDATED_FILES = """
DELETE FROM files WHERE instr((SELECT json FROM config), sha256) AND NOT instr(?, sha256)
"""
"""Those that the stored configuration names by their digest, and the next one does not."""


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _declared(columns: Mapping[str, type]) -> str:
    return ", ".join(f"{_quoted(name)} {_SQL_TYPES[kind]}" for name, kind in columns.items())


_EPISODES_TABLE = f"""
CREATE TABLE episodes ({_declared(EPISODES)}, PRIMARY KEY (scenario, variant, episode, agent))
"""
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
BEGIN;
CREATE TABLE config (json TEXT);
INSERT INTO config VALUES ('{{}}');
CREATE TABLE files (sha256 TEXT PRIMARY KEY, name TEXT, content BLOB);
{_EPISODES_TABLE};
CREATE TABLE steps ({_declared(STEPS)}, PRIMARY KEY (scenario, variant, episode, agent, step));
CREATE TABLE sketches (
    scenario TEXT, variant TEXT, episode INTEGER, json TEXT,
    PRIMARY KEY (scenario, variant, episode)
);
COMMIT;
"""


class Store:
    """An open store; `reading` and `writing` give one."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._connection, self.folder = connection, folder

    def select(self, query: str, *parameters: object) -> sqlite3.Cursor:
        """Run a query, waiting for as long as the store is locked."""
        tries = 0
        while True:
            try:
                return self._connection.execute(query, parameters)
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise
            tries += 1
            if tries == _TRIES_BEFORE_NOTICE:
                logging.getLogger(__name__).warning(
                    "Waiting for %s: another connection keeps it locked, such as a half-read "
                    "cursor or an open transaction in a notebook or a database viewer; close that "
                    "connection.",
                    self.folder,
                )

    def columns(self, table: str) -> dict[str, type]:
        """Return a table's columns: those that this causal-env knows, then any others here."""
        known, held = TABLES[table], self._held_columns(table)
        return known | {name: kind for name, kind in held.items() if name not in known}

    def of_episode(self, table: str, key: Cells) -> list[dict[str, Any]]:
        """Read an episode's row or steps, given its scenario, variant, agent and number."""
        condition = _ONE_EPISODE + (" ORDER BY step" if table == "steps" else "")
        columns = self.columns(table)
        return [decoded(cells, columns) for cells in self.rows(table, columns, condition, *key)]

    def rows(
        self, table: str, columns: Iterable[str], condition: str, *parameters: object
    ) -> sqlite3.Cursor:
        """Select some of `columns`, in any format. `condition` is what follows WHERE."""
        held = self._held_columns(table)
        cells = (_quoted(name) if name in held else _DERIVED.get(name, "NULL") for name in columns)
        return self.select(f"SELECT {', '.join(cells)} FROM {table} WHERE {condition}", *parameters)

    def config(self) -> dict[str, Any]:
        """Return the resolved configuration, which is empty before the first run."""
        return dict(json.loads(self.select("SELECT json FROM config").fetchone()[0]))

    def files(self) -> list[UserFile]:
        """Return the users' files that the study was played with."""
        return [UserFile(*row) for row in self.select("SELECT name, content FROM files")]

    def configure(
        self, config: Mapping[str, Any], files: Iterable[UserFile] = (), drop: Sequence[Cells] = ()
    ) -> None:
        """Record the configuration, keep a copy of its files, and drop episodes: all or none.

        Each episode is given by its scenario, variant, agent and number.
        """
        with self._connection as database:
            self.select("BEGIN EXCLUSIVE")
            for table in TABLES:
                database.executemany(f"DELETE FROM {table} WHERE {_ONE_EPISODE}", drop)
            if drop and not database.execute("SELECT 1 FROM episodes LIMIT 1").fetchall():
                database.execute("DROP TABLE episodes")  # and with it the columns of old metrics
                database.execute(_EPISODES_TABLE)
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            database.execute(_DROP_OUTDATED_FILES, [json.dumps(config)])
            database.execute("UPDATE config SET json = ?", [json.dumps(config)])
            database.executemany(
                "INSERT OR IGNORE INTO files VALUES (?, ?, ?)",
                [(file.digest, file.name, file.content) for file in files],
            )

    def add(self, records: Sequence["Record"]) -> None:
        """Store these episodes, each in place of any earlier state of it."""
        rows = [record.row for record in records]
        columns = EPISODES | {name: float for row in rows for name in row if name not in EPISODES}
        sketches = [
            (row["scenario"], row["variant"], row["episode"], record.sketch)
            for row, record in zip(rows, records, strict=True)
            if record.sketch
        ]
        with self._connection as database:
            self.select("BEGIN EXCLUSIVE")
            self._insert("episodes", columns, (encoded(row, columns) for row in rows))
            self._insert("steps", STEPS, (step for record in records for step in record.steps))
            database.executemany("INSERT OR IGNORE INTO sketches VALUES (?, ?, ?, ?)", sketches)
            self._note_versions(records)

    def _note_versions(self, records: Sequence["Record"]) -> None:
        config = self.config()
        known = [config["versions"], *config["resumed_with"]] if config.get("versions") else []
        for record in records:
            if record.versions not in known:
                known.append(record.versions)
                config.update(versions=known[0], resumed_with=known[1:])
                self._connection.execute("UPDATE config SET json = ?", [json.dumps(config)])

    def _held_columns(self, table: str) -> dict[str, type]:
        kinds = {sql: kind for kind, sql in _SQL_TYPES.items()}
        declared = self.select(f"PRAGMA table_info({table})")
        return {name: kinds.get(sql, str) for _, name, sql, *_ in declared}

    def _insert(self, table: str, columns: Mapping[str, type], rows: Iterable[Cells]) -> None:
        held = self._held_columns(table)
        for name, kind in columns.items():
            if name not in held:
                self._connection.execute(f"ALTER TABLE {table} ADD {_declared({name: kind})}")
        names, marks = ", ".join(map(_quoted, columns)), ", ".join("?" * len(columns))
        self._connection.executemany(f"REPLACE INTO {table} ({names}) VALUES ({marks})", rows)


@contextmanager
def reading(folder: Path) -> Iterator[Store]:
    """Open a folder's store as it is at one moment, though a run may be adding to it."""
    try:
        with _opened(folder) as store:
            store.select("BEGIN")
            yield store
    except sqlite3.DatabaseError as error:
        raise InputError(f"{folder / FILE_NAME}: cannot read these results: {error}") from error


@contextmanager
def writing(folder: Path) -> Iterator[Store]:
    """Open or create a folder's store, and keep other runs out of it."""
    path, lock = folder / FILE_NAME, filelock.FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"{folder}: another run is using this folder; wait for it to end, or choose another "
            "with --out"
        ) from None
    except OSError as error:
        reason = "it is a file" if folder.is_file() else error.strerror
        raise InputError(f"{folder}: {reason}; choose another folder with --out") from error
    try:
        if not path.exists():
            _create(path)
        with _opened(folder) as store:
            yield store
    except sqlite3.OperationalError as error:
        raise InputError(
            f"{path}: cannot write the results: {error}; free some disk space, or make the folder "
            f"writable, then resume with --out {folder}. The episodes stored so far are safe"
        ) from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}; choose another folder with --out") from error
    finally:
        lock.release()


@contextmanager
def _opened(folder: Path) -> Iterator[Store]:
    """Open a store, unless it is missing, foreign or newer."""
    path = folder / FILE_NAME
    if not path.is_file():
        raise InputError(f"{folder}: there is no {FILE_NAME} here; give a folder that a run wrote")
    # By path, since SQLite refuses the URI of a network folder on Windows. Readers too may write,
    # to roll back what a killed run left half written.
    with closing(sqlite3.connect(path.absolute(), timeout=_TRY_SECONDS)) as connection:
        store = Store(connection, folder)
        [[application]] = store.select("PRAGMA application_id")
        [[version]] = store.select("PRAGMA user_version")
        if application != APPLICATION_ID:
            raise sqlite3.DatabaseError("this is not a causal-env results store")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path}: these results have format {version}, newer than the {FORMAT_VERSION} "
                "that this causal-env knows; upgrade causal-env"
            )
        yield store


def fresh_folder(name: str) -> Path:
    """Name a folder under ``results/`` that no other run has, even one of the same second."""
    safe = "".join(c if c.isalnum() or c in "-_" else "-" for c in name)[:40]
    return Path("results", f"{safe}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}")


def _create(path: Path) -> None:
    """Build the empty store aside, so that a half-made one never looks like a foreign file."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as connection:
        connection.executescript(f"PRAGMA journal_mode = OFF; {_SCHEMA}")
    draft.rename(path)
