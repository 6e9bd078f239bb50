"""usage: run.py BUILD [NAME...]    Runs the benchmarks, each beside its peer."""
import sys
import tempfile
from pathlib import Path

import flows
import live
import periods
import reading
import recording
import reports
import sessions
import triggers
from table import Row
from tracers import Eosin, Lttng


def main(build: Path, names: list[str]) -> int:
    known = {benchmark.__name__: benchmark
             for benchmark in (*recording.BENCHMARKS, *reading.BENCHMARKS, *flows.BENCHMARKS,
                               *periods.BENCHMARKS, *sessions.BENCHMARKS, *triggers.BENCHMARKS,
                               *live.BENCHMARKS, *reports.BENCHMARKS)}
    for name in names:
        if name not in known:
            print(f"there is no benchmark \"{name}\"; they are {', '.join(known)}", file=sys.stderr)
            return 2

    # /var/tmp is on a disk, where /tmp may be in memory.
    with tempfile.TemporaryDirectory(prefix="eosin-bench-", dir="/var/tmp") as scratch:
        eosin, lttng = Eosin(build, Path(scratch)), Lttng(Path(scratch))
        print(Row("", "Eosin", f"LTTng {lttng.version}", "", "target"))
        with lttng.daemon():
            for name in names or known:
                for row in known[name](eosin, lttng):
                    print(row, flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
