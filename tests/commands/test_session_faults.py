"""Sessions against dead and stopped writers, a full disk, restarts, churn and bad clients."""
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from conftest import EOSIN
from rig import PUPPET, Trace, run, state_of, wait_until
from session_rig import BLOCKING, begin, chunks, end, status_of
from test_program_faults import events_by_pid, on_small_disk, victims

ENDINGS = ["stop", "rotate", "snapshot", "destroy"]


def begin_for(daemon, ending):
    """A snapshot's memory is made large enough for all that a victim may emit."""
    if ending == "snapshot":
        return begin(daemon, "web", create=["--snapshot"],
                     channel=[*BLOCKING, "--subbuf-size=1G", "--num-subbuf=2"])
    return begin(daemon, "web", channel=BLOCKING)


def conclude(daemon, ending, trace):
    result = daemon.json(*(["snapshot", "record"] if ending == "snapshot" else [ending]))
    return Trace(Path(result.get("path") or trace.path))


@pytest.mark.parametrize("ending", ENDINGS)
def test_p1_killed_writers_keep_their_events_and_hold_no_command_up(daemon, ending):
    trace = begin_for(daemon, ending)
    puppet = daemon.rig.puppet()
    returned = victims(puppet.tell("kill 100 100"))
    trace = conclude(daemon, ending, trace)
    recorded = events_by_pid(trace)
    assert len(returned) == 100
    for pid, count in returned.items():
        assert recorded[pid] in (count, count + 1)
    assert trace.sequences() == {0: list(range(10_000))} and trace.info()["discarded"] == 0


@pytest.mark.parametrize("ending", ENDINGS)
def test_p2_no_command_waits_for_a_stopped_writer(daemon, ending):
    trace = begin_for(daemon, ending)
    puppet = daemon.rig.puppet()
    (pid, count), = victims(puppet.tell("stop")).items()
    puppet.tell("emit 1000")
    trace = conclude(daemon, ending, trace)
    assert state_of(pid) == "T"
    assert events_by_pid(trace)[pid] in (count, count + 1)
    assert trace.sequences() == {0: list(range(1000))}


def test_c2_a_full_disk_is_said_counted_and_got_over_and_hurts_no_other_session(daemon, tmp_path):
    disk = tmp_path / "disk"
    held = daemon.rig.start(on_small_disk(
        disk, "3M", f"head -c 2000000 /dev/zero >{disk}/filler; {EOSIN} daemon -b; echo done; cat"))
    held.answer()
    inside = Path(f"/proc/{held.pid}/root{disk}")
    puppet = daemon.rig.puppet()
    good = begin(daemon, "good", channel=BLOCKING)
    daemon("create", "full", "-o", disk / "t")
    daemon("enable-event", "-u", "-a")
    daemon("start")

    puppet.tell("emit 200000")
    wait_until(lambda: status_of(daemon, "full")["write_error"])
    assert "No space left on device" in daemon("status", status=1).stdout
    wait_until(lambda: status_of(daemon, "full")["unwritten"] > 100_000)
    (inside / "filler").unlink()
    puppet.tell("emit 1000")
    wait_until(lambda: not status_of(daemon, "full")["write_error"])

    full = end(daemon, "full", Trace(tmp_path / "copy"), status=1)
    shutil.copytree(inside / "t", full.path)
    full.assert_accounts_for(201_000)
    assert full.sequences()[0][-1000:] == list(range(200_000, 201_000))
    assert len(full.babeltrace()) + full.discarded == 201_000
    assert end(daemon, "good", good).summary["events"] == 201_000


@pytest.mark.parametrize("is_killed", [False, True])
def test_c3_sessions_resume_in_a_new_chunk(daemon, is_killed):
    puppet = daemon.rig.puppet("state 7 1")
    idle = begin(daemon, "idle", start=False)
    trace = begin(daemon, "web", "test:*", "--filter", "seq != 12 || 0", start=False)
    daemon("add-context", "-u", "-t", "procname")
    daemon("enable-event", "-u", "test:fact")
    daemon("enable-rotation", "--size=1G")
    daemon("start")
    before = daemon.json("list")
    puppet.tell("emit 10")
    wait_until(lambda: trace.info(status=None)["events"] == 10)
    daemon.kill() if is_killed else daemon("daemon", "--stop")

    after = daemon.json("list")
    kept = ["name", "active", "output", "rotation", "current"]
    assert [[each[key] for key in kept] for each in after["sessions"]] == [
        [each[key] for key in kept] for each in before["sessions"]]
    puppet.tell("emit 5")
    assert not end(daemon, "web", trace).summary["lost_is_exact"]
    first, second = chunks(trace)
    assert (first.sequences(), second.sequences()) == ({0: list(range(10))}, {0: [10, 11, 13, 14]})
    assert second.fields("test:fact")[0]["id"] == 7
    assert all('procname = "puppet"' in line for line in trace.babeltrace())
    gap, = second.info()["losses"]
    assert gap["end_ns"] > gap["begin_ns"]
    assert not (idle.path / "archives").exists()


def test_c3_state_that_cannot_be_read_is_kept_and_named(daemon):
    (daemon.rig.runtime / "daemon.json").write_text('{"version": 1, "sess')
    assert "daemon.json.unread" in daemon("list").stderr
    assert (daemon.rig.runtime / "daemon.json.unread").read_text() == '{"version": 1, "sess'


