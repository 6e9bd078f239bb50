"""`eosin record --snapshot-when`, and how its snapshots tell why they were taken."""
import json
import re
import signal

import pytest

from conftest import EOSIN
from rig import PROGRAMS, run, wait_until
from test_snapshots import size_of, snapshots_of

FLOW = "job = work:accepted -> work:begun(id) -> work:done(job)"


def record(rig, flows, stalls, *options, stall_us=30_000, **run_options):
    trace = rig.record(command=[PROGRAMS / "stalls", flows, stalls, stall_us],
                       options=["--blocking", "--flow", FLOW, *options], **run_options)
    trace.planted = set(map(int, re.findall(r"^stalled (\d+)$", trace.stdout, re.M)))
    assert len(trace.planted) == stalls
    return trace


def trigger_of(snapshot):
    return json.loads(run(EOSIN, "flows", snapshot.path, "--json").stdout)["trigger"]


def story(events):
    return [(event["time"], event["name"], event["fields"]) for event in events]


def stalled_ids(trace):
    return {trigger_of(each)["events"][0]["fields"]["id"] for each in snapshots_of(trace)}


@pytest.mark.unsanitized
def test_fifty_stalls_among_a_million_flows_are_caught_as_check_finds_them(rig):
    trace = record(rig, 1_000_000, 50, "--snapshot-when", "slow: job > 2ms", "--snapshot=256M",
                   "--before", "100us", "--after", "100us", stall_us=3000)
    *triggered, whole = snapshots_of(trace)
    assert whole.info()["by_name"]["work:done"] == 1_000_000
    verdict, = json.loads(run(EOSIN, "check", whole.path, "--json", "--examples", 10_000,
                              status=1).stdout)["rules"]
    counts = trace.summary["trigger"]
    assert counts["violations"] == counts["snapshots"] == verdict["violations"]
    assert (counts["checked"], counts["unchecked"]) == (3_000_000, 0)

    caught = sorted(story(trigger_of(snapshot)["events"]) for snapshot in triggered)
    assert caught == sorted(story(example["events"]) for example in verdict["examples"])
    assert trace.planted <= {flow[0][2]["id"] for flow in caught}


def test_a_snapshot_is_cut_to_the_event_at_before_and_after(rig):
    trace = record(rig, 100_000, 2, "--snapshot-when", "job > 25ms", "--snapshot",
                   "--before", "50us", "--after", "70us")
    snapshot, *_, whole = snapshots_of(trace)
    trigger = trigger_of(snapshot)
    begin, end = trigger["begin"] - 50_000, trigger["end"] + 70_000
    span = [f"--{name}={time // 10**9}.{time % 10**9:09}"
            for name, time in (("begin", begin), ("end", end))]
    fact, *events = snapshot.events()
    assert story(events) == story(whole.events(*span))
    assert fact["fields"] == {"id": 7, "name": "XNYS"}
    assert len(snapshot.babeltrace()) == len(events) + 1


def test_a_small_memory_still_holds_the_flow_when_a_slow_watcher_gives_its_verdict(rig):
    trace = record(rig, 200_000, 5, "--snapshot-when", "job > 25ms", "--snapshot=64k",
                   "--before", "0s", "--after", "0s")
    assert trace.planted <= {trigger_of(each)["events"][0]["fields"].get("id")
                             for each in snapshots_of(trace)[:-1]}
    assert size_of(snapshots_of(trace)[-1]) < 72 * 1024


def test_a_long_after_is_cut_rather_than_the_offender_overwritten(rig):
    trace = rig.record("paced 200 200", options=[
        "--snapshot=128k", "--blocking", "--snapshot-when", "test:event[seq == 1000]",
        "--before", "0s", "--after", "1h"])
    snapshot = snapshots_of(trace)[0]
    kept = snapshot.sequences()[0]
    assert 1000 in kept[:3] and kept == list(range(kept[0], kept[-1] + 1))
    assert snapshot.summary["is_short"] == (kept[-1] < 39_999)


