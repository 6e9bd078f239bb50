"""Sessions side by side, changes while they run, and each way of keeping or losing events."""
import select
import time
from pathlib import Path

import pytest

from rig import PUPPET, Trace, run, wait_until
from session_rig import BLOCKING, begin, chunks, end, hanging, status_of


def facts_in(trace):
    return [event["fields"]["id"] for event in trace.events("-e", "test:fact")]


def test_sessions_record_one_program_each_in_its_own_way(daemon):
    puppet = daemon.rig.puppet()
    every = begin(daemon, "every")
    fills = begin(daemon, "fills", "shop:fill", "--filter", "id >= 8", start=False)
    daemon("add-context", "-u", "-t", "procname", "-t", "cpu_id")
    daemon("start")
    errors = begin(daemon, "errors", "-a", "--loglevel", "ERR")
    puppet.tell("mixed 10")
    daemon("stop", "every")
    puppet.tell("mixed 10")

    assert end(daemon, "every", every).info()["by_name"] == {
        "shop:order": 10, "shop:fill": 10, "disk:fault": 10}
    assert end(daemon, "errors", errors).info()["by_name"] == {"disk:fault": 20}
    events = end(daemon, "fills", fills).events()
    assert [event["fields"]["id"] for event in events] == [8, 9, 8, 9]
    assert {event["context"]["procname"] for event in events} == {"puppet"}


def test_a_session_has_exactly_the_events_between_its_starts_and_stops(daemon):
    puppet = daemon.rig.puppet()
    begin(daemon, "other")
    trace = begin(daemon, "web", start=False)
    for order in ("start", "stop", "start", "stop", "start"):
        puppet.tell("emit 10")
        daemon(order)
    assert end(daemon, "web", trace).sequences() == {0: [*range(10, 20), *range(30, 40)]}


def test_events_channels_and_contexts_are_added_while_it_runs(daemon):
    puppet = daemon.rig.puppet("state 7 1")
    trace = begin(daemon, "web", "test:event")
    puppet.tell("emit 2", "mixed 1")
    daemon("enable-event", "-u", "shop:fill,test:fact")
    daemon("add-context", "-u", "-t", "vpid")
    puppet.tell("emit 2", "mixed 1")
    daemon("enable-channel", "-u", "disks")
    daemon("enable-event", "-u", "-c", "disks", "disk:*")
    daemon("disable-event", "-u", "test:event")
    puppet.tell("emit 2", "mixed 1")

    end(daemon, "web", trace).assert_accounts_for(7)
    lines = [line for line in trace.babeltrace() if "test:event" in line]
    assert [f"vpid = {puppet.pid}" in line for line in lines] == [False, False, True, True]
    assert trace.summary["by_name"]["test:event"] == {"events": 4, "lost": 0}
    assert set(facts_in(trace)) == {7}


def test_an_event_that_two_rules_take_is_recorded_once(daemon):
    trace = begin(daemon, "web", "test:event", "--filter", "seq < 6")
    daemon("enable-event", "-u", "test:*", "--filter", "seq > 2 && seq != 8")
    run(PUPPET, "emit 10")
    assert end(daemon, "web", trace).sequences() == {0: [0, 1, 2, 3, 4, 5, 6, 7, 9]}


def test_more_patterns_than_a_program_can_be_told_lose_no_first_event(daemon):
    trace = begin(daemon, "web", ",".join(f"{'x' * 100}:{n}" for n in range(150)) + ",test:event")
    run(PUPPET, "emit 5", "mixed 3")
    assert end(daemon, "web", trace).info()["by_name"] == {"test:event": 5}


def test_a_program_is_let_go_when_no_session_records(daemon):
    puppet = daemon.rig.puppet()
    begin(daemon, "web")
    daemon("stop")
    recording = daemon.rig.join(puppet.pid)
    assert f"process {puppet.pid} (puppet) is not traced" in daemon("start").stderr
    puppet.tell("emit 5")
    assert recording.finish(interrupt=True).summary["events"] == 5
    wait_until(lambda: not daemon.json("list")["untraced"])
    puppet.tell("emit 3")
    assert status_of(daemon, "web")["events"] == 3