def footprint(pid):
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return {"kib": int(status["RssAnon"].split()[0]), "threads": int(status["Threads"]),
            "descriptors": len(os.listdir(f"/proc/{pid}/fd"))}


@pytest.mark.unsanitized
def test_c4_five_thousand_sessions_leave_nothing_behind(daemon):
    puppet = daemon.rig.puppet()
    daemon("list")
    pid, sizes = daemon.pid(), []
    output = daemon.rig.folder / "trace-churn"
    with daemon.connect() as connection, connection.makefile("rw") as lines:
        def ask(op, **members):
            print(json.dumps({"version": 1, "op": op, **members}), file=lines, flush=True)
            return json.loads(lines.readline())["result"]

        for number in range(5000):
            ask("create", description={
                "name": "churn", "mode": "snapshot" if number % 2 else "local", "active": True,
                "output": str(output), "channels": [{"name": "a", "events": [{}]}]})
            puppet.tell("emit 1")
            assert ask("destroy")["status"]["events"] == 1
            shutil.rmtree(output, ignore_errors=True)
            if number in (499, 4999):
                ask("hello")
                sizes.append(footprint(pid))
    early, late = sizes
    assert late.pop("kib") - early.pop("kib") < 1024 and late == early
    assert daemon.json("list")["sessions"] == []


def test_commands_that_race_start_one_daemon(daemon):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: daemon("create", f"s{number}"), range(8)))
    assert len(daemon.json("list")["sessions"]) == 8
    assert "running already" in daemon("daemon", status=1).stderr


def test_the_daemon_ends_its_traces_when_its_folder_is_removed(daemon):
    trace = begin(daemon, "web")
    run(PUPPET, "emit 3")
    pid = daemon.pid()
    (daemon.rig.runtime / "control").unlink()
    wait_until(lambda: state_of(pid) in (None, "Z"))
    assert trace.sequences() == {0: [0, 1, 2]}


@pytest.mark.parametrize("line, complaint", [
    (b"", "JSON object"),
    (b"[1]", "JSON object"),
    (b'{"version": 1, "op": "fly"}', 'no request "fly"'),
    (b'{"version": 2, "op": "list"}', "version 1 of the protocol"),
    (b'{"version": 1, "op": "start", "session": 5}', '"session" must be a string'),
    (b'{"version": 1, "op": "create", "description": {"name": "../x"}}', "cannot name a session"),
    (b'{"version": 1, "op": "create", "description": {"name": "a", "output": "x"}}', "absolute"),
    (b'{"version": 1, "op": "create", "description": {"name": "a", "channels": [7]}}', "object"),
    (b"x" * (5 << 20), "4 MiB at most"),
], ids=lambda value: str(value)[:30])
def test_a_bad_request_gets_its_reason(daemon, line, complaint):
    daemon("list")
    with daemon.connect() as connection:
        try:
            connection.sendall(line + b"\n")
        except BrokenPipeError:
            pass
        assert complaint in json.loads(connection.makefile().readline())["error"]["message"]
    assert daemon.json("list")["sessions"] == []


def test_a_client_that_is_silent_or_never_reads_holds_nobody_up(daemon):
    trace = begin(daemon, "web")
    with daemon.connect() as silent, daemon.connect() as deaf:
        silent.sendall(b'{"version": 1, ')
        deaf.sendall(b'{"version": 1, "op": "describe"}\n' * 3000)
        run(PUPPET, "emit 3")
        assert end(daemon, "web", trace).summary["events"] == 3


def test_c2_rotation_on_a_disk_that_stays_full_leaves_all_readable_and_counted(daemon, tmp_path):
    disk = tmp_path / "disk"
    held = daemon.rig.start(on_small_disk(disk, "2M", f"{EOSIN} daemon -b; echo done; cat"))
    held.answer()
    daemon("create", "full", "-o", disk / "t")
    daemon("enable-event", "-u", "-a")
    daemon("enable-rotation", "--size=300k")
    daemon("start")
    run(PUPPET, "paced 300 1000")
    full = end(daemon, "full", Trace(tmp_path / "copy"), status=1)
    shutil.copytree(f"/proc/{held.pid}/root{disk}/t", full.path)
    full.assert_accounts_for(300_000)
    assert len(full.babeltrace()) == full.summary["events"] > 50_000


def test_an_output_that_is_removed_is_a_loss_and_is_made_again(daemon):
    puppet = daemon.rig.puppet()
    trace = begin(daemon, "web")
    puppet.tell("emit 10")
    daemon("stop")
    shutil.rmtree(trace.path)
    daemon("start")
    wait_until(lambda: status_of(daemon, "web")["unwritten"] == 10)
    puppet.tell("emit 5")
    end(daemon, "web", trace, status=1).assert_accounts_for(15)
    assert trace.sequences() == {0: [10, 11, 12, 13, 14]}


def test_a_session_whose_output_was_moved_archives_nobody_elses(daemon):
    first = begin(daemon, "first")
    run(PUPPET, "emit 3")
    daemon("stop")
    first.path.rename(first.path.with_name("trace-moved"))
    daemon("create", "second", "-o", first.path)
    assert "has been moved" in daemon("rotate", "first", status=1).stderr
    assert not (first.path / "archives").exists()
