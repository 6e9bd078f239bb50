"""record -p of a process that the daemon holds."""
import json
import re
import signal

import pytest

from rig import Trace, run, wait_until
from test_session_users import ROOT, STRANGER, machine  # noqa: F401

FLOW = "trade = shop:order -> shop:fill(id)"
VARYING = ("output", "bytes", "duration_ns", "flows", "rules", "snapshots")


def hold(daemon):
    daemon("create", "own", "-o", "own")
    daemon("enable-event", "-u", "test:event")
    daemon("start")
    return Trace(daemon.home / "own")


def sessions(daemon):
    return [session["name"] for session in daemon.json("list")["sessions"]]


def snapshots(trace):
    return [Trace(snapshot["path"]) for snapshot in trace.summary["snapshots"]]


def outcome(rig, options):
    """All that a user sees of a recording, but for times and pids."""
    puppet, other = rig.puppet("state 1 10"), rig.puppet()
    recording = rig.join(puppet.pid, *options)
    other.tell("mixed 2", "emit 2")
    puppet.tell("mixed 10", "emit 5")
    puppet.finish()
    trace = recording.finish()
    parts = snapshots(trace) if "snapshots" in trace.summary else [trace]
    summary = trace.summary
    assert summary["bytes"] == sum(path.stat().st_size for path in trace.path.rglob("*")
                                   if path.is_file())
    return {
        "members": list(summary),
        "figures": {key: value for key, value in summary.items()
                    if key not in VARYING},
        "snapshots": [(each["cause"], each.get("rule"), each["events"], each["replayed"],
                       each["is_short"], each["lost_is_exact"])
                      for each in summary.get("snapshots", [])],
        "said": re.sub(r"\d+", "N", trace.stderr),
        "files": sorted(re.sub(r"\d{4,}", "N", str(path.relative_to(trace.path)))
                        for path in trace.path.rglob("*")),
        "events": [[(event["name"], event["fields"], list(event["context"]))
                    for event in part.events()] for part in parts],
    }


@pytest.mark.parametrize("options", [
    ["--buffer-size", "1M", "--blocking", "--context", "vuid,cpu_id", "--trace-format", "ctf2"],
    ["-e", "shop:*,test:event,shop:ordr", "-x", "shop:fill", "--loglevel", "DEBUG"],
    ["--filter", "id > 4", "--flow", FLOW, "--rule", "slow: trade > 1h"],
    ["-e", "nothing"],
    ["--filter", "idd > 4"],
    ["--snapshot=1M"],
    ["--snapshot-when", "third: test:event[seq == 3]", "--before", "1h", "--after", "1h"],
])
def test_a_user_sees_what_record_gives_alone(rig, daemon, options):
    alone = outcome(rig, options)
    assert daemon.pid() is None
    hold(daemon)
    assert outcome(rig, options) == alone
    assert sessions(daemon) == ["own"]


def test_several_record_one_process_beside_the_current_session(rig, daemon):
    puppet, own = rig.puppet(), hold(daemon)
    first = rig.join(puppet.pid)
    puppet.tell("emit 2")
    second = rig.join(puppet.pid)
    puppet.tell("emit 2")
    assert sessions(daemon) == ["own", *(f"record-{puppet.pid}-by-{each.pid}"
                                         for each in (first, second))]
    assert first.finish(interrupt=True).sequences() == {0: [0, 1, 2, 3]}
    puppet.tell("emit 1")
    assert second.finish(interrupt=True).sequences() == {0: [2, 3, 4]}
    assert rig.join(puppet.pid, "--duration", "100ms").finish().summary["duration_ns"] >= 1e8
    daemon("destroy")
    assert own.sequences() == {0: [0, 1, 2, 3, 4]}


def test_losses_are_counted_by_name(rig, daemon):
    puppet = rig.puppet()
    hold(daemon)
    recording = rig.join(puppet.pid)
    puppet.tell("large 3000000 2", "emit 3")
    trace = recording.finish(interrupt=True)
    trace.assert_accounts_for(5)
    assert trace.summary["lost_by_name"] == {"test:large": 2}


def test_a_killed_record_leaves_a_whole_trace_and_nothing_in_the_daemon(rig, daemon):
    puppet = rig.puppet()
    hold(daemon)
    recording = rig.join(puppet.pid, "--blocking")
    watching = rig.join(puppet.pid, "--snapshot-when", "test:event[seq < 0]")
    puppet.tell("emit 1000")
    recording.close()
    watching.close()
    wait_until(lambda: sessions(daemon) == ["own"])
    assert daemon.json("list-triggers")["triggers"] == []
    daemon("daemon", "--stop")
    assert len(Trace(recording.trace).babeltrace()) == 1000


@pytest.mark.parametrize("end", ["stop", "kill", "destroy"])
def test_the_end_of_its_session_is_a_failure_with_what_was_written(rig, daemon, end):
    puppet = rig.puppet()
    hold(daemon)
    recording = rig.join(puppet.pid)
    puppet.tell("emit 7")
    if end == "kill":
        wait_until(lambda: Trace(recording.trace).info(status=None)["events"] == 7)
        daemon.kill()
    else:
        daemon(*(["daemon", "--stop"] if end == "stop" else ["destroy", "-a"]))
    trace = recording.finish(status=1)
    assert "ended" in trace.summary["write_error"] and not trace.summary["lost_is_exact"]
    assert trace.summary["events"] == 7


