"""What recording costs, beside LTTng-UST."""
import statistics
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterator

from table import Row
from tracers import ROOT, Eosin, Figures, Lttng, Tracer, compile_program, output_of

RUNS = 7


def without_loss(tracer: Tracer, mode: str) -> Figures:
    """A dropped event is cheap, so a run that lost any does not count."""
    for _ in range(5):
        figures = tracer.record(mode)
        if figures["lost"] == 0:
            return figures
    raise RuntimeError(f"{type(tracer).__name__} lost events in every run of {mode}")


def medians(run: Callable[[Tracer], Figures], *tracers: Tracer, runs: int = RUNS) -> list[Figures]:
    """The tracers take turns, so that the machine's moods touch them alike."""
    rounds = [[run(tracer) for tracer in tracers] for _ in range(runs)]
    return [{name: statistics.median(figures[name] for figures in own) for name in own[0]}
            for own in zip(*rounds)]


def recorded(mode: str, eosin: Eosin, lttng: Lttng, runs: int = RUNS) -> list[Figures]:
    return medians(lambda tracer: without_loss(tracer, mode), eosin, lttng, runs=runs)


def cheaper(what: str, ours: float, theirs: float, times: float | None = None) -> Row:
    return Row(what, f"{ours:,.1f} ns", f"{theirs:,.1f} ns", f"{theirs / ours:.1f}x less",
               f"{times:g}x less" if times else "", theirs / ours >= times if times else None)


def cost(eosin: Eosin, lttng: Lttng) -> Iterator[Row]:
    ours, theirs = recorded("cost", eosin, lttng)
    yield cheaper("an event", ours["cost"], theirs["cost"], 8)
    ratio = ours["cost"] / ours["floor"]
    yield Row("  against a bare counter and store", f"{ours['cost']:.1f} ns",
              f"({ours['floor']:.1f} ns)", f"{ratio:.2f}x", "1.3x", ratio <= 1.3)


def tail(eosin: Eosin, lttng: Lttng) -> Iterator[Row]:
    ours, theirs = recorded("tail", eosin, lttng, runs=21)  # a tail is noisier than a mean
    yield cheaper("calls 1 us apart: p99.9", ours["p99.9"], theirs["p99.9"], 4)
    yield cheaper("  p99", ours["p99"], theirs["p99"])
    yield cheaper("  p50", ours["p50"], theirs["p50"])
    yield Row("  the timer, taken off each", f"{ours['timer']:.1f} ns", f"{theirs['timer']:.1f} ns")


def off(eosin: Eosin, lttng: Lttng) -> Iterator[Row]:
    ours, theirs = (each["cost"] for each in
                    medians(lambda tracer: tracer.run_untraced("off"), eosin, lttng, runs=21))
    yield Row("an event that is off", f"{ours:.2f} ns", f"{theirs:.2f} ns",
              f"{ours - theirs:+.2f} ns", "+0.3 ns", ours - theirs <= 0.3)


def throughput(eosin: Eosin, lttng: Lttng) -> Iterator[Row]:
    def flood(tracer: Tracer) -> Figures:
        run = without_loss(tracer, "flood")
        return {"rate": run["emitted"] / (run["complete"] - run["began"]) * 1e3,
                "bytes": run["bytes"] / run["emitted"]}

    ours, theirs = medians(flood, eosin, lttng)
    ratio = ours["rate"] / theirs["rate"]
    yield Row("events a second to disk, none lost", f"{ours['rate']:.1f} M",
              f"{theirs['rate']:.1f} M", f"{ratio:.1f}x more", "3x more", ratio >= 3)
    yield Row("bytes an event (Eosin's with vtid)", f"{ours['bytes']:.2f}",
              f"{theirs['bytes']:.2f}", "", "about 20", ours["bytes"] < 21)


def size(eosin: Eosin, lttng: Lttng) -> Iterator[Row]:
    ours, theirs = (int(output_of("size", library).split()[6]) / 1000
                    for library in (eosin.library, lttng.library))
    yield Row("code in the library", f"{ours:.0f} KB", f"{theirs:.0f} KB",
              f"{theirs / ours:.0f}x less", "48 KB", ours < 48)


def idle(eosin: Eosin, _: Lttng) -> Iterator[Row]:
    with subprocess.Popen(eosin.recording("idle"), stdout=subprocess.DEVNULL) as collector:
        samples = []
        for pause in (1, 4):
            time.sleep(pause)
            on_cpu = int(Path(f"/proc/{collector.pid}/schedstat").read_text().split()[0])
            samples.append((on_cpu, time.monotonic_ns()))
    share = 100 * (samples[1][0] - samples[0][0]) / (samples[1][1] - samples[0][1])
    yield Row("collector while the program is idle", f"{share:.2f}%", "", "", "1%", share < 1)


def startup(eosin: Eosin, _: Lttng) -> Iterator[Row]:
    def lifetime(program: Path) -> int:
        began = time.monotonic_ns()
        subprocess.run([program, "start"], stdout=subprocess.DEVNULL, check=True)
        return time.monotonic_ns() - began

    bare = compile_program("events.c", eosin.program.with_name("bare"), "-DEOSIN_DISABLE",
                           f"-I{ROOT}/include")
    rounds = [(lifetime(eosin.program), lifetime(bare)) for _ in range(301)]
    added = statistics.median(traced - plain for traced, plain in rounds) / 1e6
    yield Row("added to start-up and exit", f"{added:.2f} ms", "", "", "1 ms", added < 1)


def corners(eosin: Eosin, lttng: Lttng) -> Iterator[Row]:
    for mode, what in (("first", "the first event of a thread"),
                       ("cold", "an event with cold caches"),
                       ("pair", "an event, two threads at once")):
        ours, theirs = recorded(mode, eosin, lttng)
        yield cheaper(what, ours["cost"], theirs["cost"])


BENCHMARKS = [cost, tail, off, throughput, size, idle, startup, corners]
