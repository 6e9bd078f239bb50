"""eosin recover, on what a killed `record` leaves."""
import ctypes
import json
import os
import random
import shutil
import signal
import struct
import threading
from pathlib import Path

import pytest

from conftest import EOSIN
from recover_fixtures import (assert_babeltrace_opens, cut_short, end_program, fingerprint, kill,
                              recover, written)
from rig import PUPPET, Trace, pause, run, wait_until
from test_program_faults import on_small_disk

POOL, BLOCK, GROUPS = 0x350000, 2048, 0x28000
PIDFD_GETFD = 438


@pytest.fixture
def out(tmp_path):
    return tmp_path / "whole"


def ledger_of(rig):
    [ledger] = rig.runtime.rglob("*.ledger")
    return ledger


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def forget_progress(buffer):
    """As if the collector had been killed between writing a packet and telling the chunks."""
    with buffer.open("rb") as file:
        file.seek(GROUPS)
        announced = struct.unpack("=II", file.read(8))[1]
    for block in range(32):
        if announced >> block & 1:
            overwrite(buffer, POOL + block * BLOCK + 16, struct.pack("=I", 64))


@pytest.mark.parametrize("trace_format", ["ctf1", "ctf2"])
def test_the_tail_has_the_recordings_events_filter_and_contexts(rig, out, trace_format):
    recording = cut_short(rig, "--trace-format", trace_format, "--exclude", "disk:*",
                          "--filter", "id != 7 || $ctx.vpid == 0", "--context", "procname,cpu_id",
                          before=["mixed 5"], after=["mixed 10", "emit 5"])
    trace = recover(recording.trace, out)
    orders = trace.events("-e", "shop:order")
    assert [e["fields"]["id"] for e in orders] == [0, 1, 2, 3, 4, 0, 1, 2, 3, 4, 5, 6, 8, 9]
    assert orders[-1]["fields"]["symbol"] == "EUR/USD" and orders[-1]["fields"]["depths"] == [9, 7]
    assert all(e["context"]["procname"] == "puppet" and "cpu_id" in e["context"] for e in orders)
    assert trace.info()["by_name"] == {"shop:order": 14, "shop:fill": 14}
    assert (out / "metadata").read_bytes() == (recording.trace / "metadata").read_bytes()


def test_nothing_is_changed_and_a_running_program_goes_on(rig, out, tmp_path):
    recording = cut_short(rig, before=["state 1 1", "emit 1000"])
    before = fingerprint(recording.trace, rig.runtime)
    trace = recover(recording.trace, out)
    assert fingerprint(recording.trace, rig.runtime) == before
    assert trace.sequences() == {0: list(range(1500))} and len(trace.babeltrace()) == 1501
    assert (trace.summary["from_buffers"], trace.summary["running_processes"]) == (500, 1)

    recording.tell("emit 10")
    again = recover(out, tmp_path / "again")
    assert again.sequences() == {0: list(range(1510))} and len(again.babeltrace()) == 1511


@pytest.mark.parametrize("clock", ["", "monotonic"])
def test_events_in_both_the_trace_and_the_buffers_come_once(rig, out, monkeypatch, clock):
    monkeypatch.setenv("EOSIN_CLOCK", clock)
    recording = cut_short(rig, before=["gather 3 40", "emit 40"], after=["emit 5"])
    forget_progress(rig.buffers()[0])
    trace = recover(recording.trace, out)
    assert trace.sequences() == {0: list(range(45)), **{w: list(range(40)) for w in (1, 2, 3)}}


def test_recovered_events_have_their_true_times(rig, out):
    recording = cut_short(rig, after=["times 20"])
    events = recover(recording.trace, out).events("-e", "test:time")
    offsets = [event["time"] - event["fields"]["before"] for event in events]
    first = Trace(out).events("-e", "test:event")[0]["time"]
    assert len(offsets) >= 20 and min(events, key=lambda e: e["time"])["time"] > first
    metadata = (out / "metadata").read_text()
    seconds, rest = (int(metadata.split(f"{name} = ")[1].split(";")[0])
                     for name in ("offset_s", "\toffset"))
    assert abs(min(offsets) - seconds * 10**9 - rest) < 100_000


def test_processes_and_events_that_the_collector_never_saw_are_recovered(rig, out):
    recording = cut_short(rig, after=["brood 3 100", "plugins 1"])
    end_program(recording)
    trace = recover(recording.trace, out)
    assert trace.sequences() == {0: [*range(1000), 0], **{w: list(range(100)) for w in (1, 2, 3)}}
    assert len(trace.babeltrace()) == 1310 and trace.summary["processes"] >= 4


