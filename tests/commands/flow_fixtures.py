"""Fixtures that run `eosin flows` on a trace made of the given events."""
import itertools
import json

import pytest

from flow_trace import write_trace


@pytest.fixture
def made_trace(tmp_path):
    numbers = itertools.count()
    return lambda items, **more: write_trace(tmp_path / f"trace{next(numbers)}", items, **more)


@pytest.fixture
def follow(eosin, made_trace):
    """Returns the JSON report of one flow, with all of its complete flows in "top"."""
    def run(items, definition, *options, **more):
        done = eosin("flows", made_trace(items, **more), "--json", "--top=100000", "--flow",
                     definition, *options)
        [report] = json.loads(done.stdout)["flows"]
        return report
    return run
