"""The language of periods, and which events open and close their instances."""
import json
import shutil
import subprocess

import pytest

from conftest import EOSIN
from flow_trace import Event, Loss, event
from period_fixtures import column, named, period, spans

OUTER, INNER = period("outer", "o", "/o"), period("inner(outer)", "i", "/i")


def sequence(names):
    return [event(10 * (place + 1), name) for place, name in enumerate(names.split())]


def test_the_worked_cases_pass(cases):
    done = subprocess.run([cases / "check", EOSIN, "periods"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("name, test, count", [
    ("order_new", "$evt.oid == 1152921504606846977", 1),
    ("order_new", "$evt.oid > 1152921504606847016", 43),
    ("upd_enq", "$evt.qty < 0.5", 222),
    ("upd_enq", "$evt.px > $evt.qty", 298),
])
def test_comparisons_that_lttng_analyses_gets_wrong(eosin, cases, name, test, count):
    done = eosin("periods", cases / "traces/pipeline", "--json",
                 f"--period=p : {named('md:' + name)} && {test} : {named('md:pkt_done')}")
    assert column(json.loads(done.stdout), "count") == {"p": count}


@pytest.mark.skipif(not shutil.which("lttng-periodstats-mi"), reason="the peer is missing")
def test_flat_periods_have_the_figures_and_bins_of_lttng_analyses(eosin, cases):
    options = [cases / "traces/pipeline", "--skip-validation", "--no-intersection", "--freq",
               "--freq-res=7", "--max-dur=3000", period("upd", "md:upd_enq", "md:upd_done", "upd")]
    done = subprocess.run(["lttng-periodstats-mi", *options], capture_output=True, check=True)
    [figures], bins = (table["data"] for table in json.loads(done.stdout)["results"])
    [ours] = json.loads(eosin("periods", "--json", *options).stdout)["periods"]
    assert ([ours[name] for name in ("count", "min", "mean", "max", "stdev", "total")]
            == pytest.approx([cell["value"] for cell in figures[1:]]))
    assert ours["freq"]["counts"] == [row[2]["value"] for row in bins]


FIELDS = {"n": 2, "big": ("u64", 2**60 + 1), "px": 2.5, "sym": "EUR/USD", "text": ("chars", "é*\t"),
          "side": ("side", 1), "odd": ("side", 7), "pair": ("pair", (1, 2, 3)), "cpu_id": 9}
TRUE = r"""
    $evt.n == 2;  2 == $evt.n;  $evt.n == 0x2;  $evt.n == 2.;  $evt.n > -1e3;  $evt.px > .5;
    $evt.n < 010 && 010 == 10;  $evt.big == 1152921504606846977;  $evt.big < 99999999999999999999;
    $evt.n < 2.9;  $evt.px > $evt.n;  ! $evt.n == 1;  !$evt.n == 1 && !!$evt.n == 2;
    $evt.n == 2 || $evt.n == 1 && $evt.n == 0;  $evt . $payload . n == 2;  $evt.n * 2 == 4;
    $evt.sym == "EUR/USD";  $evt.sym == “EUR/USD”;  $evt.sym == "\EUR/USD";  $evt.sym < "F";
    $evt.sym < $evt.text;  $evt.text == "é*\t";  $evt.text =* "?[*]?";  $evt.sym =* "[A-F]*[!A]";
    $evt.sym =* "[]E]U*D";  $evt.side == "SELL";  $evt.odd == 7;  $evt.side != 1;
    $evt.nope != 1;  $evt.sym != 1;  !($evt.nope < 1);  $evt.nope == 1 || $evt.n == 2;
    $evt.$name == $begin.$evt.$name;  $begin.$evt.n == 2;  $evt.pair.parts[1] == 3;
    $evt.cpu_id == 9;  $evt.$pkt_ctx.cpu_id == 0;  $evt.vtid == 5;  $evt.$stream_ctx.vtid == 5;
    $evt.$header.timestamp == 10;  $evt.$pkt_header.stream_id == 0"""
FALSE = r"""
    $evt.big == 1152921504606846976;  $evt.n == 2.9;  $evt.side == 1;  $evt.sym == "EUR*";
    $evt.sym =* "eur*";  $evt.sym =* "EUR";  $evt.sym =* "[^A]*";  $evt.sym =* "[E*";
    $evt.n =* "*";  $evt.nope == 1;  $evt.nope < 1;  $evt.nope == $evt.nope;  $evt.sym > 1;
    $evt.$ctx.vtid == 5;  !$evt.n == 2 || $evt.n == 1;  $evt.nope + 1 > 0"""


def test_what_each_test_makes_of_an_event(measure):
    tests = {text.strip(): texts is TRUE for texts in (TRUE, FALSE) for text in texts.split(";")}
    report = measure([Event(10, "a", FIELDS, thread=5), event(20, "z")],
                     *(f"--period=: {named('a')} &&\n({text}) : {named('z')}" for text in tests))
    assert {text: row["count"] == 1 for text, row in zip(tests, report["periods"])} == tests


def test_one_event_closes_an_instance_and_opens_the_next(measure):
    events = [event(time, "t", venue=venue) for time, venue in enumerate("ABAAB")]
    assert len(measure(events, period("gap", "t"))["log"]) == 4
    assert spans(measure(events, period("gap", "t", key="venue"))["log"]) == [
        ("gap", 0, 2), ("gap", 1, 4), ("gap", 2, 3)]


def test_one_end_closes_all_that_fit_and_a_stray_end_nothing(measure):
    report = measure(sequence("/o o o /o /o o"), OUTER)
    assert spans(report["log"]) == [("outer", 20, 40), ("outer", 30, 40)]
    assert column(report, "unfinished") == {"outer": 1}


def test_an_unkeyed_child_is_counted_under_each_open_parent(measure):
    assert column(measure(sequence("i o o i /i /o"), OUTER, INNER), "count") == {
        "outer": 2, "inner": 2}


def test_one_event_opens_and_one_completes_both_parent_and_child(measure):
    report = measure(sequence("o /o"), OUTER, period("twin(outer)", "o", "/o"),
                     period("late(outer)", "/o", "o"))
    assert spans(report["log"]) == [("outer", 10, 20), ("twin", 10, 20)]
    assert column(report, "begun")["late"] == 0


def test_a_parent_cuts_off_its_open_descendants_and_keeps_the_complete(measure):
    report = measure(sequence("o i d /d d /o /d /i"), OUTER, INNER,
                     period("deep(inner)", "d", "/d"))
    assert column(report, "count") == {"outer": 1, "inner": 0, "deep": 1}
    assert column(report, "cut_off") == {"outer": 0, "inner": 1, "deep": 1}


def test_a_parent_may_be_defined_later_and_names_may_be_paths(measure):
    report = measure(sequence("o i /i /o"), period("outer/inner(outer)", "i", "/i"), OUTER,
                     "--select=outer/inner")
    assert column(report, "path") == {"inner": "outer/inner"}


def test_an_end_of_a_new_kind_finds_instances_that_are_open_already(measure):
    events = [event(1, "a", id=1, alt=8), event(2, "a", id=2, alt=9), event(3, "done", id=1),
              event(4, "failed", ref=9)]
    report = measure(events, period("p", "a", "done", "id")
                     + f" || {named('failed')} && $begin.$evt.alt == $evt.ref")
    assert spans(report["log"]) == [("p", 1, 3), ("p", 2, 4)]


def test_replayed_facts_are_skipped(eosin, made_trace):
    trace = made_trace([event(1, "t"), Event(2, "t", replayed=True), event(3, "t")],
                       env={"tracer_name": "eosin"})
    done = eosin("periods", trace, "--json", "--log", period("gap", "t"))
    assert spans(json.loads(done.stdout)["log"]) == [("gap", 1, 3)]


def test_captures_are_read_from_the_event_that_they_name(measure):
    events = [event(1, "o", v="up"), event(2, "i", v=("side", 0)), event(3, "/i", v=1.5),
              event(4, "/o")]
    outer, inner = measure(
        events, OUTER, INNER, "--period-captures=outer : none = $parent.$begin.$evt.v",
        "--period-captures=inner : $evt . v, x = $parent.$begin.$evt.v : "
        "x = $evt.v, first = $begin.$evt.$name, gone = $evt.gone")["log"]
    assert outer["begin_captures"] == {"none": None}
    assert inner["begin_captures"] == {"$evt.v": "BUY", "x": "up"}
    assert inner["end_captures"] == {"x": 1.5, "first": "i", "gone": None}


def test_the_oldest_are_forgotten_beyond_the_limit_and_the_report_says_so(measure):
    report = measure(sequence("o i o o /i /o"), OUTER, INNER, "--max-open=2")
    assert spans(report["log"]) == [("outer", 30, 60), ("outer", 40, 60)]
    assert column(report, "forgotten") == {"outer": 1, "inner": 1}
    assert "of outer were forgotten (1)" in report["notes"][0]


def test_very_many_open_instances_do_not_slow_an_end_or_a_child(measure):
    """Trying them all, or walking those with the same `lane`, would take minutes."""
    count = 40_000
    events = [event(i, "o", id=i, lane=0) for i in range(count)] + [event(count, "flush", lane=1)]
    for i in reversed(range(count)):
        events += [event(2 * count - i, name, id=i) for name in ("i", "/o")]
    report = measure(events, period("outer", "o", "/o", "id")
                     + f" || {named('flush')} && $evt.lane == $begin.$evt.lane",
                     period("inner(outer)", "i", "/o", "id", "id"), "--select=inner",
                     "--min-duration=1", timeout=4)
    assert column(report, "filtered") == {"inner": count}


def test_each_side_of_a_choice_is_looked_up(measure):
    count = 40_000
    events = [event(i, "o", id=i, alias=-1 - i) for i in range(count)]
    for i in reversed(range(count)):
        events += [event(2 * count - i, name, id=i if i % 2 else -1 - i) for name in ("i", "/o")]
    either = " && ($evt.id == {0}.$evt.id || $evt.all == 1 || $evt.id == {0}.$evt.alias)"
    report = measure(events, period("outer", "o", "/o") + either.format("$begin"),
                     period("inner(outer)", "i") + either.format("$parent.$begin") + ":"
                     + named("/o") + either.format("$begin"), "--min-duration=1s", timeout=4)
    assert column(report, "filtered") == {"outer": count, "inner": count}


@pytest.mark.parametrize("idle_sides", [0, 14, 15, 40])
def test_an_instance_that_fits_several_sides_ends_once_and_in_its_turn(measure, idle_sides):
    events = [event(1, "o", a=0, b=7), event(2, "o", a=7, b=7), event(3, "o", a=7, b=0),
              event(4, "o", a=0, b=0), event(9, "/o", id=7)]
    sides = " || ".join(f"$evt.id == $begin.$evt.{name}" for name in "a" + "c" * idle_sides + "b")
    report = measure(events, f"{period('p', 'o', '/o')} && ({sides})", "--order-by=end")
    assert spans(report["log"]) == [("p", 1, 9), ("p", 2, 9), ("p", 3, 9)]


def test_instances_that_overlap_a_loss_are_uncertain(measure):
    events = [event(1, "t"), event(2, "t"), Loss(3, 5), event(6, "t"), event(7, "t")]
    report = measure(events, period("gap", "t"), "--top")
    assert column(report, "uncertain") == {"gap": 1}
    assert [slow["uncertain"] for slow in report["top"]] == [True, False, False]
    assert "lost events" in report["notes"][0] and "1 of the 3" in report["notes"][0]


def test_the_whole_trace_is_read_and_a_shorter_stream_is_noted(measure):
    events = sequence("t t t")
    assert measure([*events, event(30, "x", stream=1)], period("gap", "t"))["notes"] == []
    report = measure([*events, event(15, "x", stream=1)], period("gap", "t"), "--gmt")
    assert len(report["log"]) == 2
    assert "only from 22:13:20.000000000 to 22:13:20.000000015" in report["notes"][0]


@pytest.mark.parametrize("options, message, marked", [
    (["p : $evt.a = 1"], "to compare, write ==", "="),
    (["p : $event.a == 1"], 'did you mean "$evt"?', "$event"),
    (["p : . == 1"], "put the definition in single ones", "."),
    (["p : $evt.side == SELL"], "text goes in double quotes", "SELL"),
    (["p : $evt.a == 12x"], "write 42, 0x2a or 4.2e1", "12x"),
    (["p : seq == 1"], "a field is written $evt.seq", "seq"),
    (["p : $evt.$paylod.a == 1"], 'did you mean "$payload"?', "$paylod"),
    (["p : $evt.a == 'x'"], "plain double quotes", "'"),
    (["p : $evt.a =* 12"], "a string with a pattern", "12"),
    (["p : $evt.a == 1 and $evt.b == 1"], "is written &&", "and"),
    (["$evt.a == 1"], "a name and a colon", "$"),
    (["p : $parent.$begin.$evt.a == 1"], "it has no parent", "$parent.$begin.$evt.a"),
    (["p : 1", "c(p) : $parent.$evt.a == 1"], "as in $parent.$begin.$evt", "$evt"),
    (["packet : 1", "c(pakcet) : 1"], 'did you mean "packet"?', "pakcet"),
    (["one(two) : 1", "two(one) : 1"], "inside itself", "two"),
    (["twice : 1", "twice : 2"], "two periods called twice", "twice"),
    (["p : 1", "--period-captures=q : $evt.a"], 'no period "q"', "q"),
    (["p : 1", "--period-captures=p : x = $evt.a, x = $evt.b"], "already has a capture", "x"),
    (["p : 1", "--period-captures=p :", "--period-captures=p :"], "has captures already", "p"),
    (["p : 1", "--group-by=p,p.x"], "PERIOD.CAPTURE", ","),
])
def test_a_mistake_is_named_and_marked(eosin, options, message, marked):
    words = [word if word.startswith("--") else "--period=" + word for word in options]
    said = eosin("periods", "no-trace-needed", *words, status=2).stderr
    source, carets = said.splitlines()[1:3]
    assert message in said
    assert source[carets.index("^"):len(carets)] == marked


@pytest.mark.parametrize("options, message", [
    ([period("q", "md:pakcet")], 'did you mean "md:packet"?'),
    ([period("q", "md:*")], "for a pattern, write =*"),
    ([period("q", "md:packet", key="sqe")], 'did you mean "seq"?'),
    ([period("q(p)", "md:packet", key="seq") + " && $parent.$begin.$evt.sid > 1"], '"side"?'),
    ([period("q", "md:packet") + " && $evt.side == 1"], "an enumeration is its label"),
    ([period("q", "md:packet") + " && $evt.$ctx.vtid == 1"], '"vtid" is in $stream_ctx'),
    ([period("q", "md:packet") + " && $evt.$pkt_ctx.cpu == 1"], "Its fields are cpu_id."),
    ([period("q", "md:packet") + ' && "SEL" != $evt.side'], '"SELL"? Its labels are BUY, SELL'),
    ([period("q", "md:packet") + ' && $evt.side =* "s*"'], '"side" has no label "s*"'),
    ([period("q", "md:packet") + " && $evt.side == $begin.$evt.seq"], "the second is a number"),
    (['--period=q : $evt.name == "md:packet"'], "own name is $evt.$name"),
    (["--period-captures=p : $evt.sqe"], 'did you mean "seq"?'),
    (["--period-captures=p : number = $evt.seq", "--group-by=p.numbr"], 'did you mean "number"?'),
    (["--select=p,pp"], 'there is no period "pp"'),
])
def test_an_unknown_name_is_a_warning(eosin, made_trace, options, message):
    trace = made_trace([event(time, "md:packet", seq=time, side=("side", 0)) for time in (1, 2)])
    done = eosin("periods", trace, "--json", period("p", "md:packet"), *options)
    report = json.loads(done.stdout)
    assert message in done.stderr and "^" in done.stderr and message in report["warnings"][0]
    assert column(report, "count")["p"] == 1 and report["groups"] == []


def test_what_can_hold_gets_no_warning(measure):
    events = [event(1, "a", side=("side", 0), id=1, kind=("side", 0)),
              event(2, "b", side="SHORT", id="1", px=1.0)]
    tests = ['$evt.side == "SHORT"', '$evt.kind =* "S*"', "$evt.side == $begin.$evt.kind",
             "$evt.id == $begin.$evt.side", "$evt.px == $begin.$evt.id", "$evt.$name == $evt.side"]
    assert measure(events, "--period=p : 1 : " + " || ".join(tests))["warnings"] == []
