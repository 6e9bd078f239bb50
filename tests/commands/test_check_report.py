"""The text, the JUnit XML and the exit status of `eosin check`, and rules stored by `record`."""
import json
import os
from xml.etree import ElementTree

import pytest

import handmade
from conftest import BUILD, ROOT
from flow_trace import event

ITEMS = [event(0, "a", id=1), event(2500, "b", thread=2, id=1), event(3000, "a", id=2),
         event(4500, "b", thread=2, id=2), event(4600, "c", on=0)]
FLOW = "--flow=f = a -> b(id)"
RULES = ["--rule=slow: f >\n  1us", "--rule=fine: f.max > 1s", "--rule=idle: c[on] silent for 1s"]
TRADING = ROOT / "examples/trading/trading.rules"


def test_the_text_shows_the_worst_and_ends_with_every_verdict(eosin, made_trace):
    done = eosin("check", made_trace(ITEMS), FLOW, *RULES, "--examples=1", status=1,
                 env={**os.environ, "TZ": "UTC"})
    assert done.stdout == """\
slow: f > 1us
  #1 took 2.50 us, from 22:13:20.000000000
     a                 1  id = 1
     b  +2.50 us       2  id = 1
  and 1 more; --examples N shows more of them

  BROKEN    slow  f > 1us              2 of 2 flows
  kept      fine  f.max > 1s           0 of 1 window
  untested  idle  c[on] silent for 1s  no such event

1 of 3 rules broken; 1 had nothing to judge
"""


def test_junit_has_a_test_for_each_rule(eosin, made_trace, tmp_path):
    path = tmp_path / "new/results.xml"
    done = eosin("check", made_trace(ITEMS), FLOW, *RULES, "--junit", path, status=1)
    [suite] = ElementTree.parse(path).getroot()
    totals = [suite.get(name) for name in ("tests", "failures", "errors", "skipped")]
    assert totals == ["3", "1", "0", "1"]
    assert [(case.get("name"), case[0].tag) for case in suite] == [
        ("slow", "failure"), ("fine", "system-out"), ("idle", "skipped")]
    assert suite[0][0].get("message") == "f > 1us: 2 of 2 flows"
    assert "took 2.50 us" in suite[0][0].text and "BROKEN" in done.stdout


def test_junit_is_valid_whatever_the_strings_hold(eosin, made_trace):
    nasty = "<&]]>'\x01\x1b\ufffe\uffff\udcff\udced\udca0\udc80é"
    done = eosin("check", made_trace([event(0, "a<b", text=nasty)]), "--junit=-", "--rule",
                 f'"{nasty}": "a<b"[text != "{nasty}\\"" && 1 < 2]', status=1)
    case = ElementTree.fromstring(done.stdout).find("testsuite/testcase")
    assert case.get("name").startswith("<&]]>'\\x01\\x1b") and case.get("name").endswith("é")
    assert 'text = "<&]]>' in case.find("failure").text


def test_a_junit_file_that_cannot_be_written_fails_the_check(eosin, made_trace):
    done = eosin("check", made_trace(ITEMS), FLOW, RULES[1], "--junit=/dev/full", status=1)
    assert "cannot write /dev/full" in done.stderr and "1 of 1 rule kept" in done.stdout


def test_without_a_clock_no_rule_about_time_is_kept(eosin, tmp_path):
    handmade.write_trace(tmp_path, handmade.bare("u8 n;"), s=b"\1\2\3")
    command = "check", tmp_path, "--flow=f = * -> *", "--rule"
    for timed in "f > 1us", "f.count > 5 over 1s", "f unfinished after 1s", "* silent for 1s":
        assert "the trace has no clock" in eosin(*command, f"r: {timed}", status=2).stderr
    assert "1 of 1 window" in eosin(*command, "r: f.count > 1", status=1).stdout
    assert "2 of 3 events" in eosin(*command, "r: *[n > 1]", status=1).stdout


@pytest.mark.parametrize("rule, status", [("r: a[id == 1]", 1), ("r: a[id < 0]", 3)])
def test_a_broken_rule_outranks_damage(eosin, made_trace, tmp_path, rule, status):
    trace = made_trace([event(number, "a", id=number) for number in range(1000)])
    os.truncate(trace / "stream_0", 10000)
    done = eosin("check", trace, "--rule", rule, "--junit", tmp_path / "out.xml", status=status)
    assert "The trace is damaged" in done.stdout
    assert ElementTree.parse(tmp_path / "out.xml").find("testsuite/testcase/error") is not None


def test_what_is_given_comes_before_what_is_stored(eosin, made_trace):
    trace = made_trace(ITEMS, env={"eosin_flow_0": "f = a -> b(id)", "eosin_flow_1": "g = no -> no",
                                   "eosin_rule_0": "stored: f > 2us"})

    def counts(*options):
        done = eosin("check", trace, "--json", *options, status=None)
        return {rule["name"]: rule["violations"] for rule in json.loads(done.stdout)["rules"]}
    assert counts() == {"stored": 1}
    assert counts("--rule=given: f > 1us") == {"given": 2}
    assert counts("--flow=f = b -> c") == {"stored": 0}


def test_with_no_rule_it_says_how_to_give_one(eosin, made_trace):
    assert "--rules FILE" in eosin("check", made_trace(ITEMS), status=2).stderr


@pytest.mark.parametrize("trace_format", ["ctf1", "ctf2"])
def test_a_recording_stores_its_rules_and_reports_them(rig, eosin, tmp_path, trace_format):
    trace = rig.record(command=[BUILD / "examples/trading/trading", 300], options=[
        "--rules", TRADING, "--rule", 'any: strategy:order[name != "\\"é"]', "--trace-format",
        trace_format])
    assert trace.summary["rules"][-1]["violations"] == trace.info()["by_name"]["strategy:order"]
    eosin("export", trace.path, "--format=ctf", "-o", tmp_path / "copy")
    for path in trace.path, tmp_path / "copy":
        stored = json.loads(eosin("check", path, "--json", status=1).stdout)["rules"]
        assert [(rule["condition"], rule["violations"]) for rule in stored] == [
            (rule["condition"], rule["violations"]) for rule in trace.summary["rules"]]
    flows = json.loads(eosin("flows", trace.path, "--json").stdout)["flows"]
    assert [flow["name"] for flow in flows] == ["tick_to_trade", "approved"]


def test_a_recording_names_a_misspelt_event_and_one_that_never_fired_is_none(rig, eosin, tmp_path):
    done = eosin("record", "-o", tmp_path / "out", "--rule=typo: feed:pakcet",
                 "--rule=never: book:compact_begin", "--", BUILD / "examples/trading/trading", 1)
    assert "0 of 2 rules kept; 2 had nothing to judge" in done.stdout
    assert 'did you mean "feed:packet"?' in done.stderr and "next: eosin check" in done.stderr
    later = eosin("check", tmp_path / "out", "--rule=r: book:compact_begin")
    assert "no such event" in later.stdout


def test_a_bad_rule_stops_a_recording_before_its_command(rig, eosin, tmp_path):
    done = eosin("record", "-o", tmp_path / "out", "--rules=-", "--", "touch", tmp_path / "ran",
                 input="flow f = a -> b\nrule r: g > 1us", status=2)
    assert "(standard input):2: rule r: there is no flow" in done.stderr
    assert not (tmp_path / "ran").exists() and not (tmp_path / "out").exists()
