"""How flows, diff and export come by their flows: --flow, --rules FILE, or from the trace."""
import json

import pytest

from flow_trace import event
from perfetto_trace import Timeline

ITEMS = [event(10, "a", id=1), event(20, "b", id=1), event(30, "c", id=1), event(31, "c", id=1),
         event(40, "d", id=1), event(41, "d", id=1), event(42, "d", id=1), event(43, "d", id=1)]
STORED = {"eosin_flow_0": "a -> b(id)", "eosin_flow_1": "a -> d(id)"}
FILE = "flow two = a\n  -> c(id)\nrule slow: two > 1ns\n"


@pytest.fixture(params=["flows", "diff", "export"])
def complete(request, eosin, made_trace, tmp_path):
    """Returns how many complete flows the command found in all, or its message if it is to fail."""
    trace, path = made_trace(ITEMS, env=STORED), tmp_path / "out.pftrace"
    more = {"flows": [], "diff": [trace], "export": ["--format=perfetto", "-o", path]}

    def run(*options, status=0, rules=""):
        path.unlink(missing_ok=True)
        done = eosin(request.param, trace, *more[request.param], "--json", *options, status=status,
                     input=rules)
        if status:
            return done.stderr
        if request.param == "export":
            return len(Timeline(path).arrows)
        return sum(flow["count"]["new"] if request.param == "diff" else flow["total"]["count"]
                   for flow in json.loads(done.stdout)["flows"])
    return run


def test_given_flows_take_the_place_of_stored_ones_and_need_no_names(complete):
    assert complete() == 1 + 4
    assert complete("--rules=-", rules=FILE) == 2
    assert complete("--flow=a -> b(id)", "--rules=-", "--flow=a -> d(id)", rules=FILE) == 1 + 2 + 4


def test_a_mistake_in_a_file_is_shown_at_its_line(complete):
    message = complete("--rules=-", rules=FILE.replace("c(id)", "c(di)"), status=2)
    assert '(standard input):2: flow two: c has no field "di"' in message


def test_a_file_with_no_flow_does_not_bring_in_the_stored_ones(complete):
    assert "has no flow" in complete("--rules=-", rules="rule r: a\n", status=2)


def test_a_stored_flow_that_does_not_fit_leaves_the_others(eosin, made_trace):
    trace = made_trace(ITEMS, env={**STORED, "eosin_flow_0": "a -> bb"})
    done = eosin("flows", trace, "--json", status=2)
    assert [flow["total"]["count"] for flow in json.loads(done.stdout)["flows"]] == [4]
    assert 'no event "bb"' in done.stderr
    assert not eosin("flows", trace, "--flow=a -> bb", "--flow=a -> b", status=2).stdout


def test_a_rule_cannot_name_one_of_two_flows_of_a_name(eosin, made_trace):
    done = eosin("check", made_trace(ITEMS, env=STORED), "--rule=slow: flow > 15ns", status=2)
    assert 'rule slow: more than one flow is named "flow"' in done.stderr
