"""What reading a trace costs, in CPU time, beside babeltrace2."""
import resource
import statistics
import subprocess
from typing import Iterator

from table import Row
from tracers import Eosin, Lttng, output_of

RUNS = 5
PACKETS = 100_000
FLOW = ("feed:packet -> feed:update(seq) -> book:apply(update) -> strategy:order(update) -> "
        "risk:passed(order) -> gateway:sent(order)")


def cpu_seconds(command: list[object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def reading(eosin: Eosin, _: Lttng) -> Iterator[Row]:
    trace = eosin.trace.with_name("trading-trace")
    output_of(eosin.command, "record", "--json", "--blocking", "-o", trace, "--",
              eosin.build / "examples/trading/trading", PACKETS)
    decode: list[object] = ["babeltrace2", "-o", "dummy", trace]
    pairs: dict[str, tuple[list[object], list[object]]] = {
        "info, against babeltrace2 -o dummy": ([eosin.command, "info", trace], decode),
        "a six-stage flow, against the same": (
            [eosin.command, "flows", trace, "--flow", FLOW], decode),
        "print, against babeltrace2": ([eosin.command, "print", trace], ["babeltrace2", trace]),
    }
    for what, commands in pairs.items():
        rounds = [[cpu_seconds(command) for command in commands] for _ in range(RUNS)]
        ours, theirs = (statistics.median(runs) for runs in zip(*rounds))
        yield Row(what, f"{ours:.3f} s", f"({theirs:.3f} s)", f"{theirs / ours:.1f}x less")


BENCHMARKS = [reading]
