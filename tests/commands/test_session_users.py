"""Root's daemon and users' daemons, in a mount namespace with a /dev/shm of its own."""
import grp
import json
import os
import shutil
from pathlib import Path

import pytest

from conftest import BUILD, EOSIN
from rig import PUPPET, Trace, isolated, run, wait_until

ROOT, MEMBER, COLLEAGUE, STRANGER = 0, 61001, 61002, 61003
GROUP = grp.getgrgid(65534)


class Machine:
    """Its paths are under /dev/shm; outside() gives them as this process sees them."""

    def __init__(self, rig):
        self.rig = rig
        self.holder = rig.start([*isolated("--mount"), "sh", "-c",
                                 "mount -t tmpfs own /dev/shm && echo done && exec cat"])
        self.holder.answer()
        self.outside("/dev/shm/bin").mkdir()
        for file in (EOSIN, PUPPET, BUILD / "src/tracer/libeosin.so.1"):
            shutil.copy(file, self.outside("/dev/shm/bin"))

    def outside(self, path):
        return Path(f"/proc/{self.holder.pid}/root{path}")

    def words(self, user, program, *words, runtime=None):
        groups = f"--groups={GROUP.gr_gid}" if user in (MEMBER, COLLEAGUE) else "--clear-groups"
        return ["nsenter", "--mount", "--root", "--wd", f"--target={self.holder.pid}", "setpriv",
                f"--reuid={user}", f"--regid={user}", groups,
                "env", "-u", "EOSIN_RUNTIME_DIR", "HOME=/dev/shm",
                *([f"EOSIN_RUNTIME_DIR={runtime}"] if runtime else []),
                "LD_LIBRARY_PATH=/dev/shm/bin", f"/dev/shm/bin/{program}", *words]

    def eosin(self, user, *words, status=0, runtime=None):
        group = [f"--group={GROUP.gr_name}"] * (user != STRANGER)
        return run(*self.words(user, "eosin", *group, *words, runtime=runtime), status=status)

    def puppet(self, user):
        puppet = self.rig.start(self.words(user, "puppet", "-"))
        puppet.tell("pid")
        return puppet

    def begin(self, user, name):
        self.eosin(user, "create", name, "-o", f"/dev/shm/{name}")
        self.eosin(user, "enable-event", "-u", "-a")
        self.eosin(user, "start")
        return Trace(self.outside(f"/dev/shm/{name}"))

    def daemon(self, user):
        options = [f"--group={GROUP.gr_name}"] * (user == ROOT)
        daemon = self.rig.start(self.words(user, "eosin", "daemon", *options))
        wait_until(lambda: "is serving" in daemon.log.read_text() or daemon.process.poll())
        assert daemon.process.poll() is None, daemon.log.read_text()


@pytest.fixture
def machine(rig):
    if os.geteuid() != 0:
        pytest.skip("only root can act as several users")
    made = Machine(rig)
    made.daemon(ROOT)
    return made


def test_roots_daemon_traces_every_users_programs_from_their_first_event(machine):
    running = machine.puppet(COLLEAGUE)
    trace = machine.begin(MEMBER, "all")
    only = machine.begin(ROOT, "only")
    machine.eosin(ROOT, "track", "-u", f"--vuid={STRANGER}")
    running.tell("emit 3")
    run(*machine.words(STRANGER, "puppet", "emit 4"))
    listed = json.loads(machine.eosin(MEMBER, "list", "-u", "--json").stdout)["programs"]
    assert [(program["pid"], program["uid"]) for program in listed] == [(running.pid, COLLEAGUE)]
    machine.eosin(ROOT, "destroy", "-a")

    assert trace.sequences() == {0: [0, 1, 2, 0, 1, 2, 3]} and trace.info()["discarded"] == 0
    assert only.sequences() == {0: [0, 1, 2, 3]}
    assert {path.stat().st_uid for path in trace.path.rglob("*")} == {MEMBER}
    assert not trace.path.stat().st_mode & 0o007


