"""Which events make a flow."""
import json
import subprocess

import pytest

from conftest import EOSIN
from flow_trace import CLOCK_OFFSET, Event, Loss, chains, event, funnel


def test_the_worked_cases_pass(cases):
    done = subprocess.run([cases / "check", EOSIN, "flows"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


TWO_AND_TWO = [event(10, "a", id=1), event(20, "a", id=1), event(30, "b", id=1),
               event(40, "b", id=1), event(50, "b", id=2)]


@pytest.mark.parametrize("stage, expected, counts", [
    ("b(id)", [[20, 30], [20, 40]], [(2, 1, 0), (2, 0, 1)]),
    ("b(id) once", [[20, 30]], [(2, 1, 0), (1, 0, 2)]),
    ("b(id) fifo", [[10, 30], [20, 40]], [(2, 0, 0), (2, 0, 1)]),
    ("b", [[20, 30], [20, 40], [20, 50]], [(2, 1, 0), (3, 0, 0)]),
    ("b fifo", [[10, 30], [20, 40]], [(2, 0, 0), (2, 0, 1)]),
    ("b[id == 2]", [[20, 50]], [(2, 1, 0), (1, 0, 0)]),
])
def test_a_chain_stays_or_is_used_up(follow, stage, expected, counts):
    report = follow(TWO_AND_TWO, "a -> " + stage)
    assert (chains(report), funnel(report)) == (expected, counts)


def test_an_event_never_follows_itself(follow):
    report = follow([event(time, "a", id=1) for time in (10, 10, 30)], "a -> a(id) -> a(id)")
    assert chains(report) == [[10, 10, 30]]
    assert funnel(report) == [(3, 1, 0), (2, 1, 1), (1, 0, 2)]


def test_a_key_comes_from_the_latest_event_that_has_it(follow):
    events = [event(1, "a", id=1, job=7), event(2, "b", id=1, job=8), event(3, "b", id=1),
              event(4, "c", id=1, n=1), event(5, "d", parent=8), event(6, "d", parent=7)]
    assert chains(follow(events, "a -> b(id) -> d(parent = job)")) == [[1, 2, 5], [1, 3, 6]]
    assert chains(follow(events, "a -> c(n = id) -> d(parent = job)")) == [[1, 4, 6]]


def test_a_field_is_sought_in_payload_then_context_then_packet(follow):
    events = [event(1, "a", thread=5, stream=1), event(2, "a", thread=6, stream=2),
              event(3, "b", thread=5, stream=2), event(4, "c", thread=5, vtid=6)]
    assert chains(follow(events, "a -> b(vtid)")) == [[1, 3]]
    assert chains(follow(events, "a -> b(cpu_id)")) == [[2, 3]]
    assert chains(follow(events, "a -> c(vtid)")) == [[2, 4]]
    assert chains(follow(events, "a -> c($ctx.vtid)")) == [[1, 4]]
    assert chains(follow(events, "a -> b(vtid, cpu_id)")) == []


@pytest.mark.parametrize("earlier, equal, unequal", [
    (("u8", 255), ("s64", 255), ("s8", -1)),
    (("s8", -1), ("s64", -1), ("u64", 2**64 - 1)),
    (("u64", 2**63), ("u64", 2**63), ("s64", -2**63)),
    (("u64", 2**60 + 1), ("s64", 2**60 + 1), ("real", 2.0**60)),
    (("side", 1), ("u64", 1), ("side", 0)),
    (("real", 3.0), ("u8", 3), ("real", 3.5)),
    (("chars", "EUR/USD+1"), "EUR/USD+1", "EUR/USD+"),
    ("", ("chars", ""), 0),
    ("x" * 3000, "x" * 3000, "x" * 2999 + "y"),
], ids=lambda value: str(value)[:20])
def test_keys_compare_by_value(follow, earlier, equal, unequal):
    events = [event(1, "a", id=earlier), event(2, "b", id=unequal), event(3, "b", id=equal)]
    assert chains(follow(events, "a -> b(id)")) == [[1, 3]]


def test_the_parts_of_a_key_do_not_run_together(follow):
    events = [event(1, "a", x="ab", y="c"), event(2, "b", x="a", y="bc"),
              event(3, "b", x="ab", y="c")]
    assert chains(follow(events, "a -> b(x, y)")) == [[1, 3]]


def test_a_key_may_be_part_of_a_field(follow):
    events = [event(1, "a", head=("pair", (1, 2, 3))), event(2, "b", id=2), event(3, "b", id=3)]
    assert chains(follow(events, "a -> b(id = head.parts[1])")) == [[1, 3]]


def test_under_a_star_an_absent_field_matches_nothing(follow):
    events = [event(1, "in:x", id=1), event(2, "in:y"), event(3, "out:y"),
              event(4, "out:x", id=1, ok=1), event(5, "out:z", id=1)]
    assert funnel(follow(events, "in:* -> out:*(id)")) == [(2, 1, 0), (2, 0, 1)]
    assert chains(follow(events, "in:* -> *[!(ok == 0)](id)")) == [[1, 4]]
    assert chains(follow(events, "in:* -> out:*[id == 1 || ok](id)")) == [[1, 4]]


def test_replayed_facts_are_skipped(follow):
    events = [event(1, "a", id=1), Event(2, "a", {"id": 1}, replayed=True), event(3, "b", id=1)]
    report = follow(events, "a -> b(id)", env={"tracer_name": "eosin"})
    assert (chains(report), funnel(report)) == ([[1, 3]], [(1, 0, 0)] * 2)


def test_within_counts_from_the_first_event_and_includes_its_end(follow):
    events = [event(0, "a", id=1), event(900, "b", id=1), event(1000, "c", id=1),
              event(1001, "c", id=1)]
    report = follow(events, "a -> b(id) -> c(id) within 1 µs")
    assert chains(report) == [[0, 900, 1000]]
    assert report["stages"][2]["unmatched"] == 1


def test_a_queue_passes_over_chains_that_are_too_old(follow):
    events = [event(0, "a"), event(10, "a"), event(100, "a"), event(150, "b")]
    assert chains(follow(events, "a -> b fifo within 100ns")) == [[100, 150]]


@pytest.mark.parametrize("stamp", [400, ("u64", CLOCK_OFFSET + 400), 400.2])
def test_at_gives_the_time_but_not_the_place(follow, stamp):
    events = [event(500, "b", id=1), event(9000, "a", id=1, wire=stamp), event(9100, "b", id=1)]
    report = follow(events, "a at wire -> b(id) within 200ns")
    assert chains(report) == [[400, 9100]]
    assert report["top"][0]["begin"] == CLOCK_OFFSET + 400
    assert report["total"]["max"] == 8700


def test_at_can_make_a_hop_negative_and_the_report_says_so(follow):
    report = follow([event(500, "a"), event(600, "b", wire=200)], "a -> b at wire")
    assert report["total"]["p50"] == -300
    assert '"at" field' in report["notes"][0]


def early(by, thread=2):
    return [event(5000 - by, "b", thread, id=1), event(5000, "a", id=1)]


def test_an_early_event_waits_for_its_chain(follow):
    report = follow(early(1000) + [event(5200, "c", id=1)], "a -> b(id) -> c(id)")
    assert chains(report) == [[5000, 5000, 5200]]
    assert (report["skewed"], funnel(report)) == (1, [(1, 0, 0)] * 3)


@pytest.mark.parametrize("events, definition, options", [
    (early(1001), "a -> b(id)", []),
    (early(1), "a -> b(id)", ["--skew=0ns"]),
    (early(1, thread=1), "a -> b(id)", []),
    (early(1), "a -> b", []),
    (early(1), "a -> b(id) once", []),
    (early(1), "a -> b(id) fifo", []),
])
def test_these_events_do_not_wait(follow, events, definition, options):
    report = follow(events, definition, *options)
    assert (report["skewed"], funnel(report)) == (0, [(1, 1, 0), (0, 0, 1)])


def test_an_event_that_finds_a_chain_does_not_wait_for_a_newer_one(follow):
    assert chains(follow([event(1, "a", id=1)] + early(1), "a -> b(id)")) == [[1, 4999]]


def test_a_run_of_early_events_follows_in_its_own_order(follow):
    events = [event(100, "c", 2, id=1), event(200, "b", 2, id=1), event(300, "c", 2, id=1),
              event(400, "a", 1, id=1)]
    report = follow(events, "a -> b(id) -> c(id)")
    assert (report["skewed"], funnel(report)) == (2, [(1, 0, 0), (1, 0, 0), (1, 0, 1)])
    assert chains(report) == [[400, 400, 400]]


def test_without_thread_ids_each_stream_is_a_thread(follow):
    events = [event(1, "b", id=1), event(2, "b", stream=1, id=2), event(3, "a", id=1),
              event(4, "a", id=2)]
    assert chains(follow(events, "a -> b(id)", with_threads=False)) == [[4, 4]]


def test_equal_thread_ids_on_two_machines_are_two_threads(eosin, made_trace):
    second, first = early(4000, thread=1)
    done = eosin("flows", made_trace([first], env={"hostname": "one"}),
                 made_trace([second], env={"hostname": "two"}), "--flow=a -> b(id)", "--skew=5us",
                 "--json")
    assert json.loads(done.stdout)["flows"][0]["skewed"] == 1


def test_forgotten_chains_are_reported_only_if_events_go_unmatched(follow):
    starts = [event(10 + i, "a", id=i) for i in range(5)]
    report = follow(starts + [event(20, "b", id=3), event(21, "b", id=2)], "a -> b(id)",
                    "--max-open=2")
    assert funnel(report) == [(5, 4, 0), (1, 0, 1)]
    assert report["stages"][0]["forgotten"] == 3
    assert "--max-open" in report["notes"][0]
    assert follow(starts + [event(20, "b", id=3)], "a -> b(id)", "--max-open=2")["notes"] == []


@pytest.mark.parametrize("whole_packet", [False, True])
def test_flows_that_overlap_any_streams_loss_are_uncertain(follow, whole_packet):
    spans = [(10, 99), (20, 100), (30, 300), (120, 150), (200, 250), (201, 260)]
    events = [event(time, name, id=begin) for begin, end in spans
              for time, name in ((begin, "a"), (end, "b"))]
    other = [event(5, "other", stream=1), Loss(100, 200, 1, whole_packet),
             event(400, "other", stream=1)]
    report = follow(sorted(events, key=lambda item: item.time) + other, "a -> b(id)")
    assert report["uncertain"] == 4
    certain = [flow["begin"] - CLOCK_OFFSET for flow in report["top"] if not flow["uncertain"]]
    assert sorted(certain) == [10, 201]
    assert "4 of the 6" in report["notes"][0]
