"""`eosin top`: its figures through --json, and its screen through a terminal."""
import fcntl
import json
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
from pathlib import Path

import pytest

from conftest import EOSIN
from rig import PUPPET, run, state_of, wait_until

FLOW = "warm = test:warm_up -> test:time -> test:bracket"
ENTER, LEAVE = "\033[?1049h", "\033[?1049l"


class Frames:
    """A running `top --json`, whose flows are being measured once this is made."""

    def __init__(self, rig, *options):
        self.running = rig.start([EOSIN, "top", "--json", "--interval", "30ms", *options])
        self.until(lambda frame: True)

    def until(self, condition):
        def look():
            frame = json.loads(self.running.process.stdout.readline())
            return condition(frame) and frame
        return wait_until(look, 20)

    def flow(self, condition):
        return self.until(lambda frame: frame["flows"] and condition(frame["flows"][0]))["flows"][0]


def count(flow, span="all"):
    return flow["total"][span]["count"]


def record(daemon, *options):
    output = daemon.json("create", "web", *options)["output"]
    daemon("enable-event", "-u", "-a")
    daemon("start")
    return output


def test_a_sessions_flow_has_the_figures_that_flows_finds_in_its_trace(daemon, rig):
    output = record(daemon, "--flow", FLOW)
    frames = Frames(rig)
    run(PUPPET, "times 150")
    measured = frames.flow(lambda flow: count(flow) == 150)
    daemon("stop")
    [found] = daemon.json("flows", output)["flows"]
    assert (measured["name"], measured["lost"], measured["problem"]) == ("warm", 0, None)
    assert [(hop["from"], hop["to"]) for hop in measured["hops"]] == [
        ("test:warm_up", "test:time"), ("test:time", "test:bracket")]
    for ours, theirs in zip([measured["total"], *measured["hops"]],
                            [found["total"], *found["hops"]]):
        for name in ("count", "min", "p50", "p99", "max"):
            assert ours["all"][name] == theirs[name]


def test_the_window_empties_while_the_whole_remains(daemon, rig):
    frames = Frames(rig, "--flow", FLOW, "--window", "1s")
    for total in (20, 40):
        run(PUPPET, "times 20")
        frames.flow(lambda flow: count(flow, "recent") > 0)
        flow = frames.flow(lambda flow: count(flow) == total and count(flow, "recent") == 0)
        assert flow["total"]["recent"]["p99"] is None and flow["total"]["all"]["p99"] > 0


def test_measuring_ends_with_top(daemon, rig):
    puppet = rig.puppet()
    frames = Frames(rig, "--flow", "test:event -> test:time")
    threads = Path(f"/proc/{daemon.pid()}/task")
    with_top = len(list(threads.iterdir()))
    assert puppet.tell("enabled") == "enabled 1\n"
    frames.running.close()
    wait_until(lambda: puppet.tell("enabled") == "enabled 0\n", 20)
    wait_until(lambda: len(list(threads.iterdir())) == with_top - 1, 20)


def test_a_sessions_flow_keeps_to_the_processes_that_it_tracks(daemon, rig):
    tracked, other = rig.puppet(), rig.puppet()
    record(daemon, "--flow", FLOW)
    daemon("track", "-u", "--vpid", tracked.pid)
    frames = Frames(rig, "--flow", FLOW)
    other.tell("times 7")
    tracked.tell("times 3")
    frames.until(lambda frame: {flow["scope"]: count(flow) for flow in frame["flows"]}
                 == {None: 10, "web": 3})


