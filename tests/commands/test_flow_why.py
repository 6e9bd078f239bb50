"""eosin flows --why, on traces with no kernel events."""
import json

import pytest

from flow_trace import CLOCK_OFFSET, event

FLOW = "in -> begin(id) -> end(id)"


def in_order(events):
    return sorted(events, key=lambda item: item.time)


def worker(costs, gap=100, thread=2):
    """Items arrive `gap` apart from time 0, and one thread works on each for its cost."""
    events, free = [], 0
    for number, cost in enumerate(costs):
        begin = max(free, number * gap) + 1
        free = begin + cost
        events += [event(number * gap, "in", id=number),
                   event(begin, "begin", thread, id=number), event(free, "end", thread, id=number)]
    return in_order(events)


def flow_of(report, number):
    return next(flow for flow in report["top"] if flow["events"][0]["fields"]["id"] == number)


def parts(flow):
    return [(part["to"], part["state"], part["duration"]) for part in flow["why"]]


def test_the_flow_that_stalled_is_named_not_the_one_just_ahead(follow):
    report = follow(worker([10, 5000, 10, 10, 10]), FLOW, "--why")
    assert parts(flow_of(report, 1)) == [("end", "unknown", 5000), ("begin", "unknown", 1)]
    last = flow_of(report, 4)
    assert parts(last) == [("begin", "queued", 4723), ("end", "unknown", 10),
                           ("begin", "unknown", 1)]
    queued = last["why"][0]
    assert (queued["from"], queued["held"]) == ("in", 4701)
    assert queued["ahead"]["event"]["fields"] == {"id": 1}
    assert (queued["ahead"]["begin"], queued["ahead"]["rank"]) == (CLOCK_OFFSET + 100, 1)
    assert queued["ahead"]["cause"] == {"hop": 1, "from": "begin", "to": "end",
                                        "state": "unknown", "duration": 5000}
    assert queued["detail"] == ("behind slowest #1 (end id = 1), which held the thread for 4.70 us;"
                                " its own main cause: unknown, 5.00 us in begin -> end")
    assert "kernel events would tell" in last["why"][1]["detail"]


def test_a_stall_counts_only_for_as_long_as_the_flow_waited(follow):
    report = follow(worker([390, 0, 200, 0, 0]), FLOW, "--why")
    holders = [flow_of(report, n)["why"][0] for n in (1, 3)]
    assert [(part["ahead"]["event"]["fields"]["id"], part["held"]) for part in holders] == [
        (0, 291), (2, 201)]


def test_a_stall_is_remembered_however_many_flows_pass_after_it(follow):
    costs = [10**7, *range(3000, 0, -1)]
    report = follow(worker(costs, gap=1), FLOW, "--why", "--max-open=4000")
    assert flow_of(report, 3000)["why"][0]["ahead"]["event"]["fields"] == {"id": 0}


def test_a_flow_that_was_itself_queued_leads_to_the_head_of_that_queue(follow):
    events = worker([5000, 10, 10]) + [
        event(5002, "sent", 3, id=0), event(5100, "sent", 3, id=1), event(5101, "sent", 3, id=2)]
    last = flow_of(follow(in_order(events), FLOW + " -> sent(id)", "--why"), 2)
    [queued] = [part for part in last["why"] if (part["to"], part["state"]) == ("sent", "queued")]
    ahead = queued["ahead"]
    assert (ahead["event"]["fields"], ahead["cause"]["state"]) == ({"id": 1}, "queued")
    assert ahead["cause"]["ahead"]["event"]["fields"] == {"id": 0}
    assert "in the end behind slowest #1 (end id = 0)" in queued["detail"]


def test_a_flow_that_stalls_after_its_last_event_is_named_too(follow):
    events = [item for item in worker([10, 5000, 10, 10])
              if (item.name, item.fields["id"]) != ("end", 1)]
    queued = flow_of(follow(events, FLOW, "--why"), 3)["why"][0]
    assert queued["ahead"]["event"]["fields"] == {"id": 2}
    assert queued["ahead"]["or_else"]["event"]["fields"] == {"id": 1}
    assert "unless that was the rest of the flow from 22:13:20.000000100 UTC" in queued["detail"]


def test_other_threads_and_events_of_no_chain_hold_nobody_up(follow):
    events = [event(0, "in", id=1), event(1, "in", id=2), event(50, "begin", 3, id=2),
              event(60, "noise", 2, id=2), event(70, "end", 2, id=9), event(99, "begin", 2, id=1),
              event(99, "end", 2, id=1)]
    assert parts(flow_of(follow(events, FLOW, "--why"), 1)) == [("begin", "unknown", 99)]


def test_a_flow_is_not_queued_behind_its_own_earlier_event(follow):
    events = [event(50, "rx", id=1, hw=5), event(60, "rx", id=2, hw=55),
              event(70, "tx", id=1), event(80, "tx", id=2)]
    report = follow(events, "rx at hw -> tx(id)", "--why")
    assert [(flow["why"][0]["duration"], flow["why"][0]["ahead"]["event"]["fields"]["id"])
            for flow in report["top"]] == [(55, 2), (15, 1)]


def test_work_after_a_hop_has_ended_did_not_hold_it_up(follow):
    events = [event(number, "rx", id=number) for number in range(4)]
    events += [event(time, "tx", 2, id=number, hw=hw) for number, (time, hw)
               in enumerate([(100, 100), (110, 110), (115, 115), (120, 105)])]
    last = flow_of(follow(events, "rx -> tx(id) at hw", "--why"), 3)
    assert [(part["state"], part["duration"]) for part in last["why"]] == [
        ("queued", 97), ("unknown", 5)]


def test_without_thread_ids_nothing_is_guessed(follow):
    report = follow(worker([5000, 10]), FLOW, "--why", with_threads=False)
    assert {part["state"] for flow in report["top"] for part in flow["why"]} == {"unknown"}
    assert "vtid" in report["top"][0]["why"][0]["detail"]


def test_the_causes_are_those_of_the_slowest_hundredth(eosin, made_trace):
    costs = [10] * 300
    costs[100] = 1000
    trace = made_trace(worker(costs))
    [report] = json.loads(eosin("flows", trace, "--json", "--why", "--flow", FLOW).stdout)["flows"]
    assert [flow["duration"] for flow in report["top"]] == [1001, 912, 823]
    assert [(cause["state"], cause["duration"], cause["main_hop"]["to"])
            for cause in report["causes"]] == [("queued", 901 + 812, "begin"),
                                               ("unknown", 1001 + 11 + 11, "end")]
    assert report["causes"][0]["share"] == pytest.approx(1713 / 2736)

    lines = eosin("flows", trace, "--why", "--flow", FLOW, env={"LC_ALL": "C"}).stdout.splitlines()
    assert [line.split()[:2] for line in lines[-2:]] == [["queued", "62.6%"], ["unknown", "37.4%"]]
    assert "  why:   901 ns queued    in -> begin" in lines


def test_without_the_option_there_is_no_why(follow):
    report = follow(worker([10]), FLOW)
    assert "causes" not in report and "why" not in report["top"][0]


def test_on_a_real_trace_the_parts_add_up(eosin, cases):
    done = eosin("flows", cases / "traces/pipeline", "--why", "--json", "--top=100", "--flow",
                 "md:pkt_rx -> md:upd_enq(seq) -> md:order_new(upd) -> md:order_sent(oid)")
    top = json.loads(done.stdout)["flows"][0]["top"]
    assert [sum(part["duration"] for part in flow["why"]) for flow in top] == [
        flow["duration"] for flow in top]
    assert top[1]["why"][0]["ahead"]["rank"] == 3
