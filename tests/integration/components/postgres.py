"""PostgreSQL: the one on PATH or Debian's if there is one, and otherwise conda-forge's."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg

from tests.integration.components import cache
from tests.integration.components.process import PATIENCE_SECONDS, environment, free_ports, wait_until

PASSWORD = "correct-horse"
_PINS = cache.PINS / "postgres.txt"
# It refuses to run as root.
_NOBODY = 65534
_SETTINGS = (
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "fsync=off",
    "full_page_writes=off",
    "shared_buffers=64MB",
    "deadlock_timeout=100ms",
)


def install():
    """Return the folder of its programs."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    if debian := sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return debian[-1].parent
    return cache.conda_environment("postgres", _PINS)


class Postgres:
    def __init__(self, home, log):
        self._programs, self._home, self._log = _within_reach(install(), home), home, log
        self._as = {"cwd": home, "env": environment(LC_ALL="C")}
        if os.getuid() == 0:
            os.chown(home, _NOBODY, _NOBODY)
            self._as |= {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
        (home / "password").write_text(PASSWORD)
        (home / "password").chmod(0o644)
        options = [
            "--username=seamline",
            "--pwfile=password",
            "--auth=password",
            "--encoding=UTF8",
            "--no-sync",
        ]
        subprocess.run(
            [self._programs / "initdb", *options, "data"], check=True, capture_output=True, **self._as
        )
        [self.port] = free_ports(1)
        self._numbers = count(1)

    def url(self, database="postgres"):
        return f"postgresql://seamline:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        """Return the URL of an empty database."""
        name = f"record_{next(self._numbers)}"
        self.run(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def run(self, statement, url=None):
        with psycopg.connect(url or self.url(), autocommit=True) as db:
            cursor = db.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def start(self):
        settings = [f"--{each}" for each in (*_SETTINGS, f"port={self.port}")]
        with self._log.open("ab") as log:
            command = [self._programs / "postgres", "-D", "data", *settings]
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._as)
        wait_until(lambda: self._process.poll() is not None or self._is_ready())
        assert self._is_ready(), self._log.read_text()

    def stop(self, how=signal.SIGINT):
        """Without waiting for its clients."""
        self._process.send_signal(how)
        self._process.wait(PATIENCE_SECONDS)

    def _is_ready(self):
        return psycopg.pq.PGconn.ping(self.url().encode()) == psycopg.pq.Ping.OK


def _within_reach(programs, home):
    """Another user may not enter root's cache, and a copy would still look there."""
    if os.getuid() != 0 or not programs.is_relative_to(cache.CACHE):
        return programs
    create = ["micromamba", "create", "--quiet", "--yes", "--prefix", home / "programs", "--file", _PINS]
    subprocess.run([*create, "--override-channels", "--channel", "conda-forge"], check=True)
    return home / "programs/bin"


@contextmanager
def running(folder):
    """Yield a server on a free port. Its log is in the folder; its data is where its user can reach it."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="seamline-postgres-") as home:
        server = Postgres(Path(home), folder / "postgres.log")
        try:
            server.start()
            yield server
        finally:
            server.stop(signal.SIGQUIT)  # With no last checkpoint.
