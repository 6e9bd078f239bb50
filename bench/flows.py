"""What following a flow costs, in CPU time and memory, beside babeltrace2's bare decoding."""
import shutil
from pathlib import Path
from typing import Iterator

from table import Row
from tracers import Eosin, Lttng, output_of
from usage import Command, median_seconds, peak_megabytes

EVENTS = 2_000_000
ROUNDS = 7
PIPELINE = ("md:packet -> md:update(seq) -> md:book_begin(upd) -> md:order(upd) -> "
            "md:risk_end(oid) -> md:sent(oid)")
TRADING = ("feed:packet -> feed:update(seq) -> book:apply(update) -> strategy:order(update) -> "
           "risk:passed(order) -> gateway:sent(order)")
TRADING_PACKETS = 220_000  # a little over 2 million events
# A chain that ends at the nth stage keeps n events, even once earlier stages forget theirs.
MOST_EVENTS_KEPT, EVENT_BYTES = 1 + 2 + 3 + 4 + 5, 200


def follow(eosin: Eosin, trace: Path, flow: str, *options: object) -> Command:
    return [eosin.command, "flows", trace, "--flow", flow, *options]


def against_decoding(what: str, command: Command, trace: Path, target: int | None) -> Row:
    ours, theirs = median_seconds([command, ["babeltrace2", "-o", "dummy", trace]], ROUNDS)
    return Row(what, f"{ours:.3f} s", f"({theirs:.3f} s)", f"{theirs / ours:.1f}x less",
               f"{target}x" if target else "", theirs / ours >= target if target else None)


def flows(eosin: Eosin, lttng: Lttng) -> Iterator[Row]:
    trace = lttng.pipeline_trace(EVENTS)
    usual = follow(eosin, trace, PIPELINE)
    yield against_decoding("a six-stage flow, LTTng's pipeline", usual, trace, 5)
    yield against_decoding("  with --why", [*usual, "--why"], trace, None)

    few, many = median_seconds([[*usual, f"--max-open={n}"] for n in (1000, 100_000)], ROUNDS)
    yield Row("  100,000 open a stage, and 1,000", f"{many:.3f} s", f"({few:.3f} s)",
              f"{many / few:.2f}x", "2x", many <= 2 * few)

    longer = follow(eosin, lttng.pipeline_trace(10 * EVENTS), PIPELINE)
    once, tenfold = median_seconds([usual, longer], ROUNDS)
    yield Row("  ten times the events", f"{tenfold:.3f} s", f"({once:.3f} s)",
              f"{tenfold / once:.1f}x", "11x", tenfold <= 11 * once)
    limit = 50_000
    peak = peak_megabytes([*longer, f"--max-open={limit}"])
    allowed = limit * MOST_EVENTS_KEPT * EVENT_BYTES / 1e6
    yield Row(f"  their memory, --max-open {limit}", f"{peak:.1f} MB", target=f"{allowed:.0f} MB",
              met=peak <= allowed)

    trace = eosin.trace.with_name("trading-trace")
    output_of(eosin.command, "record", "--json", "--blocking", "-o", trace, "--",
              eosin.build / "examples/trading/trading", TRADING_PACKETS)
    yield against_decoding("a six-stage flow, examples/trading", follow(eosin, trace, TRADING),
                           trace, 5)
    shutil.rmtree(trace)


BENCHMARKS = [flows]
