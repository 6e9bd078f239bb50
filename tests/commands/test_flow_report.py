"""What `eosin flows` accepts, and what it reports."""
import json
import math
import os
import random
import statistics

import pytest

from flow_trace import CLOCK_OFFSET, chains, event

ORDERS = [
    event(1000, "md:packet", seq=1, venue="X"),
    event(1100, "md:order", seq=1, oid=7, side=("side", 1), venue="inner"),
    event(4100, "gw:sent", 2, oid=7),
    event(5000, "md:packet", seq=2, venue="Y"),
    event(5300, "md:order", seq=2, oid=8, side=("side", 0), venue="inner"),
    event(5400, "md:order", seq=2, oid=9, side=("side", 1), venue="inner"),
    event(6000, "gw:sent", 2, oid=9),
    event(9000, "gw:sent", 2, oid=10),
]
TRADE = "trade = md:packet -> md:order(seq) as order -> gw:sent(oid)"


def in_locale(name):
    return {**os.environ, "LC_ALL": name, "TZ": "UTC"}


def timed(durations):
    events, time = [], 0
    for duration in durations:
        events += [event(time, "a"), event(time + duration, "b")]
        time += duration + 1
    return events


@pytest.mark.parametrize("count", [2, 100, 513, 5000])
def test_figures_are_exact_or_within_a_thousandth(follow, count):
    chance = random.Random(count)
    durations = [int(2 ** chance.uniform(0, 42)) for _ in range(count)]
    report = follow(timed(durations), "a -> b", "--top=7")
    total, ranked = report["total"], sorted(durations)

    assert (total["count"], total["min"], total["max"]) == (count, ranked[0], ranked[-1])
    assert total["mean"] == pytest.approx(statistics.mean(durations), rel=1e-12)
    assert total["stdev"] == pytest.approx(statistics.stdev(durations), rel=1e-9)
    for name, per_mille in ("p50", 500), ("p90", 900), ("p99", 990), ("p99.9", 999):
        rank = math.ceil(count * per_mille / 1000)
        assert total[name] == pytest.approx(ranked[rank - 1], rel=1e-3)
    assert [flow["duration"] for flow in report["top"]] == ranked[::-1][:7]


def test_undefined_figures_are_null(follow):
    one = follow(timed([5]), "a -> b")["total"]
    assert (one["stdev"], one["mean"], one["p99.9"]) == (None, 5, 5)
    none = follow(timed([5]), "b -> a")["total"]
    assert none.pop("count") == 0
    assert list(none.values()) == [None] * 8


def test_hops_cover_complete_flows_only(follow):
    report = follow(ORDERS, TRADE)
    assert [(hop["from"], hop["to"], hop["count"], hop["mean"]) for hop in report["hops"]] == [
        ("md:packet", "order", 2, 250), ("order", "gw:sent", 2, 1800)]
    assert report["total"]["mean"] == 2050


def test_the_slowest_flows_carry_their_fields(follow):
    [slowest] = follow(ORDERS, TRADE, "--top=1")["top"]
    assert (slowest["begin"], slowest["duration"]) == (CLOCK_OFFSET + 1000, 3100)
    assert [(step["label"], step["fields"]) for step in slowest["events"]] == [
        ("md:packet", {"seq": 1, "venue": "X"}),
        ("order", {"seq": 1, "oid": 7, "side": 1, "venue": "inner"}), ("gw:sent", {"oid": 7})]


def test_of_equally_slow_flows_the_earliest_are_listed(follow):
    assert chains(follow(timed([5] * 9), "a -> b", "--top=2")) == [[0, 5], [6, 11]]


