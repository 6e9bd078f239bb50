"""`eosin diff`. Its rates of false alarms and of detection are in tests/unit/test_change.c."""
import json
import os
import random

import pytest

from flow_trace import Loss, event

FLOW = "trade = md:rx -> md:order(id) -> gw:sent(id)"


def run_of(seed, count=1500, slowed=1.0, sent=1.0):
    """The second hop takes `slowed` times as long, and the part `sent` of the orders is sent."""
    rng, events = random.Random(seed), []
    for number in range(count):
        start = 1_000_000 * number
        order = start + int(10_000 * rng.lognormvariate(0, 0.3))
        end = order + int(40_000 * slowed * rng.lognormvariate(0, 0.3))
        events += [event(start, "md:rx", id=number), event(order, "md:order", id=number)]
        events += [event(end, "gw:sent", id=number if rng.random() < sent else -1)]
    return events


@pytest.fixture
def diff(eosin, made_trace):
    def run(old, new, *options, status=0, flow=FLOW, **more):
        return eosin("diff", made_trace(old), made_trace(new), "--flow", flow, *options,
                     status=status, **more)
    return run


def verdicts(done):
    [flow] = json.loads(done.stdout)["flows"]
    return [series["verdict"] for series in flow["hops"] + [flow["total"]]]


def test_only_the_hop_that_changed_is_named(diff):
    usual, slow = run_of(1), run_of(2, slowed=1.2)
    assert verdicts(diff(usual, run_of(2), "--json")) == ["no change"] * 3
    assert verdicts(diff(slow, usual, "--json")) == ["no change", "faster", "faster"]
    done = diff(usual, slow, "--json")
    assert verdicts(done) == ["no change", "slower", "slower"]
    assert done.stdout == diff(usual, slow, "--json").stdout

    hop = json.loads(done.stdout)["flows"][0]["hops"][1]
    assert 0 < hop["p50"]["low"] < 8_000 < hop["p50"]["high"] < 12_000
    assert (hop["p99.9"]["verdict"], hop["p99.9"]["high"]) == ("too few flows", None)


def test_the_figures_are_those_of_eosin_flows(diff, follow):
    old, new = run_of(1), run_of(2, sent=0.5)
    [flow] = json.loads(diff(old, new, "--json").stdout)["flows"]
    for run, alone in ("old", follow(old, FLOW)), ("new", follow(new, FLOW)):
        assert [stage[run]["reached"] for stage in flow["stages"]] == [
            stage["reached"] for stage in alone["stages"]]
        for figure in "mean", "p50", "p90", "p99", "p99.9":
            assert flow["total"][figure][run] == alone["total"][figure]


def test_the_text_leads_with_what_moved_and_fits_the_page(diff):
    text = diff(run_of(1), run_of(2, slowed=1.2, sent=0.9), "--fail-if", "p50 > +50%",
                env={**os.environ, "LC_ALL": "C"}).stdout
    lines = text.splitlines()
    assert lines[0].startswith("trade: slower in total, 1,500 -> 1,3")
    assert lines[1] == "  slower: md:order -> gw:sent"
    assert "100.0% ->" in text and "ok      p50 > +50%" in text
    assert text.isascii() and max(map(len, lines)) <= 100


def test_thresholds_name_any_figure_and_place(eosin, made_trace):
    old, new = made_trace(run_of(1)), made_trace(run_of(2, slowed=1.5, sent=0.9))
    for condition, status in {
        "p99 > +10%": 1, "p99>10%": 1, "p99 > +90%": 0, "p50 < -1%": 0, "mean >= +5us": 1,
        "mean > +1 ms": 0, "count < -5%": 1, "count < -20%": 0, "trade.count < -50": 1,
        "stdev > +10%": 1, "trade.p90 > +10%": 1, "gw:sent.p50 > +45%": 1, "total.p50 > +45%": 0,
        "md:order.p50 > +5%": 0, "trade.md:order -> gw:sent.p50 > +45%": 1, "*.p50 > +45%": 1,
    }.items():
        done = eosin("diff", old, new, "--flow", FLOW, "--fail-if", condition, status=None)
        assert (done.returncode, "FAILED" in done.stdout) == (status, status == 1), condition


def test_a_change_that_may_be_noise_is_reported_and_does_not_fail(diff):
    old, new = run_of(1, 300), run_of(2, 300)
    new[-1].time += 900_000
    assert "cannot be told from noise" in diff(old, new, "--fail-if", "max > +100%").stdout
    report = json.loads(diff(old, new, "--fail-if", "mean > +1%", "--json").stdout)
    assert (report["thresholds"][0]["outcome"], report["failed"]) == ("noise", False)


def test_a_handful_of_flows_is_too_few(diff):
    assert verdicts(diff(run_of(1, 5), run_of(2, 1, slowed=3), "--json")) == ["too few flows"] * 3


def test_a_run_with_no_complete_flow_does_not_pass(diff):
    old, new = run_of(1, 50), run_of(2, 50, sent=0)
    assert "no complete flow" in diff(old, new).stderr
    done = diff(old, new, "--fail-if", "p99 > +10%", status=1)
    assert "the new run has no complete flow" in done.stdout
    report = json.loads(diff(new, old, "--fail-if", "p99 > +10%", "--json", status=1).stdout)
    assert report["thresholds"][0]["outcome"] == "empty"


def test_stored_flows_reading_options_and_losses(eosin, made_trace):
    old = made_trace(run_of(1, 100), env={"eosin_flow_0": FLOW})
    new = made_trace(run_of(2, 100) + [Loss(10**9, 2 * 10**9)])
    [flow] = json.loads(eosin("diff", old, new, "--json", "--begin", "+40ms").stdout)["flows"]
    assert (flow["name"], flow["count"]) == ("trade", {"old": 60, "new": 60})
    assert flow["notes"][0].startswith("In the new run: The trace lost events")
    assert "neither trace has one stored" in eosin("diff", new, new, status=2).stderr
    assert "name two traces" in eosin("diff", old, status=2).stderr
    assert "the new run" in eosin("diff", old, old / "nothing", status=1).stderr


@pytest.mark.parametrize("condition, fragments", [
    ("maen > +1%", ['did you mean "mean"', "maen > +1%\n       ^^^^\n"]),
    ("gw:snet.p99.9 > +1%", ['did you mean "gw:sent"', " ^^^^^^^\n"]),
    ("md:rx.p50 > +1%", ["a stage at which a hop ends"]),
    ("gw:sent.count < -1%", ["belongs to no one hop"]),
    ("p99", ["with its quotes"]),
    ("> +1%", ["expected a figure"]),
    ("p99 >", ["expected a change"]),
    ("p99 > 5us", ["needs a sign: +5us"]),
    ("p99 > -5%", ["equal runs would fail"]),
    ("p99 > +5", ["needs a unit"]),
    ("p99 > +1e3%", ["not a percentage"]),
    ("count < -5us", ["not a whole number"]),
])
def test_a_mistaken_threshold_gets_a_caret(diff, condition, fragments):
    done = diff(run_of(1, 2), run_of(2, 2), "--fail-if", condition, status=2)
    for fragment in ["--fail-if", "^", *fragments]:
        assert fragment in done.stderr


def test_a_name_that_one_run_lacks_is_blamed_on_that_run(diff):
    done = diff(run_of(1, 2), run_of(2, 2)[:2], status=2)
    assert "the new run" in done.stderr and "gw:sent" in done.stderr
