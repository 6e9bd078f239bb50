"""eosin info."""
import json
import os
import struct

import pytest

from handmade import (EPOCH_NS, MAIN, Thread, bare, event, metadata, packet, ten_ticks, tick,
                      write_trace)


@pytest.fixture
def info(eosin, tmp_path):
    """Writes a trace, and returns its summary as JSON and as text."""
    def run(text, **streams):
        write_trace(tmp_path, text, **streams)
        environment = {**os.environ, "TZ": "UTC", "LC_ALL": "C.UTF-8"}
        return (json.loads(eosin("info", "--json", tmp_path).stdout),
                eosin("info", tmp_path, env=environment, encoding="utf-8").stdout)
    return run


def test_it_gives_the_span_the_counts_and_the_rates(info):
    found, text = info(metadata(events="event { name = unused; id = 1; };"),
                       s=ten_ticks(0) + ten_ticks(1))
    assert (found["events"], found["by_name"], found["hosts"]) == (20, {"app:tick": 20}, ["box"])
    assert (found["first_ns"], found["last_ns"]) == (EPOCH_NS + 1000, EPOCH_NS + 20_000)
    assert "19.0 us, from 2027-01-15 08:00:00.000001000" in text
    assert "Lost      nothing" in text
    assert ["app:tick", "20", "1,052,632", "n"] in [line.split() for line in text.splitlines()]


def test_it_counts_only_what_the_options_choose(eosin, tmp_path):
    write_trace(tmp_path, metadata(), s=ten_ticks(0) + ten_ticks(1))
    for options in (["--begin", "2us", "--end", "14us"], ["--filter", "n >= 3 && n <= 15"]):
        found = json.loads(eosin("info", "--json", tmp_path, *options).stdout)
        assert (found["events"], found["last_ns"]) == (13, EPOCH_NS + 15_000)


def test_a_trace_with_no_clock_has_no_times(info):
    found, text = info(bare("u8 n;"), s=b"\1\2")
    assert (found["events"], found["first_ns"], found["last_ns"]) == (2, None, None)
    assert "no clock" in text


def test_a_trace_with_no_stream_has_no_events(info):
    found, text = info(metadata())
    assert (found["events"], found["by_name"], found["first_ns"]) == (0, {}, None)
    assert "Events    0" in text


def test_the_sparkline_shows_a_burst_where_it_was(info):
    times = [0, *range(500_000, 500_100), 1_000_000]
    found, text = info(metadata(), s=packet([tick(0, time) for time in times], 0, 10**6))
    assert sum(found["timeline"]) == 102 and sum(found["timeline"][49:51]) == 100
    [line] = [line[10:70] for line in text.splitlines() if line.startswith("Rate")]
    assert line[0] == line[-1] == "▁" and line.index("█") in (29, 30)


def test_losses_are_totalled_and_placed(info):
    found, text = info(metadata(), s=ten_ticks(0) + ten_ticks(1, discarded=5)
                       + ten_ticks(4, discarded=12))
    assert (found["discarded"], found["lost_packets"]) == (12, 2)
    assert [(loss["kind"], loss["count"], loss["begin_ns"] - EPOCH_NS, loss["end_ns"] - EPOCH_NS)
            for loss in found["losses"]] == [
        ("events", 5, 10_000, 20_000), ("packets", 2, 20_000, 41_000),
        ("events", 7, 20_000, 50_000)]
    assert "12 events (28.6%), and 2 whole packets" in text


def test_a_total_from_before_a_snapshot_is_not_counted_as_its_loss(info):
    found, text = info(metadata(), s=ten_ticks(7, discarded=1000) + ten_ticks(8, discarded=1003))
    assert found["discarded"] == 3
    assert "an unknown number of events in 1 place" in text


def test_a_counter_of_losses_may_wrap(info):
    text = bare("u8 n;", "stream { packet.context := struct { u8 packet_size;"
                "u8 events_discarded; }; };")
    assert info(text, s=bytes([24, 0, 1, 24, 250, 1, 24, 4, 1]))[0]["discarded"] == 260


def test_an_upper_bound_is_called_one(info):
    found, text = info(metadata("eosin", "eosin_loss_is_upper_bound = 1;"),
                       s=ten_ticks(0, discarded=5, threads=[MAIN]))
    assert (found["discarded"], found["discarded_is_upper_bound"]) == (5, True)
    assert "Lost      at most 5 events" in text


def test_replayed_facts_are_printed_but_not_counted(info, eosin, tmp_path):
    fact = ('event { name = "app:fact"; id = 1; context := struct { u8 _replayed; };'
            "fields := struct { u8 _id; }; };")
    found, _ = info(metadata("eosin", events=fact),
                    s=packet([event(1, 5, b"\1\7"), tick(1)], 0, 1000, threads=[MAIN]))
    assert (found["events"], found["replayed"], found["by_name"], found["first_ns"]) == (
        1, 1, {"app:tick": 1}, EPOCH_NS + 1000)
    assert "{ replayed = 1 }, { id = 7 }" in eosin("print", tmp_path).stdout


def test_classes_of_one_name_are_one_row_with_all_their_fields(info):
    wider = 'event { name = "app:tick"; id = 1; fields := struct { u32 _n; u8 _extra; }; };'
    found, _ = info(metadata(events=wider),
                    s=packet([tick(1), event(1, 2000, struct.pack("<IB", 2, 0))], 0, 2000))
    assert (found["by_name"], found["fields"]) == ({"app:tick": 2}, {"app:tick": ["n", "extra"]})


def test_equal_pids_in_two_containers_are_two_processes(info):
    worker, twin = MAIN._replace(vtid=11, procname="worker"), Thread(10, 10, 2, "twin", "other")
    found, text = info(metadata("eosin"), s=packet([tick(1), tick(2, vtid=11), tick(3)], 0, 3000,
                                                   threads=[MAIN, worker])
                       + packet([tick(4)], 3000, 4000, 1, threads=[twin]))
    assert found["processes"] == [
        {"hostname": "box", "pid_ns": 1, "pid": 10, "name": "main", "events": 3, "threads": [
            {"tid": 10, "name": "main", "events": 2}, {"tid": 11, "name": "worker", "events": 1}]},
        {"hostname": "other", "pid_ns": 2, "pid": 10, "name": "twin", "events": 1, "threads": [
            {"tid": 10, "name": "twin", "events": 1}]}]
    assert "on other  in pid namespace 2" in text


def test_thousands_of_threads_are_counted_and_their_list_is_shortened(info, eosin, tmp_path):
    threads = [MAIN._replace(vtid=vtid) for vtid in range(1, 3001)]
    events = [tick(n, vtid=n % 3000 + 1) for n in range(6000)]
    found, text = info(metadata("eosin"), s=packet(events, 0, 10**7, threads=threads))
    assert [thread["events"] for thread in found["processes"][0]["threads"]] == [2] * 3000
    assert "and 2,988 more threads" in text
    assert len(eosin("info", "--all", tmp_path).stdout.splitlines()) > 3000


def test_a_name_cannot_steer_the_terminal(info):
    _, text = info(metadata("eosin", r'hostname = "\x1b[2J";'), s=packet(
        [tick(1)], 0, 1000, threads=[MAIN._replace(procname="\x1b[2J", hostname="\x1b]0;")]))
    assert "\x1b" not in text and "[2J" in text
