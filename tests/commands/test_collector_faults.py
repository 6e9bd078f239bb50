"""What was recorded survives the collector's death and a full disk."""
import json
import os
import random
import shutil
import signal
import time

import pytest

from conftest import EOSIN
from recover_fixtures import (assert_babeltrace_opens, end_program, kill, recover,
                              rising_sequence, written)
from rig import PUPPET, Trace, finished, pause, run, wait_until
from test_program_faults import on_small_disk


def whole_prefix(trace):
    """Returns how many events open, having checked that they are the program's first ones."""
    done = run(EOSIN, "info", trace, "--json", status=None)
    assert done.returncode in (0, 3), done.stderr
    count = json.loads(done.stdout)["events"]
    beyond = run(EOSIN, "info", trace, "--json", "--filter", f"seq >= {count}", status=None)
    assert json.loads(beyond.stdout)["events"] == 0
    return count


ROUNDS = [3, pytest.param(100, marks=[pytest.mark.unsanitized, pytest.mark.heavy])]
EMITTED = 3_000_000


def assert_recovers(folder, output, blocking):
    """A blocking program loses nothing until its collector is dead and its buffer is full."""
    trace = recover(folder, output)
    count, last = rising_sequence(trace)
    assert count == trace.summary["events"] and (last == count - 1 or not blocking)
    assert written(folder) == trace.summary["from_trace"]
    assert_babeltrace_opens(trace)
    if trace.summary["lost_is_exact"]:
        trace.assert_accounts_for(EMITTED)
    shutil.rmtree(output)
    return trace


@pytest.mark.parametrize("rounds", ROUNDS)
def test_c1_record_killed_at_full_load_leaves_every_event_or_its_count(rig, tmp_path, rounds):
    delays = random.Random(rounds)
    for number in range(rounds):
        blocking = number % 3 != 1
        recording = rig.recorded_puppet("--buffer-size=4M", *["--blocking"] * blocking)
        recording.send(f"emit {EMITTED}")
        wait_until((recording.trace / "events_0").exists)
        time.sleep(delays.uniform(0, 0.03))
        kill(recording.pid)
        recording.answer()
        if blocking:
            size = (recording.trace / "events_0").stat().st_size
            assert whole_prefix(recording.trace) >= size / 20.1 - 10
        if number % 2:
            end_program(recording)

        trace = assert_recovers(recording.trace, tmp_path / "whole", blocking)
        assert trace.summary["lost_is_exact"]
        end_program(recording)
        run(EOSIN, "recover", recording.trace, "--discard")
        assert list(rig.runtime.iterdir()) == []
        shutil.rmtree(recording.trace)


@pytest.mark.parametrize("rounds", ROUNDS)
def test_c1_a_daemon_killed_at_full_load_leaves_every_event_or_its_count(daemon, tmp_path, rounds):
    delays = random.Random(rounds)
    output, exact = tmp_path / "session", 0
    for number in range(rounds):
        blocking = number % 3 != 1
        daemon("create", "web", "-o", output)
        daemon("enable-channel", "-u", "main", *["--blocking-timeout=inf"] * blocking)
        daemon("enable-event", "-u", "-a", "-c", "main")
        if number % 2 == 0:
            daemon("enable-rotation", "--size", "4M")
        daemon("start")
        pid, puppet = daemon.pid(), daemon.rig.puppet()
        puppet.send(f"emit {EMITTED}")
        wait_until(lambda: any("events_0" in names for _, _, names in os.walk(output)))
        time.sleep(delays.uniform(0, 0.03))
        kill(pid)
        puppet.answer()

        # An output that falls behind is not waited for, and what it was holding is then gone.
        trace = assert_recovers(output, tmp_path / "whole", blocking)
        assert trace.summary["lost_is_exact"] or "had left the buffers" in trace.stderr
        exact += trace.summary["lost_is_exact"]
        puppet.close()
        daemon("recover", output, "--discard")
        (daemon.rig.runtime / "daemon.json").unlink()
        shutil.rmtree(output)
    print(f"{exact} of {rounds} were exact")
    assert exact > 0


