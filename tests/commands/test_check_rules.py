"""What each kind of rule counts as a violation, at its boundaries."""
import subprocess
import sys

import pytest

from conftest import EOSIN
from flow_trace import CLOCK_OFFSET, Event, Loss, event
from rule_fixtures import spans, times


def flows(*pairs):
    """A complete flow for each (begin, end)."""
    items = [event(time, name, id=number) for number, pair in enumerate(pairs)
             for time, name in zip(pair, "ab")]
    return sorted(items, key=lambda item: item.time)


def test_the_worked_cases_pass(cases):
    done = subprocess.run([sys.executable, cases / "check", EOSIN, "rules"], capture_output=True,
                          text=True, timeout=60)
    assert done.returncode == 0, done.stdout


def test_each_comparison_at_its_limit(judge):
    reports = judge(flows((0, 9), (100, 110), (200, 211)),
                    "f > 10ns", "f >= 10ns", "f < 10ns", "f <= 10ns")
    assert list(map(spans, reports)) == [
        [(200, 211)], [(100, 110), (200, 211)], [(0, 9)], [(0, 9), (100, 110)]]


def test_every_figure_at_its_limit(judge):
    items = flows(*((number * 1000, number * 1000 + 10 * number) for number in range(1, 6)))
    figures = {"count": "5", "min": "10ns", "mean": "30ns", "p50": "30ns", "p80": "40ns",
               "p80.1": "50ns", "p99.9": "50ns", "max": "50ns"}
    reports = judge(items, *(f"f.{figure} {sign} {value}" for figure, value in figures.items()
                             for sign in (">", ">=", "<", "<=")))
    assert [report["violations"] for report in reports] == [0, 1, 0, 1] * len(figures)
    above, below = judge(items, "f.stdev > 15ns", "f.stdev > 16ns")
    assert above["examples"][0]["value"] == pytest.approx(250 ** 0.5) and not below["violations"]


def test_a_percentile_is_compared_exactly_however_many_flows_there_are(judge):
    items = flows(*((number * 10**7, number * 10**7 + 10**6 + number) for number in range(1000)))
    reports = judge(items, "f.p90 > 1000898ns", "f.p90 > 1000899ns", "f.p90 < 1000900ns",
                    "f.p90 < 1000899ns")
    assert [report["violations"] for report in reports] == [1, 0, 1, 0]
    assert reports[0]["examples"][0]["value"] > 1000898
    assert reports[2]["examples"][0]["value"] < 1000900


def test_windows_follow_the_first_event_and_an_empty_one_does_not_count(judge):
    items = [event(7, "other"), *flows((10, 106), (20, 107), (500, 520)), event(530, "other")]
    report = judge(items, "f.count < 2 over 100ns")
    assert spans(report) == [(7, 107), (107, 207), (507, 530)]
    assert [example["cut_short"] for example in report["examples"]] == [False, False, True]


def test_a_window_shows_its_worst_flow(judge):
    slow, fast = judge(flows((0, 20), (30, 90), (40, 45)), "f.mean > 1ns", "f.mean < 1s")
    assert (times(slow["examples"][0]), times(fast["examples"][0])) == ([30, 90], [40, 45])
    assert slow["examples"][0]["flows"] == 3


def test_a_long_silence_between_tiny_windows_takes_no_time(judge):
    assert judge(flows((0, 5), (10**18, 10**18 + 5)), "f.max > 1ns over 1ns")["violations"] == 2


def test_a_flow_may_finish_at_its_deadline_but_not_after(judge):
    report = judge(flows((0, 10), (100, 111)), "f unfinished after 10ns")
    assert (spans(report), report["judged"]) == ([(100, 110)], 2)


@pytest.mark.parametrize("end, violations", [(109, 0), (110, 1)])
def test_a_deadline_that_the_trace_ends_before_is_no_violation(judge, end, violations):
    report = judge([*flows((0, 1), (100,)), event(end, "other")], "f unfinished after 10ns")
    assert (report["violations"], report["undecided"]) == (violations, 1 - violations)


def test_one_complete_branch_finishes_a_start_and_the_furthest_is_shown(judge):
    items = [event(0, "a", id=1), event(1, "b", id=1, n=1), event(2, "b", id=1, n=2),
             event(3, "c", n=2), event(4, "a", id=2), event(5, "b", id=2, n=3), event(99, "other")]
    report = judge(items, "f unfinished after 10ns", flow="f = a -> b(id) -> c(n)")
    assert [times(example) for example in report["examples"]] == [[4, 5]]


def test_a_start_that_was_replaced_or_has_no_key_is_unfinished(judge):
    items = [event(0, "a", id=1), event(1, "a", id=1), event(2, "a"), event(3, "b", id=1),
             event(99, "other")]
    assert spans(judge(items, "f unfinished after 10ns")) == [(0, 10), (2, 12)]


def test_each_deadline_of_one_flow_is_judged_apart(judge):
    items = [*flows((0, 5), (100, 115), (200, 225), (300,)), event(315, "other")]
    reports = judge(items, *(f"f unfinished after {limit}ns" for limit in (20, 10, 30, 10)))
    assert [(report["violations"], report["judged"]) for report in reports] == [
        (1, 3), (3, 4), (0, 3), (3, 4)]


