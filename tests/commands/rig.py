"""Runs the test programs, records them, and reads the traces back."""
import json
import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from conftest import BUILD, EOSIN

PROGRAMS = BUILD / "tests/programs"
PUPPET = PROGRAMS / "puppet"


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace",
                          timeout=200, **options)
    assert status in (None, done.returncode), f"exit {done.returncode}: {done.stderr[-3000:]}"
    return done


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def state_of(pid):
    """A letter as ps shows it, or None once the process has gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None


def pause(process):
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: state_of(process.pid) == "T")


def isolated(*flags):
    """The words that run a command in new namespaces; skips the test where they are refused."""
    words = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *flags]
    trial = run(*words, "true", status=None)
    if trial.returncode:
        pytest.skip(f"this machine refuses namespaces: {trial.stderr.strip()}")
    return words


@dataclass
class Trace:
    path: Path
    summary: dict = None
    stdout: str = ""
    stderr: str = ""

    def info(self, status=0):
        return json.loads(run(EOSIN, "info", self.path, "--json", status=status).stdout)

    def events(self, *options):
        lines = run(EOSIN, "print", self.path, "--json", *options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def fields(self, name, *options):
        return [event["fields"] for event in self.events("-e", name, *options)]

    def babeltrace(self, *options):
        """Its lines of text. It may warn of the losses that the trace reports, and of no more."""
        done = run("babeltrace2", self.path, *options)
        assert [line for line in done.stderr.splitlines() if "Tracer discarded" not in line] == []
        self.discarded = sum(map(int, re.findall(r"discarded (\d+) event", done.stderr)))
        return done.stdout.splitlines()

    def sequences(self):
        """The seq of each test:event, in the trace's order, by worker."""
        text = run(EOSIN, "print", self.path, "-e", "test:event").stdout
        workers = {}
        for seq, worker in re.findall(r"seq = (\d+), worker = (\d+)", text):
            workers.setdefault(int(worker), []).append(int(seq))
        return workers

    def assert_accounts_for(self, emitted):
        """What was emitted is in the trace or reported lost, by the summary and by the trace."""
        info = self.info()
        assert (info["events"], info["discarded"]) == (self.summary["events"], self.summary["lost"])
        assert info["events"] + info["discarded"] == emitted


class Running:
    """A puppet that takes orders, a recording, or a recording of such a puppet."""

    def __init__(self, command, trace, folder, **options):
        self.trace = trace
        self.log = folder / f"stderr-{time.monotonic_ns()}"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE,
                                            stdout=subprocess.PIPE, stderr=log, text=True,
                                            start_new_session=True, **options)
        self.pid = self.process.pid

    def send(self, order):
        print(order, file=self.process.stdin, flush=True)

    def answer(self):
        lines = []
        while (line := self.process.stdout.readline()) != "done\n":
            assert line, f"it has ended: {self.log.read_text()}"
            lines.append(line)
        return "".join(lines)

    def tell(self, *orders):
        """Returns what the last order printed."""
        for order in orders:
            self.send(order)
            output = self.answer()
        return output

    def finish(self, status=0, interrupt=False):
        if interrupt:
            self.process.send_signal(signal.SIGINT)
        stdout = self.process.communicate(timeout=200)[0]
        assert self.process.returncode == status, self.log.read_text()
        return self.trace and finished(self.trace, stdout, self.log.read_text())

    def close(self):
        try:
            os.killpg(self.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        self.process.wait()


def finished(path, stdout, stderr):
    output, _, summary = stdout.rstrip("\n").rpartition("\n")
    return Trace(path, json.loads(summary), output, stderr)


class Rig:
    def __init__(self, folder, runtime):
        self.folder = folder
        self.runtime = runtime
        self.started = []
        self.traces = 0

    def recorder(self, options):
        self.traces += 1
        path = self.folder / f"trace-{self.traces}"
        return path, [EOSIN, "record", "--json", "-o", path, *options]

    def record(self, *orders, options=(), command=None, **run_options):
        path, words = self.recorder(options)
        done = run(*words, "--", *(command or [PUPPET, *orders]), **run_options)
        return finished(path, done.stdout, done.stderr)

    def start(self, command, trace=None, **options):
        self.started.append(Running(command, trace, self.folder, **options))
        return self.started[-1]

    def puppet(self, *orders, **options):
        puppet = self.start([PUPPET, *orders, "-"], **options)
        puppet.tell("pid")
        return puppet

    def recorded_puppet(self, *options):
        path, words = self.recorder(options)
        recording = self.start([*words, "--", PUPPET, "-"], path)
        recording.puppet_pid = int(recording.tell("pid").split()[1])
        return recording

    def join(self, pid, *options):
        path, words = self.recorder(["-p", pid, *options])
        recording = self.start(words, path)
        wait_until(lambda: "recording process" in recording.log.read_text()
                   or recording.process.poll() is not None)
        return recording

    def buffers(self):
        return sorted(self.runtime.rglob("*.eosin"))
