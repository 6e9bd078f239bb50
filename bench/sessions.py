"""What the daemon's sessions cost, beside LTTng's."""
import json
import os
import shutil
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator

from table import Row
from tracers import Eosin, Figures, Lttng, figures_in, output_of, size_of, start_afresh

RUNS = 9

Control = Callable[..., str]


@contextmanager
def own_daemon(eosin: Eosin) -> Iterator[dict[str, str]]:
    """Gives the environment of a runtime folder in which commands start a daemon of their own."""
    with tempfile.TemporaryDirectory(prefix="eosin-bench-", dir="/dev/shm") as runtime:
        environment = {**os.environ, "EOSIN_RUNTIME_DIR": runtime}
        try:
            yield environment
        finally:
            output_of(eosin.command, "daemon", "--stop", env=environment)


def begin(control: Control, folder: Path, count: int, *channel: str) -> None:
    """The same commands serve both tracers."""
    start_afresh(folder)
    for number in range(count):
        control("create", f"s{number}", "--output", folder / str(number))
        control("enable-channel", "-u", "--subbuf-size=1M", "--num-subbuf=8", *channel, "ch")
        control("enable-event", "-u", "-c", "ch", "bench:event")
        control("start")


def with_eosin(eosin: Eosin, count: int, mode: str, *channel: str) -> Figures:
    for _ in range(5):
        with own_daemon(eosin) as environment:
            def control(*words: object) -> str:
                return output_of(eosin.command, *words, env=environment)

            begin(control, eosin.trace, count, *channel)
            figures = figures_in(output_of(eosin.program, mode, env=environment))
            ends = [json.loads(control("destroy", f"s{n}", "--json")) for n in range(count)]
            figures["complete"] = time.monotonic_ns()
        shutil.rmtree(eosin.trace)
        # A dropped event is cheap, so a run that lost any does not count.
        if all(end["status"]["events"] == figures["emitted"] for end in ends):
            return figures
    raise RuntimeError(f"Eosin lost events in every run with {count} sessions")


def with_lttng(lttng: Lttng, count: int) -> Figures:
    begin(lttng.control, lttng.trace, count)
    figures = figures_in(output_of(lttng.program, "cost", **lttng.options))
    lttng.control("destroy", "--all")
    if size_of(lttng.trace) < count * figures["emitted"] * 12:
        raise RuntimeError("LTTng did not record the events")
    return figures


def sessions(eosin: Eosin, lttng: Lttng) -> Iterator[Row]:
    rounds = [[with_eosin(eosin, 1, "cost"), with_eosin(eosin, 4, "cost"),
               with_lttng(lttng, 1), with_lttng(lttng, 4)] for _ in range(RUNS)]
    one, four, their_one, their_four = (statistics.median(run["cost"] for run in runs)
                                        for runs in zip(*rounds))
    yield Row("an event, one session", f"{one:.1f} ns", f"{their_one:.1f} ns",
              f"{their_one / one:.1f}x less")
    yield Row("an event, four sessions", f"{four:.1f} ns", f"{their_four:.1f} ns",
              f"{their_four / four:.1f}x less")
    yield Row("  four against one", f"{four / one:.2f}x", f"{their_four / their_one:.2f}x", "",
              "1.1x", four / one <= 1.1)

    for count, what in ((1, "events a second to disk, one session"), (4, "  to each of four")):
        floods = [with_eosin(eosin, count, "flood", "--blocking-timeout=inf") for _ in range(5)]
        rate = statistics.median(run["emitted"] / (run["complete"] - run["began"])
                                 for run in floods)
        yield Row(what, f"{rate * 1e3:.1f} M", "")


BENCHMARKS = [sessions]
