"""The CPU time of each kernel report, beside that of the lttng-analyses command that it matches."""
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Iterator

from table import Row
from tracers import ROOT, Eosin, Lttng, output_of
from usage import cpu_seconds, median_seconds

PEERS = {"cpu": "lttng-cputop", "sched": "lttng-schedstats", "irq": "lttng-irqstats",
         "syscalls": "lttng-syscallstats", "io": "lttng-iousagetop", "mem": "lttng-memtop"}
CASE = "traces/kernel-2.8-many-threads"
MADE_UP_ROUNDS = 12_000  # about as many events as the case has
OUR_RUNS = 9
TARGET = 100


def compare(eosin: Eosin, report: str, trace: Path, label: str) -> Row:
    """The peer is spared its progress bar, and the first pass that this needs."""
    theirs = cpu_seconds([PEERS[report], trace, "--no-progress", "--skip-validation",
                          "--no-intersection"])
    [ours] = median_seconds([[eosin.command, "report", report, trace]], OUR_RUNS)
    return Row(f"report {report}, {label}", f"{ours * 1000:.1f} ms", f"({theirs:.2f} s)",
               f"{theirs / ours:,.0f}x less", f"{TARGET}x", theirs / ours >= TARGET)


def reports(eosin: Eosin, lttng: Lttng) -> Iterator[Row]:
    """The real trace has no page events, and is not in the repository; the made-up one fills in."""
    case = Path(os.environ.get("EOSIN_CASES", ROOT.parent / "shared/cases")) / CASE
    with tempfile.TemporaryDirectory(prefix="eosin-bench-") as scratch:
        real, made_up = Path(scratch) / "real", Path(scratch) / "made-up"
        output_of(sys.executable, "-B", ROOT / "tests/commands/kernel_workload.py", made_up,
                  MADE_UP_ROUNDS)
        if case.exists():
            (real / "kernel").mkdir(parents=True)
            for file in filter(Path.is_file, case.iterdir()):
                shutil.copyfile(file, real / "kernel" / file.name)
        for report in PEERS:
            if case.exists() and report != "mem":
                yield compare(eosin, report, real, "LTTng's trace")
            else:
                yield compare(eosin, report, made_up, "made-up trace")


BENCHMARKS = [reports]
