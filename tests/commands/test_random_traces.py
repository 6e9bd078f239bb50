"""Random schemas and values are read back as they were written.

EOSIN_SEEDS=FIRST:END runs other seeds than the usual ones.
"""
import os
import re
import shutil
import subprocess

import pytest

from handmade import printed
from random_trace import random_trace
from test_trace_formats import eosin2  # noqa: F401

SEEDS = range(*map(int, os.environ.get("EOSIN_SEEDS", "0:150").split(":")))


def assert_read_back(command, folder, version):
    for seed in SEEDS:
        trace = random_trace(folder / str(seed), seed, version)
        done = command("print", "--json", trace.folder, status=None)
        assert (done.returncode, done.stderr) == (0, ""), f"seed {seed}"
        found = printed(done)
        assert len(found) == len(trace.events), f"seed {seed}"
        for event, written in zip(found, trace.events):
            # The clock's offset and its value are each rounded down.
            assert -0.01 < written["time"] - event["time"] < 2.01, f"seed {seed}"
            assert event == {**written, "time": event["time"]}, f"seed {seed}"
        shutil.rmtree(trace.folder)


def test_ctf_1_values_are_read_back(eosin, tmp_path):
    assert_read_back(eosin, tmp_path, 1)


def test_ctf_2_values_are_read_back(eosin2, tmp_path):  # noqa: F811
    assert_read_back(eosin2, tmp_path, 2)


def with_labels_as_in_2_1(text):
    """Where a value has several labels, babeltrace2 2.1 sorts them and puts them in braces."""
    return re.sub(r'\( ("[\w ]+"(?:, "[\w ]+")+) : container',
                  lambda found: f"( {{ {', '.join(sorted(found[1].split(', ')))} }} : container",
                  text)


@pytest.mark.skipif(not shutil.which("babeltrace2"), reason="babeltrace2 is not installed")
def test_ctf_1_is_printed_as_babeltrace_prints_it(eosin, tmp_path):
    compared = 0
    for seed in SEEDS:
        trace = random_trace(tmp_path / str(seed), seed, 1)
        if trace.suits_babeltrace:
            expected = with_labels_as_in_2_1(
                subprocess.check_output(["babeltrace2", trace.folder], text=True))
            found = eosin("print", trace.folder).stdout
            assert found.split("\n") == expected.split("\n"), f"seed {seed}"
            compared += 1
        shutil.rmtree(trace.folder)
    assert compared > len(SEEDS) // 2