def test_c1_events_older_than_the_rotation_that_they_follow_are_missed_aloud(daemon, tmp_path):
    """A rotation by size falls among events that are waiting. Those after it never get written."""
    output, puppet = tmp_path / "session", daemon.rig.puppet()
    daemon("create", "web", "-o", output)
    daemon("enable-event", "-u", "-a")
    daemon("enable-rotation", "--size", "1M")
    daemon("start")
    pid = daemon.pid()
    os.kill(pid, signal.SIGSTOP)
    puppet.tell("emit 90000", "nap 20")
    os.kill(pid, signal.SIGCONT)
    wait_until(lambda: len(list(output.glob("archives/*/ust"))) == 1 and written(output) == 90_000)
    time.sleep(0.5)
    daemon("status")
    kill(pid)
    os.truncate(output / "ust/channel0/events_0", 0)
    assert not recover(output, tmp_path / "whole").summary["lost_is_exact"]


def test_c1_events_reach_the_disk_within_a_second_however_few(rig):
    recording = rig.recorded_puppet()
    recording.tell("emit 3", "nap 1000")
    recording.process.kill()
    recording.process.wait()
    assert len(Trace(recording.trace).babeltrace()) == 3


def test_c1_a_blocked_program_waits_for_a_stopped_collector_but_not_a_dead_one(rig):
    recording = rig.recorded_puppet("--blocking", "--buffer-size=256k")
    pause(recording.process)
    recording.send("emit 100000")
    time.sleep(0.5)
    recording.process.send_signal(signal.SIGCONT)
    recording.answer()
    wait_until(lambda: Trace(recording.trace).info(status=None)["events"] == 100_000)

    pause(recording.process)
    recording.send("emit 100000")
    recording.process.kill()
    recording.answer()


def test_c1_another_collector_takes_over_from_a_dead_one(rig):
    puppet = rig.puppet()
    first = rig.join(puppet.pid)
    puppet.tell("emit 10")
    first.close()
    puppet.tell("emit 999990")
    second = rig.join(puppet.pid)
    puppet.tell("emit 5")
    trace = second.finish(interrupt=True)
    assert trace.sequences() == {0: list(range(1_000_000, 1_000_005))}
    assert trace.summary["lost"] == 0 and "was cut short" in trace.stderr


def test_c2_a_full_disk_is_said_counted_and_got_over(rig, tmp_path):
    disk = tmp_path / "disk"
    recording = rig.start(on_small_disk(
        disk, "3M", f"head -c 2000000 /dev/zero >{disk}/filler; {EOSIN} record --json --blocking "
        f"-o {disk}/t -- {PUPPET} -; status=$?; cp -r {disk}/t {tmp_path}; exit $status"),
        tmp_path / "t")
    recording.tell("emit 200000", "nap 500")
    wait_until(lambda: "No space left on device" in recording.log.read_text())
    os.unlink(f"/proc/{recording.pid}/root{disk}/filler")
    recording.tell("emit 1000")

    trace = recording.finish(status=1)
    trace.assert_accounts_for(201_000)
    assert trace.summary["lost"] == trace.summary["unwritten"] > 100_000
    assert trace.sequences()[0][-1000:] == list(range(200_000, 201_000))
    assert len(trace.babeltrace()) + trace.discarded == 201_000


def test_c2_a_disk_that_stays_full_still_gets_the_count(rig, tmp_path):
    disk = tmp_path / "disk"
    done = run(*on_small_disk(
        disk, "1M", f"{EOSIN} record --json --blocking -o {disk}/t -- sh -c \""
        f"{PUPPET} 'emit 200000'; sleep 0.3; cat /dev/zero >{disk}/filler; {PUPPET} 'plugins 1'; "
        f"exit 0\"; status=$?; cp -r {disk}/t {tmp_path}; exit $status"), status=1)
    trace = finished(tmp_path / "t", done.stdout, done.stderr)
    trace.assert_accounts_for(200_010)
    assert "No space left on device" in trace.summary["write_error"]
    assert len(trace.babeltrace()) == trace.summary["events"] > 0