@pytest.mark.parametrize("fields, expected", [
    ("venue", [({"venue": "inner"}, 2, 3100)]),
    ("md:packet.venue, side", [({"md:packet.venue": "X", "side": 1}, 1, 3100),
                               ({"md:packet.venue": "Y", "side": 1}, 1, 1000)]),
    ("vtid,order.vtid", [({"vtid": 2, "order.vtid": 1}, 2, 3100)]),
])
def test_groups_take_the_latest_field_or_the_labelled_one(follow, fields, expected):
    groups = follow(ORDERS, TRADE, "--group-by", fields)["groups"]
    assert [(group["key"], group["hops"][1]["count"], group["total"]["max"])
            for group in groups] == expected


def test_groups_are_in_order_with_the_absent_value_first(follow):
    events = [event(1, "a"), event(2, "b", n=10), event(3, "b", n=-2), event(4, "b")]
    groups = follow(events, "a -> b", "--group-by=n")["groups"]
    assert [group["key"]["n"] for group in groups] == [None, -2, 10]


@pytest.mark.parametrize("definition, name, labels", [
    ("md:packet->md:order(seq)", "flow", ["md:packet", "md:order"]),
    ("t=\n\tmd:pa*(seq) → “md:order” ( seq = seq ) once as \"an order\"", "t",
     ["md:pa*", "an order"]),
])
def test_ways_to_write_a_flow(follow, definition, name, labels):
    report = follow(ORDERS, definition)
    assert (report["name"], [stage["label"] for stage in report["stages"]]) == (name, labels)
    assert report["total"]["count"] >= 2


def test_a_quoted_name_may_hold_blanks_and_brackets(follow):
    events = [event(1, "say [hi] -> there"), event(2, "as")]
    assert chains(follow(events, '"say [hi] -> there" -> as as at')) == [[1, 2]]


def test_stored_flows_serve_when_none_is_given(eosin, made_trace):
    trace = made_trace(ORDERS, env={"eosin_flow_0": TRADE, "eosin_flow_1": "x = md:* -> gw:sent"})

    def names(*options):
        flows = json.loads(eosin("flows", trace, "--json", *options).stdout)["flows"]
        return [(flow["name"], flow["total"]["count"]) for flow in flows]
    assert names() == [("trade", 2), ("x", 3)]
    assert names("--flow", "y = gw:sent -> gw:sent", "--flow", TRADE) == [("y", 2), ("trade", 2)]


@pytest.mark.parametrize("arguments, fragments", [
    (["--propose", "--flow", TRADE], ["only one of them"]),
    (["--flow=md:packet"], ["another stage"]),
    (["--flow=md:packet ->"], ["expected the name of an event"]),
    (["--flow=md:packet => md:order"], ['expected "->"', "\n" + " " * 17 + "^"]),
    (["--flow=md:packet -> md:order(seq"], ['expected ")"']),
    (["--flow=md:packet[seq > 1 -> md:order"], ['"]"']),
    (["--flow=md:packet -> md:order once (seq)"], ["in this order"]),
    (["--flow=md:packet -> md:order within 10"], ["needs a unit", "^^"]),
    (["--flow=md:packet -> md:order within 1s x"], ["nothing after"]),
    (["--flow=md:packet fifo -> md:order"], ["next stage"]),
    (["--flow=md:packet(seq) -> md:order"], ["later stage"]),
    (["--flow=md:pakcet -> md:order"], ['did you mean "md:packet"']),
    (["--flow=packet -> md:order"], ['did you mean "md:packet"']),
    (["--flow=md:packet -> md:*(sqe)"], ['md:* has no field "sqe"', 'did you mean "seq"']),
    (["--flow=md:packet -> md:order(oid)"], ['md:packet has no field "oid"', "(oid = OTHER)"]),
    (["--flow=md:packet[veneu == \"X\"] -> md:order"], ['did you mean "venue"']),
    (["--flow=md:packet -> md:order[side == \"SELL\"]"], ["enumeration is its integer"]),
    (["--flow=md:packet -> md:order(oid = venue)"], ["never be equal"]),
    (["--flow=md:packet at venue -> md:order"], ["used as a number"]),
    (["--flow=md:packet at sek -> md:order"], ['did you mean "seq"']),
    (["--flow", TRADE, "--group-by=sied"], ["--group-by", 'did you mean "side"']),
    (["--flow", TRADE, "--group-by=order.sied"], ['md:order has no field "sied"']),
    (["--flow", TRADE, "--group-by=ordre.side"], ['did you mean "order"']),
    (["--flow", TRADE, "--group-by=md:pakcet.seq"], ['did you mean "md:packet"']),
    (["--flow", TRADE, "--max-open=0"], ["--max-open"]),
    (["--flow", TRADE, "--skew=5"], ["--skew", "needs a unit"]),
])
def test_mistakes_are_usage_errors_with_a_remedy(eosin, made_trace, arguments, fragments):
    done = eosin("flows", made_trace(ORDERS), *arguments, status=2)
    assert done.stdout == ""
    for fragment in fragments:
        assert fragment in done.stderr