def test_the_flows_of_triggers_join_while_top_runs(daemon, rig):
    daemon("create", "web", "--snapshot")
    watched = rig.puppet()
    everything, of_web = Frames(rig), Frames(rig, "web")
    daemon("add-trigger", "--flow", FLOW, "--when", "warm > 10s")
    daemon("add-trigger", "--name", "one", "--pid", watched.pid, "--action", "notify",
           "--flow", "short = test:time -> test:bracket", "--when", "short > 10s")

    def counts(frame):
        return {(flow["name"], flow["scope"]): count(flow) for flow in frame["flows"]}

    everything.until(lambda frame: len(frame["flows"]) == 2)
    of_web.until(lambda frame: frame["flows"])
    run(PUPPET, "times 4")
    watched.tell("times 1")
    everything.until(lambda frame: counts(frame) == {("warm", None): 5, ("short", "one"): 1})
    of_web.until(lambda frame: counts(frame) == {("warm", None): 5})


def test_rates_add_up_to_the_events_and_losses_are_shown(daemon, rig):
    record(daemon)
    frames, seen = Frames(rig, "web", "--flow", "test:large -> test:event"), []

    def has_all(frame):
        seen.append(frame)
        status = frame["sessions"][0]["status"]
        return (status["events"], status["lost"], frame["flows"][0]["lost"]) == (5000, 2, 2)

    def figures(frame):
        return frame["sessions"][0]["status"]["by_name"].get("test:event", {})

    frames.until(lambda frame: seen.append(frame) or True)
    run(PUPPET, "paced 100 50", "large 40000000 2")
    frames.until(has_all)
    assert seen[-1]["sessions"][0]["status"]["by_name"]["test:large"]["lost"] == 2
    added = sum(figures(now).get("events_per_s", 0) * (now["time"] - before["time"]) / 1e9
                for before, now in zip(seen, seen[1:]))
    assert added == pytest.approx(5000, rel=0.2)


def test_a_misspelt_event_is_a_problem_with_the_nearest_name(daemon, rig):
    rig.puppet()
    shown = daemon("top", "--once", "--interval", "10ms", "--flow", "test:tim -> test:bracket")
    assert 'did you mean "test:time"' in shown.stdout


def test_a_failing_output_is_shown(daemon, rig):
    output = Path(daemon.json("create", "web")["output"])
    daemon("enable-event", "-u", "-a")
    output.rename(output.with_name("moved"))
    output.write_text("")
    daemon("start", status=None)
    run(PUPPET, "emit 5")
    wait_until(lambda: "! its output is failing: "
               in daemon("top", "--once", "--interval", "10ms").stdout, 20)


def test_without_a_terminal_frames_are_plain_and_no_daemon_is_started(daemon):
    shown = daemon("top", "--count", 2, "--interval", "10ms").stdout
    assert shown.count("no daemon is running") == 2 and "\033" not in shown
    assert daemon.pid() is None
    daemon("daemon", "--background")
    shown = daemon("top", "--once", "--interval", "10ms").stdout
    assert "There are no sessions" in shown and "eosin top --flow" in shown


def test_top_outlasts_a_restart_of_the_daemon(daemon, rig):
    record(daemon, "--flow", FLOW)
    frames = Frames(rig)
    daemon("daemon", "--stop")
    frames.until(lambda frame: "no daemon is running" in "".join(frame["notes"]))
    daemon("daemon", "--background")
    frames.until(lambda frame: frame.get("flows"))
    run(PUPPET, "times 2")
    frames.flow(lambda flow: count(flow) == 2)


@pytest.mark.parametrize("words, status, said", [
    (["wbe"], 1, 'did you mean "web"'),
    (["--flow", "a:b ->"], 2, "expected the name of an event"),
    (["--interval", "1"], 2, "--interval"),
    (["--window", "1ms"], 2, "--window must be between"),
    (["--count", "0"], 2, "--count must be 1 or more"),
    ([f"--flow=f{i} = a:b -> c:d" for i in range(33)], 2, "at most 32 flows"),
])
def test_top_says_what_is_wrong(daemon, words, status, said):
    daemon("create", "web")
    assert said in daemon("top", *words, status=status).stderr


