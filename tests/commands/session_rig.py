"""Sets sessions up in one step, and makes their outputs hang."""
import fcntl
import signal
from contextlib import contextmanager

from rig import Trace


def begin(daemon, name, *events, create=(), channel=(), start=True):
    """Returns the session's trace. `events` are enable-event's words, and by default take all."""
    trace = Trace(daemon.rig.folder / f"trace-{name}")
    daemon("create", name, "-o", trace.path, *create)
    daemon("enable-channel", "-u", *channel, "channel0")
    daemon("enable-event", "-u", *(events or ["-a"]))
    if start:
        daemon("start")
    return trace


def end(daemon, name, trace, **options):
    trace.summary = daemon.json("destroy", name, **options)["status"]
    return trace


def status_of(daemon, name):
    return daemon.request("describe", session=name)["result"]["status"]


def chunks(trace):
    by_number = {int(path.name.split("-")[-1]): Trace(path)
                 for path in (trace.path / "archives").iterdir()}
    return [by_number[number] for number in sorted(by_number)]


BLOCKING = ["--blocking-timeout=inf"]


@contextmanager
def hanging(daemon, name, trace):
    """Meanwhile the session's output hangs: a lease keeps it from opening its next metadata."""
    daemon("stop", name)
    before = signal.signal(signal.SIGIO, signal.SIG_IGN)
    try:
        with (trace.path / "ust/channel0/.metadata").open("w") as draft:
            fcntl.fcntl(draft, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            daemon("start", name)
            daemon("regenerate", "metadata", "-s", name)
            yield
    finally:
        signal.signal(signal.SIGIO, before)
