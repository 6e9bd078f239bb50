"""Kills collectors, recovers what they left, and checks the result."""
import hashlib
import json
import os
import signal
import subprocess

from conftest import EOSIN
from rig import Trace, pause, run, state_of, wait_until


def recover(folder, output, *options, status=0):
    done = run(EOSIN, "recover", folder, "-o", output, "--json", *options, status=status)
    return Trace(output, json.loads(done.stdout), stderr=done.stderr)


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: state_of(pid) in (None, "Z") and threads_of(pid) <= 1)


def threads_of(pid):
    try:
        return len(os.listdir(f"/proc/{pid}/task"))
    except (FileNotFoundError, ProcessLookupError):
        return 0


def freeze(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: state_of(pid) == "T")


def written(folder):
    done = run(EOSIN, "info", folder, "--json", status=None)
    return json.loads(done.stdout)["events"] if done.stdout else 0


def cut_short(rig, *options, before=("emit 1000",), after=("emit 500",)):
    """A recording whose collector wrote what came `before`, and died unaware of what came after."""
    recording = rig.recorded_puppet(*options)
    recording.tell(*before, "nap 250")
    wait_until(lambda: written(recording.trace))
    pause(recording.process)
    recording.tell("pid", *after)
    kill(recording.pid)
    return recording


def end_program(recording):
    recording.process.stdin.close()
    wait_until(lambda: state_of(recording.puppet_pid) in (None, "Z"))


def rising_sequence(trace):
    """Returns how many test:event there are and the last seq, having checked that none repeats."""
    printer = subprocess.Popen([EOSIN, "print", trace.path, "-e", "test:event", "--no-delta"],
                               stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    program = ('BEGIN { last = -1 } { seq = $2 + 0; repeats += seq <= last; last = seq } '
               'END { printf "%d %d %d", NR, last, repeats }')
    counted = run("awk", "-F", "seq = ", program, stdin=printer.stdout)
    printer.stdout.close()
    assert printer.wait() == 0
    count, last, repeats = map(int, counted.stdout.split())
    assert repeats == 0
    return count, last


def assert_babeltrace_opens(trace):
    done = run("babeltrace2", trace.path, "-c", "sink.utils.counter", "-p", "step=+0")
    assert done.stderr == ""
    assert int(done.stdout.split()[0]) == trace.summary["events"] + trace.summary["replayed"]


def fingerprint(*folders):
    return {path: (path.stat().st_mtime_ns, hashlib.sha1(path.read_bytes()).digest())
            for folder in folders for path in folder.rglob("*") if path.is_file()}
