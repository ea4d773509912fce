"""Run a query over a frame in SQLite, DuckDB, or a throw-away PostgreSQL or MariaDB."""

import getpass
import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pymysql
import pytest


def program(name, package, *folders):
    """The real path of a server's program, which is on the PATH or in one of the folders."""
    if found := shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *map(str, folders)])):
        return Path(found).resolve()
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return give_up(f"{name} was not found. Install Debian's {package}.")


@contextmanager
def postgres():
    """A connection to a new cluster on loopback, which is removed afterwards."""
    programs = program("initdb", "postgresql", *Path("/usr/lib/postgresql").glob("*/bin")).parent
    user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:

        def run(name, *arguments):
            command = [programs / name, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        password = secrets.token_hex()
        Path(folder, "password").write_text(password)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        login = ["--username=tests", "--pwfile=password", "--auth=scram-sha-256"]
        run("initdb", *login, "--no-sync", "--no-locale", "--encoding=UTF8")
        options = f"-p {port} -h 127.0.0.1 -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log=log", "--options", options)
        try:
            with psycopg.connect(
                host="127.0.0.1",
                port=port,
                user="tests",
                password=password,
                dbname="postgres",
                autocommit=True,
            ) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def mariadb():
    """A connection to a new server, by a socket in a private folder, which is removed afterwards."""
    server = program("mariadbd", "mariadb-server", "/usr/sbin")
    with tempfile.TemporaryDirectory() as folder:
        address, log = Path(folder, "socket"), Path(folder, "log")
        # With no accounts and no InnoDB, it starts in an empty folder.
        options = [
            "--skip-networking",
            "--skip-grant-tables",
            "--skip-innodb",
            "--default-storage-engine=MyISAM",
        ]
        places = [f"--datadir={folder}", f"--socket={address}", f"--log-error={log}"]
        command = [server, "--no-defaults", f"--user={getpass.getuser()}", *options, *places]
        with subprocess.Popen(command) as process:
            try:
                while not address.exists():
                    assert process.poll() is None, log.read_text()
                    time.sleep(0.05)
                with pymysql.connect(unix_socket=str(address), autocommit=True) as connection:
                    connection.query("CREATE DATABASE main CHARACTER SET utf8mb4")
                    connection.select_db("main")
                    yield connection
            finally:
                process.kill()


class Database:
    """One cursor, and the dialect that it speaks."""

    def __init__(self, dialect, cursor):
        self.dialect, self.cursor = dialect, cursor

    def fill(self, frame, types=None, table="cases"):
        """Make a table of the frame. `types` overrides the SQL type of some columns."""
        types = {name: self._type(frame[name]) for name in frame} | (types or {})
        declared = ", ".join(f"{self._quote(name)} {types[name]}" for name in frame)
        self.cursor.execute(f"DROP TABLE IF EXISTS {self._quote(table)}")
        self.cursor.execute(f"CREATE TABLE {self._quote(table)} ({declared})")
        rows = [[self._cell(x) for x in row] for row in frame.itertuples(index=False)]
        marks = ", ".join(["%s" if self.dialect in ("postgres", "mysql") else "?"] * frame.shape[1])
        values = ", ".join([f"({marks})"] * len(rows))
        self.cursor.execute(
            f"INSERT INTO {self._quote(table)} VALUES {values}", [x for row in rows for x in row]
        )

    def storable(self, frame):
        """The frame, with the largest finite numbers for infinities if the database has none."""
        if self.dialect != "mysql":
            return frame
        largest = {np.inf: sys.float_info.max, -np.inf: -sys.float_info.max}
        return frame.replace(dict.fromkeys(frame.columns[frame.dtypes == np.float64], largest))

    def run(self, query):
        """The result, as lists by column name."""
        self.cursor.execute(query)
        names = [column[0] for column in self.cursor.description]
        return dict(zip(names, map(list, zip(*self.cursor.fetchall(), strict=True)), strict=True))

    def _cell(self, value):
        if isinstance(value, pd.Timestamp):
            return str(value) if self.dialect == "sqlite" else value.to_pydatetime()
        return None if pd.isna(value) else value

    def _quote(self, name):
        mark = "`" if self.dialect == "mysql" else '"'
        return mark + str(name).replace(mark, 2 * mark) + mark

    def _type(self, series):
        date = "DATETIME(6)" if self.dialect == "mysql" else "TIMESTAMP"
        kinds = {"string": "TEXT", "boolean": "BOOLEAN", "datetime64": date, "integer": "BIGINT"}
        return kinds.get(pd.api.types.infer_dtype(series), "DOUBLE PRECISION")


CONNECTIONS = {
    "sqlite": lambda: closing(sqlite3.connect(":memory:")),
    "duckdb": duckdb.connect,
    "postgres": postgres,
    "mysql": mariadb,
}


@contextmanager
def open_database(dialect):
    with CONNECTIONS[dialect]() as connection:
        yield Database(dialect, connection.cursor())


def assert_equals_predict(database, tree, rows, types=None, proba=True):
    rows = database.storable(rows)
    database.fill(rows, types)
    proba = proba and tree.classes is not None
    result = database.run(tree.to_sql("cases", database.dialect, proba=proba, leaf=True))
    added = [f"probability_{label}" for label in tree.classes] if proba else []
    leaves = [f"leaf_{at}" for at in range(len(tree.trees))] if tree.model.is_forest else ["leaf"]
    assert list(result) == [*map(str, rows), "prediction", *added, *leaves]
    assert [result[name] for name in leaves] == tree.apply(rows).reshape(len(rows), -1).T.tolist()
    if tree.classes is None:
        assert result["prediction"] == pytest.approx(tree.predict(rows).tolist(), abs=1e-13, rel=0)
    else:
        assert result["prediction"] == tree.predict(rows).tolist()
    if proba:
        assert np.transpose([result[name] for name in added]) == pytest.approx(
            tree.predict_proba(rows), abs=1e-13
        )