@pytest.mark.parametrize("mode, kept, dropped", [("--discard", 0, "seq >= 2000000"),
                                                 ("--overwrite", 2_999_999, "seq < 1000000")])
def test_an_output_that_hangs_drops_and_counts_and_hurts_nobody(daemon, mode, kept, dropped):
    puppet = daemon.rig.puppet()
    slow = begin(daemon, "slow", channel=[mode])
    good = begin(daemon, "good", channel=BLOCKING)
    with hanging(daemon, "slow", slow):
        puppet.tell("emit 3000000")
        assert end(daemon, "good", good).summary["events"] == 3_000_000
        assert status_of(daemon, "slow")["unwritten"] > 1_000_000

    end(daemon, "slow", slow).assert_accounts_for(3_000_000)
    assert slow.summary["lost_is_exact"] and good.info()["discarded"] == 0
    assert len(slow.events("--filter", f"seq == {kept}")) == 1
    # A small packet may still find room at the other end.
    assert len(slow.events("--filter", f"{dropped} && seq % 1000 == 0")) < 100


def test_a_blocking_channel_holds_only_the_writers_of_its_own_events(daemon):
    held, free = daemon.rig.puppet(), daemon.rig.puppet()
    slow = begin(daemon, "slow", "test:event", channel=BLOCKING)
    good = begin(daemon, "good", "shop:*")
    with hanging(daemon, "slow", slow):
        held.send("emit 4000000")
        wait_until(lambda: status_of(daemon, "slow")["waiting_bytes"] > 8 << 20)
        free.tell("mixed 1000")
        assert not select.select([held.process.stdout], [], [], 0.5)[0]
        assert end(daemon, "good", good).summary["events"] == 2000
    held.answer()
    end(daemon, "slow", slow).assert_accounts_for(4_000_000)
    assert slow.summary["lost"] == 0


def test_a_blocking_timeout_limits_each_wait(daemon):
    puppet = daemon.rig.puppet()
    slow = begin(daemon, "slow", channel=["--blocking-timeout=20000"])
    with hanging(daemon, "slow", slow):
        puppet.tell("large 1000000 9")
        wait_until(lambda: status_of(daemon, "slow")["waiting_bytes"] > 8 << 20)
        began = time.monotonic()
        puppet.tell("emit 10")
        assert time.monotonic() - began >= 0.2
    end(daemon, "slow", slow).assert_accounts_for(19)


def test_a_held_writer_goes_on_when_the_daemon_dies(daemon):
    puppet = daemon.rig.puppet()
    slow = begin(daemon, "slow", channel=BLOCKING)
    with hanging(daemon, "slow", slow):
        puppet.send("emit 4000000")
        wait_until(lambda: status_of(daemon, "slow")["waiting_bytes"] > 8 << 20)
        daemon.kill()
        puppet.answer()


def test_every_event_is_in_exactly_one_of_a_thousand_chunks(daemon):
    puppet = daemon.rig.puppet("state 7 1")
    trace = begin(daemon, "web", channel=BLOCKING)
    for _ in range(50):
        puppet.send("paced 20 500")
        for _ in range(20):
            assert "error" not in daemon.request("rotate")
        puppet.answer()
    end(daemon, "web", trace)

    parts = chunks(trace)
    seen = [part.sequences().get(0, []) for part in parts]
    assert len(parts) == 1001 and sum(map(bool, seen)) > 100
    assert [seq for part in seen for seq in part] == list(range(500_000))
    trace.assert_accounts_for(500_000)
    for part, seqs in list(zip(parts, seen))[::100]:
        assert facts_in(part) == [7] and len(part.babeltrace()) == len(seqs) + 1
    assert len(trace.babeltrace()) == 500_000 + 1001


def test_each_chunk_tells_its_own_losses(daemon):
    puppet = daemon.rig.puppet()
    trace = begin(daemon, "web")
    for count in (2, 0, 3):
        puppet.tell("emit 1", f"large 3000000 {count}")
        daemon("rotate")
    end(daemon, "web", trace).assert_accounts_for(8)
    assert [part.info()["discarded"] for part in chunks(trace)] == [2, 0, 3, 0]


