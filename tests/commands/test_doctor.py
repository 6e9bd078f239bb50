"""eosin doctor finds real faults, gives their remedies, and leaves nothing behind."""
import json
import os
import resource
import socket

import pytest

from conftest import EOSIN
from recover_fixtures import cut_short, freeze, kill
from rig import run, wait_until
from test_program_faults import on_small_disk


def findings(output, check):
    return [found for found in json.loads(output)["findings"] if found["check"] == check]


@pytest.fixture
def doctor(daemon):
    return lambda check, **options: findings(daemon("doctor", "--json", **options).stdout, check)


def test_a_sound_machine_records_and_nothing_is_left_or_started(daemon):
    output = daemon("doctor", "--json").stdout
    assert json.loads(output)["can_record"]
    for check in ("recording", "leftovers", "file-size"):
        assert [found["status"] for found in findings(output, check)] == ["ok"]
    assert "none runs" in findings(output, "daemon")[0]["detail"]
    assert "Recording works" in daemon("doctor").stdout.splitlines()[-1]
    assert list(daemon.rig.runtime.iterdir()) == list(daemon.home.iterdir()) == []


def test_the_clock_is_the_one_that_programs_choose(doctor, rig, monkeypatch):
    for chosen in ("", "monotonic"):
        monkeypatch.setenv("EOSIN_CLOCK", chosen)
        puppet = rig.puppet()
        with rig.buffers()[0].open("rb") as buffer:
            counts_cycles = 2 in buffer.read(16)[12:]
        puppet.finish()
        assert ("programs read the cycle counter" in doctor("clock")[0]["detail"]) == counts_cycles
        assert doctor("recording")[0]["status"] == "ok"


def test_p9_an_unusable_runtime_folder_is_explained(doctor, rig, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    rig.runtime.chmod(0o777)
    [found] = doctor("runtime")
    assert "others can write to it (mode 0777)" in found["detail"] and found["remedy"]
    assert "only record -- COMMAND works" in doctor("recording")[0]["detail"]

    monkeypatch.setenv("EOSIN_RUNTIME_DIR", str(tmp_path / "no/such"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "none"))
    assert "No such file" in doctor("runtime", status=1)[0]["detail"]
    assert doctor("recording", status=1)[0]["status"] == "failed"


def test_p9_a_full_runtime_folder_is_explained(daemon, tmp_path):
    small = tmp_path / "small"
    done = run(*on_small_disk(small, "1M", f"cat /dev/zero >{small}/filler; cd {small}; "
                              f"EOSIN_RUNTIME_DIR={small} TMPDIR={small} {EOSIN} doctor --json"),
               status=1)
    assert "--shm-size" in findings(done.stdout, "runtime")[0]["remedy"]
    for check in ("recording", "output"):
        assert "No space left on device" in findings(done.stdout, check)[0]["detail"]


def test_low_limits_are_named(doctor):
    def limit(which, value):
        return {"preexec_fn": lambda: resource.setrlimit(which, (value, value))}

    assert "ulimit -Hn" in doctor("descriptors", **limit(resource.RLIMIT_NOFILE, 64))[0]["remedy"]
    assert "too little" in doctor("file-size", **limit(resource.RLIMIT_FSIZE, 8 << 20))[0]["detail"]
    [found] = doctor("recording", status=1, **limit(resource.RLIMIT_FSIZE, 1 << 20))
    assert "ulimit -f" in found["remedy"]


def test_leftovers_are_listed_with_a_command_that_works(doctor, rig):
    recording = cut_short(rig)
    [found] = doctor("leftovers")
    assert str(recording.trace) in found["detail"] and "still runs" in found["detail"]
    run(EOSIN, *found["remedy"].split('"')[-2].split()[1:])
    assert doctor("leftovers")[0]["status"] == "ok"


def test_the_daemons_troubles_are_passed_on(doctor, daemon, tmp_path):
    puppet, held = daemon.rig.puppet(), daemon.rig.puppet()
    daemon.rig.join(held.pid)
    daemon("create", "web", "-o", tmp_path / "web")
    daemon("enable-event", "-u", "-a")
    (tmp_path / "web/ust/channel0").touch()
    daemon("start")
    puppet.tell("emit 10")
    wait_until(lambda: daemon("status", status=None).returncode == 1)
    running, failing, untraced = doctor("daemon")
    assert running["status"] == "ok" and f"process {daemon.pid()}" in running["detail"]
    assert 'session "web" is losing events' in failing["detail"]
    assert f"process {held.pid} (puppet) is not traced" in untraced["detail"]


@pytest.mark.heavy
def test_a_daemon_that_does_not_answer_is_not_waited_for(doctor, daemon):
    daemon("create", "web")
    pid = daemon.pid()
    freeze(pid)
    try:
        assert doctor("daemon")[0]["status"] == "warning"
    finally:
        kill(pid)


def test_a_taken_live_port_and_a_missing_babeltrace_are_notes(doctor):
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            holder.bind(("127.0.0.1", 5344))
            holder.listen()
        except OSError:
            pytest.skip("something else has the live port, and may let it go at any time")
        assert "already in use" in doctor("live-port")[0]["detail"]
    assert doctor("babeltrace2")[0]["detail"].startswith("Babeltrace 2")
    assert doctor("babeltrace2", env={**os.environ, "PATH": "/none"})[0]["status"] == "note"


def test_a_chosen_runtime_folder_is_not_said_to_serve_the_group(doctor):
    assert "only if given --group" in doctor("group")[0]["detail"]
