"""Runs the programs of bench/ under Eosin and under LTTng, each writing its trace to disk."""
import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator, Protocol, Sequence

ROOT = Path(__file__).resolve().parents[1]
NOBODY = 65534

Figures = dict[str, float]


class Tracer(Protocol):
    library: Path

    def record(self, mode: str) -> Figures:
        """The program's figures, with `lost`, the trace's `bytes`, and when it was `complete`."""

    def run_untraced(self, mode: str) -> Figures:
        """The program's figures while nothing records."""


def output_of(*command: object, **options: Any) -> str:
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, text=True,
                          check=True, timeout=300, **options)
    return str(done.stdout)


def figures_in(text: str) -> Figures:
    return {name: float(value) for name, value in re.findall(r"^(\S+) ([\d.]+)$", text, re.M)}


def compile_program(source: str, program: Path, *flags: object) -> Path:
    # Where a loop of two cycles falls across cache lines would otherwise decide its time.
    output_of("cc", "-O2", "-falign-loops=64", "-pthread", "-D_GNU_SOURCE", ROOT / "bench" / source,
              "-o", program, *flags)
    return program


def size_of(trace: Path) -> float:
    return sum(file.stat().st_size for file in trace.rglob("*") if file.is_file())


def start_afresh(trace: Path) -> None:
    """Lets the disk finish with earlier runs, so that their work does not disturb the next."""
    shutil.rmtree(trace, ignore_errors=True)
    os.sync()
    time.sleep(0.2)


class Eosin:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build = build
        self.command = build / "src/cli/eosin"
        self.library = build / "src/tracer/libeosin.so"
        self.trace = scratch / "eosin-trace"
        folder = self.library.parent
        self.program = compile_program("events.c", scratch / "with-eosin", f"-I{ROOT}/include",
                                       f"-L{folder}", "-leosin", f"-Wl,-rpath,{folder}")

    def recording(self, mode: str) -> list[str]:
        start_afresh(self.trace)
        blocking = ["--blocking"] if mode == "flood" else []
        return [str(self.command), "record", "--json", "-o", str(self.trace), *blocking, "--",
                str(self.program), mode]

    def record(self, mode: str) -> Figures:
        text = output_of(*self.recording(mode))
        figures = {**figures_in(text), "complete": time.monotonic_ns(),
                   "bytes": size_of(self.trace)}
        summary = json.loads(text.splitlines()[-1])
        return {**figures, "lost": figures["emitted"] - summary["events"]}

    def run_untraced(self, mode: str) -> Figures:
        return figures_in(output_of(self.program, mode))


class Lttng:
    """Has a daemon of its own. Root's would be the machine's, so root runs it as nobody."""

    def __init__(self, scratch: Path) -> None:
        self.home = scratch / "lttng"
        self.home.mkdir()
        self.trace = self.home / "trace"
        flags = ("-DWITH_LTTNG", f"-I{ROOT}/bench", "-llttng-ust", "-ldl")
        self.program = compile_program("events.c", self.home / "with-lttng", *flags)
        self.pipeline = compile_program("pipeline.c", self.home / "pipeline", *flags)
        libdir = output_of("pkg-config", "--variable=libdir", "lttng-ust").strip()
        self.library = Path(libdir) / "liblttng-ust.so"
        self.version = output_of("pkg-config", "--modversion", "lttng-ust").strip()
        self.options: dict[str, Any] = {"cwd": self.home, "env": {
            "PATH": os.environ["PATH"], "HOME": str(self.home), "LTTNG_HOME": str(self.home),
            "LTTNG_UST_ALLOW_BLOCKING": "1"}}
        if os.geteuid() == 0:
            scratch.chmod(0o755)
            os.chown(self.home, NOBODY, NOBODY)
            self.options.update(user=NOBODY, group=NOBODY, extra_groups=[])

    def control(self, *words: object) -> str:
        return output_of("lttng", "--no-sessiond", *words, **self.options)

    @contextmanager
    def daemon(self) -> Iterator[None]:
        with subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"],
                              **self.options) as daemon:
            try:
                for _ in range(100):
                    if subprocess.run(["lttng", "--no-sessiond", "list"], capture_output=True,
                                      **self.options).returncode == 0:
                        break
                    time.sleep(0.1)
                yield
            finally:
                daemon.terminate()

    def record_into(self, trace: Path, command: Sequence[object], blocking: bool,
                    contexts: Sequence[str] = ()) -> Figures:
        start_afresh(trace)
        self.control("create", "bench", "--output", trace)
        self.control("enable-channel", "-u", "--subbuf-size=1M", "--num-subbuf=16",
                     *["--blocking-timeout=inf"] * blocking, "ch")
        self.control("enable-event", "-u", "-c", "ch", "bench:event,md:*")
        for context in contexts:
            self.control("add-context", "-u", "-c", "ch", "-t", context)
        self.control("start")
        figures = figures_in(output_of(*command, **self.options))
        # The program's end, not that of "lttng stop", which polls: the benefit of the doubt.
        figures["complete"] = time.monotonic_ns()
        self.control("stop")
        lost = re.search(r"Discarded events:\s*(\d+)", self.control("list", "bench"))
        self.control("destroy", "bench")
        if not lost or size_of(trace) < figures["emitted"] * 12:
            raise RuntimeError("LTTng did not record the events")
        return {**figures, "lost": float(lost[1]), "bytes": size_of(trace)}

    def record(self, mode: str) -> Figures:
        return self.record_into(self.trace, [self.program, mode], blocking=mode == "flood")

    def plain_trace(self, events: int) -> Path:
        """A trace of one kind of event, with two integers and no contexts."""
        trace = self.home / f"plain-{events}"
        if not trace.exists():
            self.record_into(trace, [self.program, "flood", events], blocking=True)
        return trace

    def pipeline_trace(self, events: int) -> Path:
        """A trace of bench/pipeline.c, with the contexts vtid and procname."""
        trace = self.home / f"pipeline-{events}"
        if not trace.exists():
            self.record_into(trace, [self.pipeline, events], True, ["vtid", "procname"])
        return trace

    def run_untraced(self, mode: str) -> Figures:
        return figures_in(output_of(self.program, mode, **self.options))