def test_an_unknown_field_is_underlined(eosin, made_trace):
    done = eosin("flows", made_trace(ORDERS), "--flow=t = md:order -> gw:sent(iod)", status=2)
    assert done.stderr.startswith('eosin: flow t: gw:sent has no field "iod"\n'
                                  "       t = md:order -> gw:sent(iod)\n"
                                  "                               ^^^\n"
                                  '       did you mean "oid"? Its fields are oid, vtid')


def test_the_text_has_funnel_hops_histogram_groups_and_slowest(eosin, made_trace):
    text = eosin("flows", made_trace(ORDERS), "--flow", TRADE, "--group-by=side",
                 env=in_locale("C")).stdout
    lines = [" ".join(line.replace("#", "").replace("|", "").split()) for line in text.splitlines()]
    for expected in ["trade: 2 complete flows, p50 1.00 us, p99 3.10 us",
                     "order 3 1 0",
                     "gw:sent 2 0 1",
                     "order -> gw:sent 600 ns 3.00 us 3.00 us 3.00 us 1.80 us 87.8%",
                     "3 us - 4 us 1 p99 p99.9",
                     "side = SELL: 2 flows",
                     "Slowest 1: 3.10 us, from 22:13:20.000001000",
                     'order +100 ns 1 seq = 1, oid = 7, side = "SELL", venue = "inner"',
                     "gw:sent +3.00 us 2 oid = 7"]:
        assert expected in lines, text


def test_an_empty_flow_says_where_it_dries_up(eosin, made_trace):
    trace = made_trace(ORDERS)
    assert "No event of gw:sent found a chain" in eosin(
        "flows", trace, "--flow=md:packet -> gw:sent(oid = seq)").stdout
    assert "No event fits the stage md:order" in eosin(
        "flows", trace, "--flow=md:packet -> md:order[oid > 99]").stdout


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_the_text_stays_text_and_fits_the_page(eosin, made_trace, locale):
    name, value = "long:" + "n" * 70, "\x1b[2J\x9b\u202e\udcffé" + "v" * 900
    events = [event(1, name + "a", note=value, wire=-2**63),
              event(2**61, name + "b", **{f"field{i}": 2**60 for i in range(12)})]
    text = eosin("flows", made_trace(events), f"--flow={name} = {name}a at wire -> {name}*b",
                 "--group-by=note", env=in_locale(locale)).stdout
    assert all(line.isprintable() and len(line) <= 100 for line in text.split("\n")), text
    assert "\ufffd" not in text
    assert text.isascii() == (locale == "C")
    assert ("é" in text) == (locale != "C")


def test_a_damaged_trace_gives_what_could_be_read(eosin, made_trace):
    trace = made_trace(timed([5] * 1000))
    stream = trace / "stream_0"
    stream.write_bytes(stream.read_bytes()[:10000])
    done = eosin("flows", trace, "--flow=a -> b", "--json", status=3)
    assert 200 < json.loads(done.stdout)["flows"][0]["total"]["count"] < 1000