def test_losses_before_and_after_the_death_are_counted_once_and_facts_are_kept(rig, out):
    recording = rig.recorded_puppet("--buffer-size=128k")
    pause(recording.process)
    recording.tell("emit 50000")
    recording.process.send_signal(signal.SIGCONT)
    wait_until(lambda: Trace(recording.trace).info(status=None)["discarded"])
    pause(recording.process)
    recording.tell("emit 50000", "state 4 44")
    kill(recording.pid)

    trace = recover(recording.trace, out)
    trace.assert_accounts_for(100_001)
    assert 0 < trace.summary["newly_lost"] < trace.summary["lost"]
    assert trace.summary["lost_is_exact"]
    assert any("name-44" in line for line in trace.babeltrace())
    assert trace.discarded == trace.summary["lost"]

    # As if the collector had heard of the first losses, but not written them.
    os.truncate(recording.trace / "losses", 100)
    recover(recording.trace, out.with_name("again")).assert_accounts_for(100_001)


def test_a_torn_packet_keeps_its_whole_events(rig, out):
    recorded = rig.record("emit 100")
    stream = recorded.path / "events_0"
    whole = stream.read_bytes()
    for cut, events in [(3, 0), (79, 0), (80, 0), (80 + 20 * 7 + 19, 7), (len(whole) - 1, 100)]:
        stream.write_bytes(whole[:cut])
        trace = recover(recorded.path, out / str(cut))
        assert trace.summary["from_torn_packets"] == trace.info()["events"] == events
        assert not trace.summary["lost_is_exact"] and len(trace.babeltrace()) == events


def test_a_torn_packet_is_completed_from_the_buffers_with_its_threads(rig, out):
    recording = cut_short(rig, before=["emit 60"], after=["emit 5"])
    forget_progress(rig.buffers()[0])
    os.truncate(recording.trace / "events_0", 80 + 20 * 7 + 3)
    trace = recover(recording.trace, out)
    assert trace.sequences() == {0: list(range(65))} and trace.summary["from_torn_packets"] == 7
    assert len(trace.events("--filter", f"$ctx.vpid == {recording.puppet_pid}")) == 65


def test_a_finished_trace_comes_out_as_it_is(rig, out):
    recorded = rig.record("emit 100000", "state 1 1", options=["--blocking"])
    trace = recover(recorded.path, out)
    assert trace.summary["lost_is_exact"] and not trace.summary["buffers_found"]
    assert {path.name: path.read_bytes() for path in out.iterdir()} == \
        {path.name: path.read_bytes() for path in recorded.path.iterdir()}


def test_a_trace_from_before_a_reboot_ends_with_a_loss_of_unknown_size(rig, out):
    recorded = rig.record("emit 10")
    metadata = recorded.path / "metadata"
    boot = open("/proc/sys/kernel/random/boot_id").read().strip()
    metadata.write_text(metadata.read_text().replace(boot, "0" * 8 + boot[8:]))
    trace = recover(recorded.path, out)
    assert not trace.summary["lost_is_exact"]
    assert "discarded 1 packet" in run("babeltrace2", out).stderr


def test_a_copy_of_the_runtime_folder_will_do(rig, out, tmp_path):
    recording = cut_short(rig)
    copy = tmp_path / "copy"
    run("cp", "-r", "--sparse=always", rig.runtime, copy)
    end_program(recording)
    run(EOSIN, "recover", rig.runtime, "--discard")
    assert recover(copy, out / "a").sequences() == {0: list(range(1500))}
    assert recover(recording.trace, out / "b", "--runtime", copy).summary["events"] == 1500

    shutil.rmtree(recording.trace)
    alone = recover(copy, out / "c")
    assert alone.sequences() == {0: list(range(1000, 1500))} and len(alone.babeltrace()) == 500
    assert "is gone" in alone.stderr and not alone.summary["lost_is_exact"]


def test_a_runtime_folder_gives_each_killed_recording_and_leaves_a_live_one(rig, out):
    cut_short(rig)
    cut_short(rig, after=["emit 7"])
    rig.recorded_puppet().tell("emit 1")
    recover(rig.runtime, out)
    assert {path.name: written(path) for path in out.iterdir()} == \
        {"trace-1": 1500, "trace-2": 1007}


def test_record_p_is_recovered_without_what_came_before_it(rig, out):
    puppet = rig.puppet(env={**os.environ, "EOSIN_BUFFER_SIZE": "128k"})
    rig.join(puppet.pid).close()
    puppet.tell("emit 100000")
    second = rig.join(puppet.pid)
    kill(second.pid)
    puppet.tell("emit 20")
    trace = recover(second.trace, out, "--remove")
    assert trace.sequences() == {0: list(range(100_000, 100_020))}
    assert (trace.summary["lost"], trace.summary["lost_is_exact"]) == (0, True)
    assert puppet.tell("enabled") == "enabled 0\n"

    first = recover(rig.folder / "trace-1", out.with_name("first"))
    assert "another recording has taken its buffer over" in first.stderr
    assert (first.summary["events"], first.summary["lost_is_exact"]) == (0, False)


