"""What reading LTTng's traces costs, in CPU time and memory, beside babeltrace2."""
import os
import shutil
from pathlib import Path
from typing import Iterator

from table import Row
from tracers import ROOT, Eosin, Lttng
from usage import median_seconds, peak_megabytes

EVENTS = 10_000_000
CASES = Path(os.environ.get("EOSIN_CASES", ROOT.parent / "shared/cases"))
PEERS = {"info": ["babeltrace2", "-o", "dummy"], "print": ["babeltrace2"]}
TARGETS = {"info": 20, "print": 10}


def speed(eosin: Eosin, what: str, trace: Path, rounds: int, has_target: bool) -> Iterator[Row]:
    for name, peer in PEERS.items():
        ours, theirs = median_seconds([[eosin.command, name, trace], [*peer, trace]], rounds)
        yield Row(f"{name}, {what}", f"{ours:.3f} s", f"({theirs:.3f} s)",
                  f"{theirs / ours:.1f}x less", f"{TARGETS[name]}x" if has_target else "",
                  theirs / ours >= TARGETS[name] if has_target else None)


def reading(eosin: Eosin, lttng: Lttng) -> Iterator[Row]:
    yield from speed(eosin, "10 million plain events", lttng.plain_trace(EVENTS), 3, True)
    yield from speed(eosin, "10 million of a pipeline", lttng.pipeline_trace(EVENTS), 3, True)
    kernel = CASES / "traces/kernel-2.8-many-threads"
    if kernel.exists():
        yield from speed(eosin, kernel.name, kernel, 7, False)
    else:
        yield Row(f"skipped: there is no {kernel}", "")


def memory(eosin: Eosin, lttng: Lttng) -> Iterator[Row]:
    large, larger = lttng.plain_trace(EVENTS), lttng.plain_trace(10 * EVENTS)
    for name, peer in PEERS.items():
        ours, theirs = peak_megabytes([eosin.command, name, large]), peak_megabytes([*peer, large])
        yield Row(f"{name}, peak memory", f"{ours:.1f} MB", f"({theirs:.1f} MB)",
                  f"{theirs / ours:.1f}x less", "64 MB", ours < 64)
        more = peak_megabytes([eosin.command, name, larger])
        yield Row("  at ten times the events", f"{more:.1f} MB", target="the same",
                  met=more < ours + 0.5)
    shutil.rmtree(larger)


BENCHMARKS = [reading, memory]
