"""Session commands against a daemon in the rig's own runtime folder."""
import json
import os
import signal
import socket
import struct

import pytest


class Daemon:
    """`daemon("create", "web")` runs a command. The first that needs the daemon starts it."""

    def __init__(self, rig, home, eosin):
        self.rig = rig
        self.home = home
        self.eosin = eosin

    def __call__(self, *words, **options):
        return self.eosin(*words, **{"cwd": self.home, "timeout": 60, **options})

    def json(self, *words, **options):
        """The result of the command's last request."""
        return json.loads(self(*words, "--json", **options).stdout.splitlines()[-1])

    def connect(self):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(60)
        try:
            connection.connect(str(self.rig.runtime / "control"))
        except OSError:
            connection.close()
            raise
        return connection

    def request(self, op, **members):
        """The whole answer to one request of the protocol. The daemon must be running."""
        with self.connect() as connection, connection.makefile("rw") as lines:
            print(json.dumps({"version": 1, "op": op, **members}), file=lines, flush=True)
            return json.loads(lines.readline())

    def pid(self):
        """Of the daemon that listens now, or None."""
        try:
            with self.connect() as connection:
                peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        except (FileNotFoundError, ConnectionRefusedError):
            return None
        return struct.unpack("iII", peer)[0]

    def kill(self):
        from rig import state_of, wait_until

        pid = self.pid()
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: state_of(pid) in (None, "Z") and not self.pid())

    def close(self):
        from rig import state_of, wait_until

        pid = self.pid()
        if not pid or pid == os.getpid():
            return
        try:
            self("daemon", "--stop", timeout=30, status=None)
            wait_until(lambda: state_of(pid) in (None, "Z"), seconds=10)
        finally:
            if state_of(pid) not in (None, "Z"):
                os.kill(pid, signal.SIGKILL)


@pytest.fixture
def daemon(rig, eosin, tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    for name in ("EOSIN_HOME", "LTTNG_HOME"):
        monkeypatch.delenv(name, raising=False)
    made = Daemon(rig, home, eosin)
    yield made
    made.close()