def test_a_killed_collector_that_is_slow_to_die_is_waited_for(rig, out):
    """A copy of its descriptor keeps the ledger locked, as the kernel does for a moment."""
    recording = rig.recorded_puppet()
    recording.tell("emit 100")
    [number] = [int(link.name) for link in Path(f"/proc/{recording.pid}/fd").iterdir()
                if link.resolve().suffix == ".ledger"]
    with open(os.pidfd_open(recording.pid)) as process:
        copy = ctypes.CDLL(None).syscall(PIDFD_GETFD, process.fileno(), number, 0)
    if copy < 0:
        pytest.skip("this machine does not allow pidfd_getfd")
    kill(recording.pid)
    threading.Timer(0.3, os.close, [copy]).start()
    assert recover(recording.trace, out).summary["events"] == 100


def test_a_live_collector_and_wrong_usage_are_refused(rig, eosin, out, tmp_path):
    recording = rig.recorded_puppet()
    pause(recording.process)
    for folder in (recording.trace, rig.runtime):
        for words in (["-o", out], ["--discard"]):
            assert f"still being recorded, by process {recording.pid}" in \
                eosin("recover", folder, *words, status=1).stderr
    kill(recording.pid)
    assert "needs one folder" in eosin("recover", recording.trace, status=2).stderr
    assert "takes no -o" in eosin("recover", recording.trace, "--discard", "-o", out,
                                  status=2).stderr
    assert "No such file" in eosin("recover", tmp_path / "none", "-o", out, status=1).stderr
    (tmp_path / "empty").mkdir()
    assert "nothing to recover" in eosin("recover", tmp_path / "empty", "-o", out, status=1).stderr
    assert "is within" in eosin("recover", recording.trace, "-o", recording.trace / "x",
                                status=2).stderr
    assert not out.exists() and not (recording.trace / "x").exists()
    (out / "mine").mkdir(parents=True)
    assert "never overwrites" in eosin("recover", recording.trace, "-o", out, status=1).stderr
    assert (out / "mine").exists()


def test_a_full_disk_leaves_no_half_result_and_keeps_the_buffers(rig, tmp_path):
    recording = cut_short(rig, after=["emit 50000"])
    disk = tmp_path / "disk"
    done = run(*on_small_disk(disk, "200k", f"{EOSIN} recover {recording.trace} -o {disk}/t "
                                            f"--remove; ls {disk}"))
    assert "No space left on device" in done.stderr and done.stdout == ""
    assert recover(recording.trace, tmp_path / "whole").summary["events"] == 51_000


def test_events_that_a_full_disk_cost_unreported_are_marked_as_lost(rig, tmp_path):
    disk = tmp_path / "disk"
    program = f"{PUPPET} 'emit 100' 'nap 200'; cat /dev/zero >{disk}/filler; " \
              f"{PUPPET} 'emit 5000'; sleep 0.5; kill -9 \\$PPID"
    run(*on_small_disk(disk, "1M", f'{EOSIN} record -o {disk}/t -- sh -c "{program}"; '
                                   f"cp -r {disk}/t {tmp_path}"))
    rig.record("emit 1")
    trace = recover(tmp_path / "t", tmp_path / "whole")
    assert trace.summary["events"] == 100 and not trace.summary["lost_is_exact"]


DAMAGES = {
    "buffer's header": lambda rig, trace: overwrite(rig.buffers()[0], 0, b"junk"),
    "buffer's size": lambda rig, trace: os.truncate(rig.buffers()[0], POOL),
    "ledger's header": lambda rig, trace: overwrite(ledger_of(rig), 0, b"junk"),
    "ledger's size": lambda rig, trace: os.truncate(ledger_of(rig), 5000),
    "ledger's rules": lambda rig, trace: overwrite(ledger_of(rig),
                                                   ledger_of(rig).stat().st_size - 9, b"junk"),
    "packet": lambda rig, trace: overwrite(trace / "events_0", 200, b"junk"),
    "metadata": lambda rig, trace: os.truncate(trace / "metadata", 300),
}


def test_damage_is_said_and_marked_and_the_rest_is_saved(rig, out, tmp_path):
    recording = cut_short(rig)
    end_program(recording)
    run("cp", "-a", "--sparse=always", rig.runtime, tmp_path / "runtime")
    shutil.copytree(recording.trace, tmp_path / "sound")
    for number, (name, damage) in enumerate(DAMAGES.items()):
        damage(rig, recording.trace)
        trace = recover(recording.trace, out / str(number), status=3)
        assert trace.stderr and not trace.summary["lost_is_exact"], name
        kept = trace.sequences()[0]
        assert set(kept) >= set(range(1000, 1500) if number > 4 else range(1000)), name
        assert len(kept) == len(set(kept)) == len(trace.babeltrace()), name
        run("cp", "-aT", "--sparse=always", tmp_path / "runtime", rig.runtime)
        shutil.copytree(tmp_path / "sound", recording.trace, dirs_exist_ok=True)