def test_at_moves_a_flows_beginning_and_its_deadline(judge):
    items = [event(100, "a", id=1, hw=99), event(101, "a", id=2, hw=95),
             event(102, "a", id=3, hw=50), *(event(106, "b", id=key) for key in (1, 2, 3))]
    slow, stuck = judge(items, "f > 10ns", "f unfinished after 10ns", flow="f = a at hw -> b(id)")
    assert (spans(slow), spans(stuck)) == ([(50, 106), (95, 106)], [(50, 60), (95, 105)])


def test_a_skewed_event_finishes_its_flow_in_its_predecessors_window(judge):
    items = [event(0, "other"), event(95, "b", thread=2, id=1), event(105, "a", id=1),
             event(900, "other")]
    conditions = "f unfinished after 10ns", "f.count > 0 over 100ns"
    assert list(map(spans, judge(items, *conditions))) == [[], [(100, 200)]]
    assert list(map(spans, judge(items, *conditions, options=["--skew=0ns"]))) == [[(105, 115)], []]


def test_an_event_rule_counts_each_such_event(judge):
    items = [event(1, "q:in", depth=5), event(2, "q:out", depth=6), event(3, "q:idle")]
    deep, any_at_all = judge(items, "q:*[depth > 5]", "q:idle", flow=None)
    assert (spans(deep), deep["judged"], spans(any_at_all)) == ([(2, 2)], 2, [(3, 3)])
    assert deep["examples"][0]["events"][0]["fields"] == {"depth": 6}


@pytest.mark.parametrize("end, last", [(141, []), (142, [(131, 142)])])
def test_a_gap_runs_to_the_next_event_of_any_thread_or_to_the_end(judge, end, last):
    items = [event(0, "other"), event(100, "t", on=1), event(110, "t", thread=2, on=1),
             event(120, "t", on=0), event(131, "t", on=1), event(end, "other")]
    report = judge(items, "t[on] silent for 10ns", flow=None)
    assert spans(report) == [(110, 131), *last]
    assert times(report["examples"][0]) == [110, 131]


@pytest.mark.parametrize("loss, stuck, quiet", [
    ((20, 99), False, False), ((20, 100), True, True), ((110, 120), True, True),
    ((111, 120), False, True), ((200, 210), False, False)])
def test_a_violation_across_a_loss_is_uncertain(judge, loss, stuck, quiet):
    items = [event(100, "a", id=1), event(200, "a", id=2), event(201, "b", id=2),
             event(0, "other", stream=1), Loss(*loss, stream=1)]
    reports = judge(items, "f unfinished after 10ns", "a silent for 10ns")
    assert [(report["violations"], report["uncertain"], report["examples"][0]["uncertain"])
            for report in reports] == [(1, stuck, stuck), (1, quiet, quiet)]
    assert "lost events" in reports[0]["notes"][0]


def test_replayed_facts_are_not_judged_and_do_not_start_the_windows(judge):
    items = [Event(0, "a", {"id": 9}, replayed=True), *flows((30, 40), (110, 120)),
             Event(999, "a", {"id": 9}, replayed=True)]
    reports = judge(items, "a[id == 9]", "a silent for 90ns", "f unfinished after 20ns",
                    "f.count > 1 over 100ns", env={"tracer_name": "eosin"})
    assert list(map(spans, reports)) == [[], [], [], [(30, 120)]]


def test_a_rule_with_nothing_to_judge_says_so(judge):
    items = [event(0, "b", id=1), event(5000, "a", id=2), event(5001, "c", x=0)]
    reports = judge(items, "f > 1ns", "f.count < 1", "f unfinished after 1s", "c[x] silent for 0ns",
                    "c[x]")
    assert [report["verdict"] for report in reports] == ["untested"] * 4 + ["kept"]
    assert judge(flows((0, 1)), "f.stdev < 1s")["verdict"] == "untested"


def test_max_open_says_when_it_bites(judge):
    items = flows(*((number, 100 + number) for number in range(10)))
    slow, stuck = judge(items, "f > 1ns", "f unfinished after 50ns",
                        options=["--max-open=4", "--skew=0ns"])
    assert (slow["violations"], stuck["violations"], stuck["unwatched"]) == (4, 4, 6)
    assert "forget 6 chains" in slow["notes"][0] and "--max-open, now 4" in stuck["notes"][0]


def test_finished_flows_take_no_room(judge):
    items = flows(*((number * 10, number * 10 + 5) for number in range(50)))
    report = judge(items, "f unfinished after 1s", options=["--max-open=1"])
    assert (report["judged"], report["notes"]) == (50, [])


def test_examples_are_the_worst_violations(judge):
    durations = [number * 37 % 101 + 1 for number in range(101)]
    items = flows(*((number * 1000, number * 1000 + ns) for number, ns in enumerate(durations)))
    slow, fast = judge(items, "f > 5ns", "f < 1s", options=["--examples=4"])
    assert [example["value"] for example in slow["examples"]] == [101, 100, 99, 98]
    assert [example["value"] for example in fast["examples"]] == [1, 2, 3, 4]
    assert (slow["violations"], fast["examples"][0]["begin"]) == (96, CLOCK_OFFSET)
