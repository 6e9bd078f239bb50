"""`eosin record --snapshot`: the latest events in memory, written on a signal and at the end."""
import json
import re
import resource
import signal
from pathlib import Path

import pytest

from conftest import EOSIN
from rig import PUPPET, Trace, pause, run, state_of, wait_until
from test_program_faults import events_by_pid, victims


def snapshots_of(trace):
    return [Trace(Path(each["path"]), each) for each in trace.summary["snapshots"]]


def take(recording):
    """Signals the recorder, and returns the snapshot once it is there."""
    before = set(recording.trace.glob("snapshot-*"))
    recording.process.send_signal(signal.SIGUSR1)
    path, = wait_until(lambda: set(recording.trace.glob("snapshot-*")) - before)
    return Trace(path)


def size_of(snapshot):
    return sum(file.stat().st_size for file in snapshot.path.rglob("*") if file.is_file())


def facts_first(snapshot):
    """The replayed facts, having checked that they precede every event."""
    events = snapshot.events()
    facts = [event for event in events if event["context"].get("replayed")]
    assert events[:len(facts)] == facts
    return sorted((fact["fields"]["id"], fact["fields"]["name"]) for fact in facts)


@pytest.mark.parametrize("size", [4, 256])
def test_only_the_latest_events_are_kept_and_all_are_accounted_for(rig, size):
    trace = rig.record("emit 200000", options=[f"--snapshot={size}k", "--blocking"])
    snapshot, = snapshots_of(trace)
    kept = snapshot.summary["events"]
    assert snapshot.sequences() == {0: list(range(200_000 - kept, 200_000))}
    assert (trace.summary["events"], trace.summary["overwritten"]) == (200_000, 200_000 - kept)
    assert size_of(snapshot) == snapshot.summary["bytes"] == trace.summary["bytes"]
    data = size_of(snapshot) - (snapshot.path / "metadata").stat().st_size
    assert size * 1024 * (0.9 if size > 4 else 0.5) < data <= size * 1024
    assert len(snapshot.babeltrace()) == kept
    assert (snapshot.discarded, snapshot.info()["lost_packets"]) == (0, 0)
    assert list(trace.path.iterdir()) == [snapshot.path]


def test_a_signal_takes_a_snapshot_and_does_not_reach_the_program(rig):
    recording = rig.recorded_puppet("--snapshot")
    recording.tell("emit 100")
    first = take(recording)
    recording.tell("emit 50")
    trace = recording.finish()
    assert first.sequences() == {0: list(range(100))}
    assert [(each["cause"], each["events"]) for each in trace.summary["snapshots"]] == \
        [("signal", 100), ("end", 150)]
    uuids = {re.search(r'uuid = "(.*)"', (each.path / "metadata").read_text())[1]
             for each in snapshots_of(trace)}
    assert len(uuids) == 2


def test_a_running_process_is_recorded_into_memory(rig):
    puppet = rig.puppet("state 1 1")
    recording = rig.join(puppet.pid, "--snapshot=1M")
    puppet.tell("emit 10")
    assert take(recording).sequences() == {0: list(range(10))}
    last = snapshots_of(recording.finish(interrupt=True))[-1]
    assert facts_first(last) == [(1, "name-1")]


def test_facts_come_first_and_once_each_though_their_events_are_overwritten(rig):
    recording = rig.recorded_puppet("--snapshot=64k", "--blocking")
    recording.tell("state 1 1", "state 2 2", "state 2 3", "emit 50000")
    for _ in range(2):
        assert facts_first(take(recording)) == [(1, "name-1"), (2, "name-3")]
    last = snapshots_of(recording.finish())[-1]
    assert facts_first(last) == [(1, "name-1"), (2, "name-3")]
    assert len(last.babeltrace()) == last.summary["events"] + 2


def test_the_facts_of_a_process_that_has_left_stay_as_long_as_its_events(rig):
    script = f"{PUPPET} 'state 1 1' 'emit 10'; sleep 0.4; {PUPPET} 'state 2 2' \"emit $0\""
    for later, facts in ((10, [1, 2]), (50_000, [2])):
        trace = rig.record(command=["sh", "-c", script, later],
                           options=["--snapshot=64k", "--blocking"])
        assert [fact for fact, _ in facts_first(snapshots_of(trace)[0])] == facts


def test_repeated_snapshots_of_many_facts_push_no_event_out(rig):
    recording = rig.recorded_puppet("--snapshot=128k")
    recording.tell("states 2000", "emit 100")
    for _ in range(8):
        info = take(recording).info()
        assert (info["events"], info["replayed"]) == (2100, 2000)