def test_a_rule_that_always_holds_is_counted_in_full_and_the_space_is_kept(rig):
    trace = rig.record("emit 100000", options=[
        "--blocking", "--snapshot-when", "test:event", "--before", "0s", "--after", "0s",
        "--snapshot-space", "100k"])
    counts = trace.summary["trigger"]
    assert counts["fired"] + counts["skipped"] == counts["violations"] == 100_000
    assert counts["snapshots"] == counts["fired"] < 100_000 and not counts["failed_actions"]
    assert 0 < sum(map(size_of, snapshots_of(trace))) <= 100 * 1024


def test_flows_shows_the_offender_first_and_info_names_the_reason(rig):
    trace = record(rig, 10, 1, "--flow", "late = work:accepted[id == 8] -> work:begun(id)",
                   "--snapshot-when", "eighth: late >= 0ns", "--before", "1m")
    snapshot, = snapshots_of(trace)
    text = run(EOSIN, "flows", snapshot.path).stdout
    assert re.match(r"Snapshot taken by eighth: late >= 0ns\n  .+\n\n  The offending flow: .+\n"
                    r"  work:accepted .* id = 8\n  work:begun +\+.* id = 8, job = 1000000008\n",
                    text), text
    assert "job: 10 complete flows" in text
    assert "Snapshot  taken by eighth: late >= 0ns\n" in run(EOSIN, "info", snapshot.path).stdout
    assert snapshot.info()["trigger"]["reason"] == snapshot.summary["reason"]
    trigger = trigger_of(snapshot)
    assert trigger["hops"] == [{"from": "work:accepted", "to": "work:begun",
                                "duration": trigger["end"] - trigger["begin"]}]


def test_the_offender_is_not_taken_for_the_slowest_of_its_flow(rig):
    trace = record(rig, 10, 1, "--snapshot-when", "fast: job < 25ms", "--after", "1m",
                   "--cooldown", "1h")
    report = json.loads(run(EOSIN, "flows", snapshots_of(trace)[0].path, "--json", "--top",
                            1).stdout)
    slowest, = report["flows"][0]["top"]
    assert report["trigger"]["duration"] < 25_000_000 < slowest["duration"]


def test_an_unfinished_flow_is_shown_as_far_as_it_got(rig):
    trace = record(rig, 10, 1, "--snapshot-when", "job unfinished after 100ms", stall_us=300_000)
    trigger, snapshot = next((trigger_of(each), each) for each in snapshots_of(trace)
                             if trigger_of(each)["events"][0]["fields"]["id"] == 5)
    assert [event["label"] for event in trigger["events"]] == ["work:accepted", "work:begun"]
    assert trigger["awaited"] == "work:done" and "duration" not in trigger
    assert re.search(r"flow: unfinished.*\n.*\n.*\n  work:done .* had not come by then\n",
                     run(EOSIN, "flows", snapshot.path).stdout)


def test_an_event_that_the_recording_leaves_out_is_shown_as_missing(rig):
    trace = record(rig, 10, 1, "--snapshot-when", "job > 25ms", "--exclude", "work:begun")
    done = run(EOSIN, "flows", snapshots_of(trace)[0].path, status=2)
    assert re.search(r"work:begun .* not in the snapshot\n", done.stdout)


def test_a_rule_about_events_needs_no_flow(rig):
    trace = rig.record("emit 1000", options=["--rule", "seven: test:event[seq == 7]",
                                             "--snapshot-when", "seven"])
    snapshot, = snapshots_of(trace)
    assert [event["fields"]["seq"] for event in trigger_of(snapshot)["events"]] == [7]
    assert (snapshot.summary["cause"], snapshot.summary["rule"]) == ("rule", "seven")


