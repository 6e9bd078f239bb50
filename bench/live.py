"""How long an event takes to reach a live viewer, beside LTTng's default live session."""
import json
import os
import re
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from typing import Any, Iterator, Sequence

from table import Row
from tracers import ROOT, Eosin, Lttng, compile_program, output_of

EVENTS = 1000
BABELTRACE = ("stdbuf", "-oL", "babeltrace2", "-i", "lttng-live")


@contextmanager
def running(*command: object, **options: Any) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen([str(word) for word in command], text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def delays(viewer: Sequence[object], program: object, **options: Any) -> list[float]:
    """In ms and in order: from each event's call until its line has been read from the viewer."""
    found = []
    with running(*viewer, stdout=subprocess.PIPE, **options) as process:
        watchdog = threading.Timer(120, process.terminate)
        watchdog.start()
        time.sleep(1)
        with running(program, EVENTS, **options):
            for line in process.stdout or ():
                arrived = time.monotonic_ns()
                found += [(arrived - int(ns)) / 1e6 for ns in re.findall(r"seq = (\d+)", line)]
                if len(found) == EVENTS:
                    break
        watchdog.cancel()
    if len(found) != EVENTS:
        raise RuntimeError(f"{viewer} showed {len(found)} of {EVENTS} events")
    return sorted(found)


def eosin_delays(eosin: Eosin) -> tuple[list[float], list[float]]:
    """To babeltrace2, and to `eosin view`."""
    folder = eosin.library.parent
    program = compile_program("ticks.c", eosin.trace.with_name("ticks"), f"-I{ROOT}/include",
                              f"-L{folder}", "-leosin", f"-Wl,-rpath,{folder}")
    with tempfile.TemporaryDirectory(prefix="eosin-bench-", dir="/dev/shm") as runtime:
        env = {**os.environ, "EOSIN_RUNTIME_DIR": runtime}

        def control(*words: object) -> str:
            return output_of(eosin.command, *words, env=env)

        try:
            url = json.loads(control("create", "--live", "--live-listen", "127.0.0.1:0", "--json",
                                     "-o", eosin.trace.with_name("eosin-live")))["live_url"]
            control("enable-event", "-u", "bench:event")
            control("start")
            return (delays([*BABELTRACE, url], program, env=env),
                    delays([eosin.command, "--quiet", "view"], program, env=env))
        finally:
            control("daemon", "--stop")


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        ports = [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                 for _ in range(count)]
    return ports


def lttng_delays(lttng: Lttng) -> list[float]:
    program = compile_program("ticks.c", lttng.home / "ticks", "-DWITH_LTTNG", f"-I{ROOT}/bench",
                              "-llttng-ust", "-ldl")
    control, data, viewers = free_ports(3)
    with running("lttng-relayd", f"--control-port=tcp://127.0.0.1:{control}",
                 f"--data-port=tcp://127.0.0.1:{data}", f"--live-port=tcp://127.0.0.1:{viewers}",
                 f"--output={lttng.home}/relayed", **lttng.options):
        time.sleep(1)
        lttng.control("create", "live", "--live", f"--set-url=net://127.0.0.1:{control}:{data}")
        try:
            lttng.control("enable-event", "-u", "bench:event")
            lttng.control("start")
            output_of(program, 0, **lttng.options)  # the first program makes the streams
            url = f"net://127.0.0.1:{viewers}/host/{socket.gethostname()}/live"
            return delays([*BABELTRACE, url], program, **lttng.options)
        finally:
            lttng.control("destroy", "live")


def live(eosin: Eosin, lttng: Lttng) -> Iterator[Row]:
    to_babeltrace, to_view = eosin_delays(eosin)
    theirs = lttng_delays(lttng)
    for viewer, ours in ("babeltrace2", to_babeltrace), ("eosin view", to_view):
        for percent, what in (99, f"from an event to {viewer}: p99"), (50, "  p50"):
            rank = EVENTS * percent // 100 - 1
            yield Row(what, f"{ours[rank]:,.1f} ms", f"{theirs[rank]:,.1f} ms",
                      f"{theirs[rank] / ours[rank]:.0f}x less", "50 ms" * (percent == 99),
                      ours[rank] <= 50 if percent == 99 else None)


BENCHMARKS = [live]