@pytest.mark.parametrize("members", [
    {"flows": 1}, {"flows": [1]}, {"flows": [{"definition": "a ->"}]}, {"window_us": 0},
    {"flows": [{"definition": FLOW}, {"definition": FLOW, "tracked": {"vpid": "x"}}]}])
def test_a_bad_request_to_measure_is_refused(daemon, members):
    daemon("daemon", "--background")
    assert daemon.request("measure", **members)["error"]["kind"] == 2
    assert daemon.request("measure")["result"] == {"flows": []}


class Terminal:
    def __init__(self, rig, *options, size=(24, 80)):
        self.master, self.slave = pty.openpty()
        self.modes = termios.tcgetattr(self.slave)
        self.resize(*size)
        self.output = b""
        self.process = subprocess.Popen(
            [EOSIN, "top", *options], stdin=self.slave, stdout=self.slave, stderr=self.slave,
            env={**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8"}, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        rig.started.append(self)

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.output += os.read(self.master, 1 << 16)
        return self.output.decode(errors="replace")

    def lines(self):
        """Of the last whole frame, without colours."""
        frames = re.findall(r"\033\[H(.*?)\033\[J", self.read(), re.S) or [""]
        return re.sub(r"\033\[[\d;]*[mK]", "", frames[-1]).split("\r\n")

    def shows(self, words):
        wait_until(lambda: words in "\n".join(self.lines()), 20)
        return self.lines()

    def is_restored(self):
        return self.read().endswith(LEAVE) and termios.tcgetattr(self.slave) == self.modes

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)


@pytest.mark.parametrize("way, status", [(b"q", 0), (b"\x03", 0), (signal.SIGTERM, -15)])
def test_the_terminal_is_restored(daemon, rig, way, status):
    terminal = Terminal(rig, "--interval", "1000s")
    terminal.shows("no daemon is running")
    assert ENTER in terminal.read() and termios.tcgetattr(terminal.slave) != terminal.modes
    if isinstance(way, bytes):
        os.write(terminal.master, way)
    else:
        terminal.process.send_signal(way)
    assert terminal.process.wait(20) == status
    wait_until(terminal.is_restored, 20)


def test_ctrl_c_works_while_the_daemon_does_not_answer(daemon, rig):
    daemon("create", "web")
    terminal, pid = Terminal(rig, "--interval", "10ms"), daemon.pid()
    terminal.shows("web")
    os.kill(pid, signal.SIGSTOP)
    try:
        wait_until(lambda: state_of(pid) == "T")
        wait_until(lambda: terminal.read() == (select.select([], [], [], 0.1) and terminal.read()))
        os.write(terminal.master, b"\x03")
        assert terminal.process.wait(20) == 0
        wait_until(terminal.is_restored, 20)
    finally:
        os.kill(pid, signal.SIGCONT)


def test_the_screen_is_redrawn_at_once_to_fit_any_size(daemon, rig):
    record(daemon, "--flow", FLOW)
    run(PUPPET, "times 3", "mixed 3", "emit 1", "state 1 1")
    daemon("stop")
    terminal = Terminal(rig, "--interval", "1000s", size=(40, 140))
    assert "test:time → test:bracket" in "".join(terminal.shows("disk:fault"))
    for rows, columns, words in [(16, 80, "more"), (24, 40, "p99"), (9, 60, "warm"),
                                 (3, 25, "does not fit"), (5, 12, "eosin")]:
        drawn = terminal.read().count("\033[J")
        terminal.resize(rows, columns)
        wait_until(lambda: terminal.read().count("\033[J") > drawn, 20)
        lines = terminal.shows(words)
        assert len(lines) <= rows and max(map(len, lines)) < columns, "\n".join(lines)


def test_names_cannot_steer_the_terminal(daemon, rig):
    terminal = Terminal(rig, "--flow", '"a\033]0;x\x07" = "b:\u009b2J" -> c:d', size=(24, 140))
    terminal.shows("b:\\u009b2J")
    assert not re.search("\033]|\x07|\u009b", terminal.read())
