"""How fast `record --snapshot-when` checks a six-stage rule. LTTng has no such trigger."""
import json
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from flows import PIPELINE
from table import Row
from tracers import ROOT, Eosin, Lttng, compile_program, figures_in, output_of, start_afresh

TARGET = 5_000_000
STEP = 1_000_000
SECONDS = 10
# The watcher's backlog takes 3 million events, and would hide a shortfall in a short run.
SEARCH_SECONDS = 8


@dataclass
class Run:
    rate: float
    missed: int  # events that were lost, or went unchecked
    stalls: int
    snapshots: int
    cpu_ns: float  # of the program and the recorder, for each event

    def keeps_up_with(self, rate: int) -> bool:
        return not self.missed and self.snapshots >= self.stalls and self.rate >= 0.99 * rate


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def check_live(eosin: Eosin, program: Path, rate: int, seconds: int) -> Run:
    start_afresh(eosin.trace)
    before = children_cpu()
    text = output_of(eosin.command, "record", "--json", "-o", eosin.trace, "--flow",
                     f"trade = {PIPELINE}", "--snapshot-when", "trade > 15ms", "--before", "10ms",
                     "--", program, rate, seconds, stderr=subprocess.DEVNULL)
    cpu = children_cpu() - before
    figures, summary = figures_in(text), json.loads(text.splitlines()[-1])
    emitted = int(figures["emitted"])
    return Run(emitted / figures["seconds"],
               emitted - min(summary["events"], summary["trigger"]["checked"]),
               int(figures["stalls"]), summary["trigger"]["snapshots"], cpu * 1e9 / emitted)


def highest_rate(eosin: Eosin, program: Path) -> int:
    keeps_up, fails = 0, 32 * STEP
    while fails - keeps_up > STEP:
        rate = (keeps_up + fails) // 2
        if check_live(eosin, program, rate, SEARCH_SECONDS).keeps_up_with(rate):
            keeps_up = rate
        else:
            fails = rate
    return keeps_up


def triggers(eosin: Eosin, _: Lttng) -> Iterator[Row]:
    folder = eosin.library.parent
    program = compile_program("stages.c", eosin.trace.with_name("stages"), f"-I{ROOT}/include",
                              f"-L{folder}", "-leosin", f"-Wl,-rpath,{folder}")
    run = check_live(eosin, program, TARGET, SECONDS)
    yield Row(f"a six-stage rule, live, at {run.rate / 1e6:.1f} M/s", f"{run.missed} lost",
              target="0 lost", met=run.keeps_up_with(TARGET))
    yield Row(f"  snapshots of {run.stalls} planted stalls", str(run.snapshots))
    yield Row("  CPU an event, with the program's", f"{run.cpu_ns:.0f} ns")
    highest = highest_rate(eosin, program)
    yield Row("  the highest rate that loses none", f"{highest / 1e6:.0f} M/s", target="5 M/s",
              met=highest >= TARGET)


BENCHMARKS = [triggers]