def test_it_outlasts_the_session_that_made_the_daemon_hold_the_process(rig, daemon):
    puppet = rig.puppet()
    for _ in range(5):
        hold(daemon)
        path, words = rig.recorder(["-p", puppet.pid])
        recording = rig.start(words, path)
        daemon("destroy")
        wait_until(lambda: "recording process" in recording.log.read_text())
        puppet.tell("emit 3")
        assert recording.finish(interrupt=True).summary["events"] == 3


def test_snapshots_on_a_signal_and_on_a_rule_with_its_commands(rig, daemon, monkeypatch):
    puppet, other = rig.puppet(), rig.puppet()
    hold(daemon)
    monkeypatch.setenv("ONLY_RECORDS", "own")
    recording = rig.join(puppet.pid, "--snapshot=1M", "--flow", FLOW, "--snapshot-when",
                         "trade > 1ns", "--cooldown", "1h", "--print-json", "--run",
                         'echo "$ONLY_RECORDS $EOSIN_TRIGGER $EOSIN_FLOW $EOSIN_SNAPSHOT"')
    other.tell("mixed 5")
    puppet.tell("mixed 3")
    wait_until(lambda: "wrote" in recording.log.read_text())
    recording.process.send_signal(signal.SIGUSR1)
    wait_until(lambda: recording.log.read_text().count("wrote") == 2)
    trace = recording.finish(interrupt=True)
    by_rule, by_signal, last = trace.summary["snapshots"]
    assert [each["cause"] for each in (by_rule, by_signal, last)] == ["rule", "signal", "end"]
    assert by_signal["path"].endswith("-1") and last["path"].endswith("-2")
    counts = trace.summary["trigger"]
    assert (counts["violations"], counts["suppressed"], counts["snapshots"]) == (3, 2, 1)
    line, echoed = trace.stdout.splitlines()
    assert echoed == f"own when trade {by_rule['path']}"
    firing = json.loads(line)
    assert firing["snapshot"] == by_rule["path"] and firing["events"][0]["fields"]["id"] == 0


def test_the_end_waits_for_the_rest_of_a_snapshot(rig, daemon):
    puppet = rig.puppet()
    hold(daemon)
    recording = rig.join(puppet.pid, "--snapshot-when", "test:event[seq == 0]", "--after", "1h")
    puppet.tell("emit 1")
    recording.process.send_signal(signal.SIGINT)
    wait_until(lambda: "recording the rest of a snapshot" in recording.log.read_text())
    puppet.tell("emit 5")
    snapshot, = snapshots(recording.finish(interrupt=True))
    assert snapshot.sequences() == {0: list(range(6))}


def test_a_refusal_leaves_nothing_behind_and_overwrites_nothing(rig, daemon):
    puppet, own = rig.puppet(), hold(daemon)
    assert "never overwrites" in daemon("record", "-p", puppet.pid, "-o", own.path, status=1).stderr
    done = daemon("record", "-p", puppet.pid, "-o", "new", "--snapshot-when", "test:event",
                  "--worst-so-far", status=2)
    assert "--worst-so-far" in done.stderr and not (daemon.home / "new").exists()
    assert sessions(daemon) == ["own"]


def test_a_holder_that_is_not_the_daemon_is_named(rig, daemon):
    puppet = rig.puppet()
    holder = rig.join(puppet.pid)
    hold(daemon)
    done = daemon("record", "-p", puppet.pid, status=1)
    assert done.stderr.count(f"another collector (process {holder.pid})") == 1


def test_root_records_through_the_daemon_of_the_processs_user(machine):  # noqa: F811
    machine.daemon(STRANGER)
    machine.begin(STRANGER, "own")
    puppet = machine.puppet(STRANGER)
    puppet.tell("state 1 10")
    done = run(*machine.words(ROOT, "eosin", "record", "-p", str(puppet.pid), "--duration", "50ms",
                              "-o", "/dev/shm/joined"))
    assert f"the daemon of user {STRANGER} holds the process" in done.stderr
    assert Trace(machine.outside("/dev/shm/joined")).info()["replayed"] == 1


def test_root_gives_that_user_only_a_folder_that_it_has_just_made(machine):  # noqa: F811
    machine.daemon(STRANGER)
    machine.begin(STRANGER, "own")
    puppet = machine.puppet(STRANGER)

    def record(folder, status):
        run(*machine.words(ROOT, "eosin", "record", "-p", str(puppet.pid), "--duration", "10ms",
                           "-o", f"/dev/shm/{folder}"), status=status)

    def owner(folder):
        status = machine.outside(f"/dev/shm/{folder}").stat()
        return status.st_uid, status.st_gid

    record("above/new/", 0)
    assert (owner("above"), owner("above/new")) == ((0, 0), (STRANGER, STRANGER))
    machine.outside("/dev/shm/old").mkdir(0o755)
    machine.outside("/dev/shm/link").symlink_to("old")
    for folder in ("old", "link", "link/"):
        record(folder, 1)
        assert owner("old") == (0, 0)