def test_the_cool_down_passes_over_violations_and_the_summary_counts_them(rig, eosin, tmp_path):
    done = eosin("record", "-o", tmp_path / "out", "--snapshot-when", "work:progress",
                 "--cooldown", "1h", "--", PROGRAMS / "stalls", 1000, 1, 0)
    snapshot, = (tmp_path / "out").iterdir()
    assert "10 violations in 10 events checked: 1 snapshot written" in done.stderr
    assert "9 violations passed over by --cooldown" in done.stderr
    assert f"next: eosin flows {snapshot}\n" in done.stderr


def test_worst_so_far_keeps_only_new_records(rig):
    trace = record(rig, 100, 10, "--snapshot-when", "job > 1ms", "--worst-so-far", stall_us=2000)
    durations = [trigger_of(each)["duration"] for each in snapshots_of(trace)]
    assert durations == sorted(set(durations))
    assert trace.summary["trigger"]["suppressed"] + len(durations) >= 10


def test_the_oldest_snapshots_go_to_keep_within_the_space(rig):
    trace = record(rig, 50_000, 10, "--snapshot-when", "job > 1ms", "--before", "1m",
                   "--snapshot-space", "300k", stall_us=2000)
    kept = snapshots_of(trace)
    assert sorted(each.path for each in kept) == sorted(trace.path.glob("[!.]*"))
    assert 200_000 < sum(map(size_of, kept)) <= 300 * 1024
    assert trace.summary["trigger"]["removed_snapshots"] >= 9
    assert len(kept[-1].babeltrace()) == kept[-1].summary["events"] + 1
    assert kept[-1].summary["is_short"]


def test_a_snapshot_too_large_for_the_space_is_cut_around_its_violation(rig):
    trace = rig.record("emit 200000", options=[
        "--blocking", "--snapshot-when", "test:event[seq == 100000]", "--before", "1m",
        "--after", "1m", "--snapshot-space", "100k"])
    snapshot, = snapshots_of(trace)
    kept = snapshot.sequences()[0]
    assert 100_000 in kept and kept == list(range(kept[0], kept[-1] + 1))
    assert 50_000 < size_of(snapshot) <= 100 * 1024 and len(snapshot.babeltrace()) == len(kept)
    assert trace.summary["trigger"]["short_snapshots"] == 1


def test_commands_and_json_lines_follow_each_snapshot(rig, tmp_path):
    trace = record(rig, 10, 2, "--snapshot-when", "job > 25ms", f"--print-json={tmp_path}/lines",
                   "--run", 'sleep 0.2; ls "$EOSIN_SNAPSHOT/metadata" >> ran', cwd=tmp_path)
    paths = sorted(str(each.path) for each in snapshots_of(trace))
    lines = (tmp_path / "lines").read_text().splitlines()
    assert sorted(json.loads(line)["snapshot"] for line in lines) == paths
    assert sorted((tmp_path / "ran").read_text().split()) == [f"{path}/metadata" for path in paths]
    assert trace.planted <= stalled_ids(trace)
    assert "still run" not in trace.stderr


def test_the_end_of_a_recording_waits_for_the_rest_of_a_snapshot(rig):
    puppet = rig.puppet()
    recording = rig.join(puppet.pid, "--snapshot-when", "test:event[seq == 0]", "--after", "1h")
    puppet.tell("emit 1")
    recording.process.send_signal(signal.SIGINT)
    wait_until(lambda: "recording the rest of a snapshot" in recording.log.read_text())
    puppet.tell("emit 5")
    snapshot, = snapshots_of(recording.finish(interrupt=True))
    assert snapshot.sequences() == {0: list(range(6))}


def test_lost_events_are_reported_as_unchecked(rig, eosin, tmp_path):
    done = eosin("record", "-o", tmp_path / "out", "--snapshot-when", "test:large[size < 0]",
                 "--buffer-size", "128k", "--", PROGRAMS / "puppet", "large 100000 3")
    assert "3 events could not be checked" in done.stderr


def test_a_misspelt_name_is_reported_with_the_nearest(rig):
    trace = rig.record("emit 10", options=["--snapshot-when", "test:event[sqe > 5]"])
    assert 'did you mean "seq"' in trace.stderr
    assert trace.summary["snapshots"] == []
