"""A fixture that runs `eosin check` on a trace made of the given events."""
import json

import pytest

from flow_trace import CLOCK_OFFSET


@pytest.fixture
def judge(eosin, made_trace):
    """Returns the JSON report of each condition, with all of its violations in "examples"."""
    def run(items, *conditions, flow="f = a -> b(id)", options=(), **more):
        rules = [f"--rule=r{number}: {text}" for number, text in enumerate(conditions)]
        done = eosin("check", made_trace(items, **more), "--json", "--examples=100000", *options,
                     *rules, *["--flow", flow] * bool(flow), status=None)
        assert done.returncode in (0, 1), done.stderr
        reports = json.loads(done.stdout)["rules"]
        assert done.returncode == any(report["violations"] for report in reports)
        return reports if len(reports) > 1 else reports[0]
    return run


def spans(report):
    """Each violation's beginning and end, by the trace's clock, in order of time."""
    assert len(report["examples"]) == report["violations"]
    return sorted((example["begin"] - CLOCK_OFFSET, example["end"] - CLOCK_OFFSET)
                  for example in report["examples"])


def times(example):
    return [step["time"] - CLOCK_OFFSET for step in example["events"]]