@pytest.mark.parametrize("seeds", [25, pytest.param(1000, marks=pytest.mark.heavy)])
def test_random_damage_never_gives_a_trace_that_does_not_open(rig, out, seeds):
    recording = cut_short(rig, "--context", "cpu_id", before=["mixed 20", "state 1 1"],
                          after=["mixed 30", "states 5"])
    end_program(recording)
    buffer, ledger = rig.buffers()[0], ledger_of(rig)
    places = [(buffer, 0, 500), (buffer, 0x8000, 200), (buffer, GROUPS, 16), (buffer, 0x48000, 900),
              (buffer, 0x248000, 300), (buffer, POOL, 9000), (ledger, 0, 216), (ledger, 4096, 600),
              (ledger, 4096 + (16 << 15), 200), (ledger, 4096 + (64 << 15), 200),
              (recording.trace / "events_0", 0, 1000)]
    sound = {path: path.read_bytes() for path, _, _ in places}
    for seed in range(seeds):
        chance = random.Random(seed)
        path, start, size = places[seed % len(places)]
        for _ in range(chance.choice([1, 3, 20])):
            overwrite(path, start + chance.randrange(size), chance.randbytes(1))
        done = run(EOSIN, "recover", recording.trace, "-o", out, "--json", status=None)
        assert done.returncode in (0, 3), (seed, done.stderr)
        trace = Trace(out, json.loads(done.stdout))
        assert trace.info()["events"] == trace.summary["events"], seed
        assert_babeltrace_opens(trace)
        overwrite(path, start, sound[path][start:start + size])
        shutil.rmtree(out)


def test_record_keeps_and_mentions_leftovers_until_they_are_removed(rig, out):
    recording = cut_short(rig)
    end_program(recording)
    assert f"eosin recover {ledger_of(rig).parent} -o OUT" in rig.record("emit 1").stderr
    assert recover(recording.trace, out, "--remove").summary["events"] == 1500
    assert list(rig.runtime.iterdir()) == [] and "recover" not in rig.record("emit 1").stderr


def test_remove_keeps_the_buffers_of_a_ledger_that_it_could_not_use(rig, out):
    spoilt = cut_short(rig)
    end_program(spoilt)
    ledger = ledger_of(rig)
    sound = ledger.read_bytes()[:8]
    end_program(cut_short(rig, after=["emit 7"]))
    overwrite(ledger, 0, b"garbage!")
    trace = recover(rig.runtime, out, "--remove", status=3)
    assert (trace.summary["events"], trace.summary["removed"]) == (1007, 1)
    assert "not removed, since they were not recovered" in trace.stderr
    overwrite(ledger, 0, sound)
    assert recover(spoilt.trace, out.with_name("later")).summary["events"] == 1500
    overwrite(ledger, 0, b"garbage!")
    run(EOSIN, "recover", rig.runtime, "--discard")
    assert list(rig.runtime.iterdir()) == []


def test_leftovers_that_go_for_their_age_are_named(rig):
    end_program(cut_short(rig))
    ledger = ledger_of(rig)
    os.utime(ledger, (0, ledger.stat().st_mtime - 8 * 24 * 3600))
    said = rig.record("emit 1").stderr
    assert "after a week" in said and f"left in {ledger.parent} are removed" in said
    assert list(rig.runtime.iterdir()) == []


def test_leftovers_with_nothing_new_go_without_a_word(rig):
    end_program(cut_short(rig, before=["emit 10", "nap 300"], after=[]))
    assert "recover" not in rig.record("emit 1").stderr
    assert list(rig.runtime.iterdir()) == []


def test_the_oldest_leftovers_go_when_room_is_short(rig, tmp_path):
    small = tmp_path / "small"
    killed = (f"{EOSIN} record --buffer-size=4M -o {tmp_path}/$name -- sh -c "
              f"'kill -STOP $PPID; {PUPPET} \"emit 140000\"; kill -9 $PPID'; sleep 1")
    done = run(*on_small_disk(
        small, "8M", f"export EOSIN_RUNTIME_DIR={small}; for name in old new; do {killed}; done; "
        f"{EOSIN} record -o {tmp_path}/third true; {EOSIN} recover {small} -o {tmp_path}/whole "
        "--json"))
    assert done.stderr.count("to make room") == 1
    assert json.loads(done.stdout)["events"] == 140_000
    assert (tmp_path / "whole/metadata").read_text().startswith(
        (tmp_path / "new/metadata").read_text())
