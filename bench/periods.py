"""What timing periods costs, beside lttng-analyses and babeltrace2's bare decoding."""
import json
from pathlib import Path
from typing import Iterator

from flows import EVENTS, ROUNDS, against_decoding
from table import Row
from tracers import Eosin, Lttng, output_of
from usage import Command, median_seconds, peak_megabytes

PEER_EVENTS = 50_000  # it would take minutes over all of them
LEFT_OPEN = 100_000
INSTANCE_BYTES = 400  # on average, of one that is open or waits for its root


def period(name: str, begin: str, end: str, key: str, parent_key: str = "") -> str:
    inside = f" && $evt.{parent_key} == $parent.$begin.$evt.{parent_key}" if parent_key else ""
    return (f'--period={name} : $evt.$name == "md:{begin}"{inside} : '
            f'$evt.$name == "md:{end}" && $evt.{key} == $begin.$evt.{key}')


FLAT = period("packet", "packet", "packet_done", "seq")
NESTED = [
    FLAT,
    period("update(packet)", "update", "update_done", "upd", "seq"),
    period("strategy(update)", "strategy_begin", "strategy_end", "upd", "upd"),
    period("order(strategy)", "order", "sent", "oid", "upd"),
    period("risk(order)", "risk_begin", "risk_end", "oid", "oid"),
]


def ending_from(seq: int) -> str:
    """The packets before this one are looked up like the rest, and stay open for good."""
    return f"{FLAT} && $begin.$evt.seq >= {seq}"


def measure(eosin: Eosin, trace: Path, *options: object) -> Command:
    return [eosin.command, "periods", trace, "--stats", *options]


def events_in(eosin: Eosin, trace: Path) -> int:
    return int(json.loads(output_of(eosin.command, "info", "--json", trace))["events"])


def against_lttng_analyses(eosin: Eosin, trace: Path, part: Path) -> Row:
    """Its first pass is skipped, and its start-up taken off by a run that ends at once."""
    first = json.loads(output_of(eosin.command, "info", "--json", part))["first_ns"]
    peer = ["lttng-periodstats", part, "--skip-validation", "--no-progress", "--no-intersection",
            FLAT]
    whole, start = median_seconds([peer, [*peer, f"--end={first}"]], 3)
    theirs = (whole - start) / events_in(eosin, part) * 1e9
    [seconds] = median_seconds([measure(eosin, trace, FLAT)], ROUNDS)
    ours = seconds / events_in(eosin, trace) * 1e9
    return Row("one period, an event (lttng-analyses)", f"{ours:.1f} ns", f"({theirs:,.0f} ns)",
               f"{theirs / ours:,.0f}x less", "1,000x", theirs / ours >= 1000)


def periods(eosin: Eosin, lttng: Lttng) -> Iterator[Row]:
    trace = lttng.pipeline_trace(EVENTS)
    yield against_lttng_analyses(eosin, trace, lttng.pipeline_trace(PEER_EVENTS))
    nested = measure(eosin, trace, *NESTED)
    yield against_decoding("five nested periods", nested, trace, 5)

    large = lttng.pipeline_trace(10 * EVENTS)
    few, many = median_seconds([measure(eosin, large, ending_from(seq))
                                for seq in (1, 1 + LEFT_OPEN)], ROUNDS)
    yield Row("  100,000 left open, and none", f"{many:.3f} s", f"({few:.3f} s)",
              f"{many / few:.2f}x", "2x", many <= 2 * few)

    once, tenfold = median_seconds([nested, measure(eosin, large, *NESTED)], ROUNDS)
    yield Row("  ten times the events", f"{tenfold:.3f} s", f"({once:.3f} s)",
              f"{tenfold / once:.1f}x", "11x", tenfold <= 11 * once)
    limit = 50_000
    peak = peak_megabytes(measure(eosin, large, ending_from(10 * EVENTS), *NESTED[1:],
                                  f"--max-open={limit}"))
    allowed = limit * len(NESTED) * INSTANCE_BYTES / 1e6
    yield Row(f"  no root ending, --max-open {limit}", f"{peak:.1f} MB",
              target=f"{allowed:.0f} MB", met=peak <= allowed)


BENCHMARKS = [periods]