@pytest.mark.parametrize("schedule", ["--size=100k", "--timer=50ms"])
def test_a_schedule_rotates(daemon, schedule):
    trace = begin(daemon, "web", channel=BLOCKING)
    daemon("enable-rotation", schedule)
    run(PUPPET, "paced 400 200")
    parts = chunks(end(daemon, "web", trace))
    assert len(parts) >= 4
    assert [seq for part in parts for seq in part.sequences().get(0, [])] == list(range(80_000))


@pytest.mark.parametrize("count", [0, 3])
def test_trace_files_keep_to_their_size_and_count(daemon, count):
    trace = begin(daemon, "web", channel=[*BLOCKING, "--tracefile-size=64k",
                                          f"--tracefile-count={count}"])
    run(PUPPET, "emit 100000")
    seqs = end(daemon, "web", trace).sequences()[0]
    sizes = [path.stat().st_size for path in trace.path.rglob("events_0_*")]
    assert max(sizes) <= 65536 and len(sizes) == (count or len(sizes)) and len(sizes) >= 3
    assert seqs == list(range(seqs[0] if count else 0, 100_000))
    assert len(trace.babeltrace()) == len(seqs) > 4000


def test_a_snapshot_has_the_latest_events_and_the_facts(daemon):
    puppet = daemon.rig.puppet("state 7 1")
    begin(daemon, "web", create=["--snapshot"])
    puppet.tell("paced 100 1000")
    snapshot = Trace(Path(daemon.json("snapshot", "record", "--max-size=200k")["path"]))
    seqs = snapshot.sequences()[0]
    assert seqs == list(range(seqs[0], 100_000)) and len(seqs) > 8000
    assert sum(path.stat().st_size for path in snapshot.path.rglob("*") if path.is_file()) <= 204800
    assert facts_in(snapshot) == [7]


def test_a_second_recording_in_one_folder_overwrites_nothing(daemon):
    for _ in range(2):
        trace = begin(daemon, "web")
        run(PUPPET, "emit 3")
        end(daemon, "web", trace)
    assert trace.sequences() == {0: [0, 1, 2] * 2}


def test_untracking_one_of_all_leaves_none_as_in_lttng_and_says_so(daemon):
    trace = begin(daemon, "web")
    assert "nothing is recorded now" in daemon("untrack", "-u", "--vpid=1").stderr
    run(PUPPET, "emit 3")
    assert end(daemon, "web", trace).summary["events"] == 0


def test_chunks_keep_to_their_size_at_full_rate(daemon):
    trace = begin(daemon, "web", channel=BLOCKING)
    daemon("enable-rotation", "--size=1M")
    run(PUPPET, "emit 2000000")
    wait_until(lambda: len(list(trace.path.glob("archives/*"))) >= 38)
    sizes = [(part.path / "ust/channel0/events_0").stat().st_size
             for part in chunks(end(daemon, "web", trace))]
    assert all(1 << 20 <= size < 1.02 * (1 << 20) for size in sizes[:-1])
    trace.assert_accounts_for(2_000_000)


def test_facts_larger_than_a_chunk_do_not_rotate_it_for_ever(daemon):
    daemon.rig.puppet("states 10000")
    trace = begin(daemon, "web")
    daemon("enable-rotation", "--size=64k")
    time.sleep(0.3)
    assert len(chunks(end(daemon, "web", trace))) == 2


def test_facts_outlast_the_files_that_are_overwritten_and_a_full_queue(daemon):
    puppet = daemon.rig.puppet("state 7 1")
    ring = begin(daemon, "ring", channel=[*BLOCKING, "--tracefile-size=64k", "--tracefile-count=2"])
    slow = begin(daemon, "slow")
    with hanging(daemon, "slow", slow):
        puppet.tell("emit 2000000", "large 1000 300")
        daemon("rotate", "slow", "--no-wait")
    assert set(facts_in(end(daemon, "ring", ring))) == {7}
    assert facts_in(chunks(end(daemon, "slow", slow))[1]) == [7]


def test_a_name_that_is_not_utf8_leaves_the_json_valid(daemon):
    daemon("create", "caf\udce9 \u00e9", "--no-output")
    listed = daemon("list", "--json").stdout
    assert '"caf\\ufffd \u00e9"' in listed