def test_roots_daemon_names_the_programs_that_a_users_own_holds(machine):
    machine.daemon(STRANGER)
    own = machine.begin(STRANGER, "own")
    held, roots = machine.puppet(STRANGER), machine.puppet(ROOT)
    machine.begin(ROOT, "all")
    untraced = json.loads(machine.eosin(ROOT, "list", "--json").stdout)["untraced"]
    assert [each["pid"] for each in untraced] == [held.pid]
    held.tell("emit 2")
    roots.tell("emit 50")
    machine.eosin(STRANGER, "destroy")
    assert own.sequences() == {0: [0, 1]}


def test_c5_a_stranger_is_refused_and_can_read_no_buffer(machine):
    machine.daemon(STRANGER)
    machine.puppet(ROOT)
    machine.begin(ROOT, "all")
    refused = machine.eosin(STRANGER, "list", status=1, runtime="/dev/shm/eosin-0")
    assert "Permission denied" in refused.stderr
    assert "Permission denied" in machine.eosin(
        MEMBER, "list", status=1, runtime=f"/dev/shm/eosin-{STRANGER}").stderr

    folder = machine.outside("/dev/shm/eosin-0")
    assert [path.name for path in folder.iterdir() if path.stat().st_mode & 0o007] == ["collector"]
    (folder / "control").chmod(0o666)
    assert "another user's" in machine.eosin(
        STRANGER, "list", status=1, runtime="/dev/shm/eosin-0").stderr


def test_c5_a_member_has_only_their_own_sessions_and_rights(machine):
    machine.begin(MEMBER, "mine")
    assert "no session" in machine.eosin(COLLEAGUE, "destroy", "mine", status=1).stderr
    assert json.loads(machine.eosin(COLLEAGUE, "list", "--json").stdout)["sessions"] == []
    assert "only root" in machine.eosin(MEMBER, "daemon", "--stop", status=1).stderr

    vault = machine.outside("/dev/shm/vault")
    vault.mkdir(0o755)
    machine.outside("/dev/shm/mine/archives").symlink_to("/dev/shm/vault")
    os.lchown(machine.outside("/dev/shm/mine/archives"), MEMBER, MEMBER)
    for words in (["rotate"], ["create", "a", "-o", "/dev/shm/vault"],
                  ["create", "b", "--shm-path", "/dev/shm/vault", "--no-output"]):
        assert "Permission denied" in machine.eosin(MEMBER, *words, status=1).stderr
    machine.eosin(MEMBER, "create", "c", "--snapshot", "-o", "/dev/shm/vault")
    machine.eosin(MEMBER, "enable-event", "-u", "-a")
    machine.eosin(MEMBER, "start")
    assert "Permission denied" in machine.eosin(MEMBER, "snapshot", "record", status=1).stderr
    assert list(vault.iterdir()) == []


def test_c5_links_in_a_users_folder_do_not_steer_roots_daemon(machine):
    precious = machine.outside("/dev/shm/precious")
    precious.mkdir(0o700)
    (precious / "1-1-1.eosin").write_bytes(b"root's own")
    folder = machine.outside(f"/dev/shm/eosin-{STRANGER}")
    folder.mkdir(0o700)
    os.chown(folder, STRANGER, STRANGER)
    for name in ("2-1-1.eosin", "collector", ".collector"):
        (folder / name).symlink_to("/dev/shm/precious/1-1-1.eosin")
    os.link(precious / "1-1-1.eosin", folder / "3-1-1.eosin")
    os.mkfifo(folder / "4-1-1.eosin")
    machine.outside(f"/dev/shm/eosin-{COLLEAGUE}").symlink_to("/dev/shm/precious")

    trace = machine.begin(ROOT, "all")
    run(*machine.words(STRANGER, "puppet", "emit 4"))
    machine.eosin(ROOT, "destroy")
    assert trace.sequences() == {0: [0, 1, 2, 3]}
    assert [path.read_bytes() for path in precious.iterdir()] == [b"root's own"]
