"""A fixture that runs `eosin periods` on a trace of the given events, and short ways to ask."""
import json

import pytest

from flow_trace import CLOCK_OFFSET


def named(event):
    return f'$evt.$name == "{event}"'


def period(heading, begin, end=None, key=None, parent_key=None):
    inside = f" && $evt.{parent_key} == $parent.$begin.$evt.{parent_key}" if parent_key else ""
    same = f" && $evt.{key} == $begin.$evt.{key}" if key else ""
    ending = f" : {named(end)}" if end else ""
    return f"--period={heading} : {named(begin)}{inside}{ending}{same}"


def spans(lines):
    return [(line["name"], line["begin"] - CLOCK_OFFSET, line["end"] - CLOCK_OFFSET)
            for line in lines]


def column(report, member):
    return {row["name"]: row[member] for row in report["periods"]}


@pytest.fixture
def measure(eosin, made_trace):
    """Returns the JSON report, with every complete instance in "log"."""
    def run(items, *options, **more):
        return json.loads(eosin("periods", made_trace(items), "--json", "--log", *options,
                                **more).stdout)
    return run