def test_a_snapshot_has_the_losses_of_its_span_and_no_older_ones(rig):
    recording = rig.recorded_puppet("--snapshot=1M", "--buffer-size", "128k")
    pause(recording.process)
    recording.tell("emit 100000")
    recording.process.send_signal(signal.SIGCONT)
    lossy = take(recording)
    info = lossy.info()
    assert info["events"] + info["discarded"] == 100_000
    assert info["discarded"] > 0 and not info["discarded_is_upper_bound"]
    assert len(lossy.babeltrace()) == info["events"] and lossy.discarded == info["discarded"]

    for _ in range(60):
        recording.tell("emit 1000")
        take(recording)
    trace = recording.finish()
    assert trace.summary["lost"] == info["discarded"]
    assert snapshots_of(trace)[-1].info()["loss_count"] == 0


def test_a_snapshot_in_ctf_2_reads_as_one_in_ctf_1(rig):
    def fields(*options):
        trace = rig.record("state 1 1", "mixed 500", options=["--snapshot", *options])
        return [(event["name"], event["fields"]) for event in snapshots_of(trace)[0].events()]

    assert len(expected := fields()) == 1502
    assert fields("--trace-format", "ctf2") == expected
    plain = rig.record("state 1 1", "mixed 500")
    assert [(event["name"], event["fields"]) for event in plain.events()] == expected[1:]


def test_a_snapshot_that_cannot_be_written_leaves_nothing_and_says_why(rig):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))

    trace = rig.record(command=["sh", "-c", f"ulimit -f unlimited; {PUPPET} 'emit 50000'"],
                       options=["--snapshot"], status=1, preexec_fn=limit_files)
    assert re.fullmatch(f"cannot write the snapshot {trace.path}/snapshot-.*: File too large",
                        trace.summary["write_error"])
    assert trace.summary["snapshots"] == [] and list(trace.path.iterdir()) == []


def test_overlapping_snapshots_are_read_as_one_trace_with_a_note(rig):
    recording = rig.recorded_puppet("--snapshot=64k", "--blocking")
    held = set()
    for count in (1000, 1000, 0, 2000, 20_000, 500):
        recording.tell(f"emit {count}")
        held.update(take(recording).sequences()[0])
    trace = recording.finish()
    assert trace.sequences() == {0: sorted(held)}
    done = run(EOSIN, "info", trace.path, "--json")
    assert json.loads(done.stdout)["events"] == len(held) < 24_500
    assert "7 snapshots are read as one trace" in done.stderr


def test_p1_killed_writers_keep_their_events_in_a_snapshot(rig):
    trace = rig.record("kill 20 1000", options=["--snapshot=1G", "--blocking"])
    snapshot, = snapshots_of(trace)
    returned, recorded = victims(trace.stdout), events_by_pid(snapshot)
    assert len(returned) == 20
    for pid, count in returned.items():
        assert recorded[pid] in (count, count + 1)
    assert snapshot.sequences() == {0: list(range(20_000))}


def test_p2_a_stopped_writer_does_not_hold_a_snapshot_up(rig):
    recording = rig.recorded_puppet("--snapshot=1G", "--blocking")
    (pid, count), = victims(recording.tell("stop")).items()
    recording.tell("emit 1000")
    snapshot = take(recording)
    assert state_of(pid) == "T"
    assert events_by_pid(snapshot)[pid] in (count, count + 1)
    assert snapshot.sequences() == {0: list(range(1000))}


@pytest.mark.parametrize("options, message", [
    (["--snapshot=1k"], "at least 4k"),
    (["--snapshot", "8M"], "as in --snapshot=8M"),
    (["--snapshot", "--before", "1ms"], "--before is about the snapshots of a rule"),
    (["--snapshot-when", "trade > 1ms"], "trade"),
    (["--snapshot-when", "a:b[x > 1]", "--after", "5"], "--after"),
    (["--snapshot-when", "a:b[x > 1]", "--worst-so-far"], "no event is worse than another"),
])
def test_a_mistake_is_refused_before_anything_is_made(eosin, tmp_path, options, message):
    done = eosin("record", "-o", tmp_path / "out", *options, "--", "touch", tmp_path / "ran",
                 status=2)
    assert message in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_has_files_is_refused(eosin, tmp_path):
    (tmp_path / "precious").touch()
    assert "never overwrites" in eosin("record", "--snapshot", "-o", tmp_path, "true",
                                       status=1).stderr
