"""`eosin record` and its options."""
import os
import re
import signal

import pytest

from conftest import BUILD, EOSIN
from rig import PUPPET, Trace, pause, run, wait_until
from test_trace_formats import eosin2  # noqa: F401


def names(trace):
    return set(trace.info()["by_name"])


@pytest.mark.parametrize("options, expected", [
    ([], {"shop:order", "shop:fill", "disk:fault"}),
    (["-e", "shop:*"], {"shop:order", "shop:fill"}),
    (["-e", "shop:fill, disk:*"], {"shop:fill", "disk:fault"}),
    (["-e", "*:f*", "-e", "shop:order", "--exclude", "disk:*"], {"shop:order", "shop:fill"}),
    (["--loglevel", "INFO"], {"shop:fill", "disk:fault"}),
    (["--loglevel", "trace_warning"], {"disk:fault"}),
    (["--loglevel-only", "6"], {"shop:fill"})])
def test_events_are_selected_by_name_and_level(rig, options, expected):
    assert names(rig.record("mixed 3", options=options)) == expected

    puppet = rig.puppet()
    recording = rig.join(puppet.pid, *options)
    puppet.tell("mixed 3")
    assert names(recording.finish(interrupt=True)) == expected


@pytest.mark.parametrize("expression, ids", [
    ("id >= 8 && price > 0", [8, 9]),
    ('symbol == "EUR*" && id % 3 == 0', [3, 9]),
    ("depths[1] == 7 && depths[0] < 4", [1, 3]),
    ("_depths_length == 1 && price < 1.5", [0, 2]),
    ('$ctx.procname == "pup*" && $ctx.cpu_id >= 0 && $ctx.vtid == $ctx.vpid && price == 1', [2])])
def test_a_filter_keeps_only_what_it_holds_for(rig, expression, ids):
    trace = rig.record("mixed 10", options=["--filter", expression])
    assert [event["fields"]["id"] for event in trace.events()] == ids
    assert trace.summary["filtered_out"] == 30 - len(ids)


def test_a_loss_under_a_filter_is_marked_as_an_upper_bound(rig):
    done = run(EOSIN, "record", "-o", rig.folder / "t", "--filter", "size < 0", PUPPET,
               "large 3000000 2")
    assert "at most 2 lost" in done.stderr and "too large" in done.stderr
    assert Trace(rig.folder / "t").info()["discarded_is_upper_bound"]


def test_contexts_have_the_values_that_the_system_gives(rig):
    cpu = max(os.sched_getaffinity(0))
    trace = rig.record(command=["taskset", "-c", cpu, PUPPET, "pid", "emit 2"], options=[
        "--context", "vtid,vpid,procname,hostname,cpu_id,ip,pthread_id", "--context",
        "vuid,vegid,pid_ns,net_ns,perf:thread:task-clock,vpid"])
    pid = int(trace.stdout.split()[1])
    first, second = (event["context"] for event in trace.events())
    assert first.items() >= {
        "vtid": pid, "vpid": pid, "procname": "puppet", "hostname": os.uname().nodename,
        "cpu_id": cpu, "vuid": os.getuid(), "vegid": os.getegid(),
        "pid_ns": os.stat("/proc/self/ns/pid").st_ino,
        "net_ns": os.stat("/proc/self/ns/net").st_ino,
    }.items()
    assert first["ip"] == second["ip"] != 0 and first["pthread_id"] != 0
    assert 0 < first["perf_thread_task_clock"] < second["perf_thread_task_clock"]
    assert f'{{ vtid = {pid}, vpid = {pid}, procname = "puppet"' in trace.babeltrace()[0]


@pytest.mark.parametrize("clock, rounds", [
    pytest.param("", 10_000, marks=pytest.mark.unsanitized), ("", 300), ("monotonic", 300)])
def test_times_agree_with_the_monotonic_clock_to_a_microsecond(rig, clock, rounds):
    trace = rig.record(f"times {rounds}", env={**os.environ, "EOSIN_CLOCK": clock})
    text = "\n".join(trace.babeltrace("--clock-cycles"))
    readings = re.findall(r"^\[(\d+)\].*before = (\d+) }\n.*after = (\d+)", text, re.M)
    assert len(readings) == rounds
    for time, before, after in (map(int, reading) for reading in readings):
        assert before - 500 <= time <= after + 500


def test_an_event_takes_twenty_bytes_and_shows_its_thread(rig):
    trace = rig.record("pid", "emit 500000", options=["--blocking"])
    assert (trace.path / "events_0").stat().st_size / 500_000 < 20.1
    assert trace.summary["bytes"] == sum(file.stat().st_size for file in trace.path.iterdir())
    assert trace.babeltrace()[-1].endswith(
        f"test:event: {{ vtid = {trace.stdout.split()[1]} }}, {{ seq = 499999, worker = 0 }}")


def test_a_long_silence_within_a_packet_keeps_its_length(rig):
    recording = rig.recorded_puppet()
    pause(recording.process)
    recording.tell("times 1", "nap 4400", "times 1")
    recording.process.send_signal(signal.SIGCONT)
    first, second = recording.finish().events("-e", "test:time")
    waited = second["fields"]["before"] - first["fields"]["before"]
    assert abs(second["time"] - first["time"] - waited) < 100_000_000 < 2**32 < waited


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -TERM $$", 128 + 15)])
def test_it_exits_as_the_command_did(rig, script, status):
    trace = rig.record(command=["sh", "-c", f"{PUPPET} 'emit 5'; {script}"], status=status)
    assert trace.summary["events"] == 5


def test_a_signal_goes_to_the_command_and_the_trace_is_whole(rig):
    recording = rig.recorded_puppet()
    recording.tell("emit 5")
    recording.process.terminate()
    recording.process.wait()
    assert recording.finish(status=128 + 15).info()["events"] == 5


def test_the_command_has_the_signals_and_descriptors_that_it_would_have_had(rig):
    look = ["sh", "-c", "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/$$/fd; ulimit -n"]
    assert rig.record(command=look).stdout == run(*look).stdout.strip()


def test_a_command_that_cannot_run_leaves_nothing(rig):
    done = run(EOSIN, "record", "--", "no-such-program", status=127, cwd=rig.folder)
    assert "cannot run no-such-program" in done.stderr
    assert list(rig.folder.iterdir()) == list(rig.runtime.iterdir()) == []


def test_a_trace_is_never_overwritten(rig):
    first = rig.record("emit 5")
    assert "never overwrites" in run(EOSIN, "record", "-o", first.path, "true", status=1).stderr
    assert first.info()["events"] == 5
    for _ in range(2):
        run(EOSIN, "record", PUPPET, cwd=rig.folder)
    assert len(list(rig.folder.glob("eosin-*/metadata"))) == 2


def test_the_summary_is_on_standard_error_and_names_the_next_command(rig):
    done = run(EOSIN, "record", "-o", "new/my trace", PUPPET, "emit 1500", cwd=rig.folder)
    assert done.stdout == ""
    assert re.fullmatch(r"eosin: recorded 1,500 events from 1 process in .*: .* KiB in "
                        r"new/my trace\n +0 lost\n +next: eosin info 'new/my trace'\n", done.stderr)


@pytest.mark.parametrize("words, reason", [
    (["true"], "no process used libeosin"),
    ([PUPPET], "none of the selected events happened"),
    (["-e", "x", PUPPET, "emit 1"], "leave none of the program's events"),
    (["--filter", "seq > 5", PUPPET, "emit 1"], "the filter rejected every event")])
def test_an_empty_trace_comes_with_its_reason_and_opens(rig, words, reason):
    assert reason in run(EOSIN, "record", "-o", rig.folder / "t", *words).stderr
    assert Trace(rig.folder / "t").info()["events"] == 0
    assert Trace(rig.folder / "t").babeltrace() == []


@pytest.mark.parametrize("words, said", [
    ([], "needs a command"), (["-p", "1", "true"], "and no more"),
    (["--duration", "5", "true"], "needs a unit"), (["--buffer-size", "9G", "true"], "128k to 1G"),
    (["--bloking", "true"], "did you mean --blocking"),
    (["-e", "a,,b", "true"], "is missing")])
def test_wrong_usage_is_named(rig, words, said):
    assert said in run(EOSIN, "record", *words, status=2, cwd=rig.folder).stderr


def test_a_running_process_is_recorded_only_meanwhile_and_alone(rig):
    puppet, other = rig.puppet("emit 10"), rig.puppet()
    recording = rig.join(puppet.pid, "--blocking", "--buffer-size", "256k")
    assert puppet.tell("emit 100000", "enabled") == "enabled 1\n"
    assert other.tell("emit 10", "enabled") == "enabled 0\n"
    assert "keeps the buffer of 16.0 MiB" in recording.log.read_text()

    second = run(EOSIN, "record", "-p", puppet.pid, status=1, cwd=rig.folder)
    assert f"another collector (process {recording.pid})" in second.stderr
    assert recording.finish(interrupt=True).sequences() == {0: list(range(10, 100_010))}
    assert puppet.tell("emit 1000000", "enabled") == "enabled 0\n"


def test_a_recording_of_a_process_ends_with_it_or_with_its_duration(rig):
    puppet = rig.puppet()
    assert rig.join(puppet.pid, "--duration", "200ms").finish().summary["duration_ns"] >= 2e8
    recording = rig.join(puppet.pid)
    puppet.tell("plugins 1")
    puppet.finish()
    assert recording.finish().info()["by_name"]["plugin:run"] >= 2
    wait_until(lambda: not rig.buffers())


def test_a_buffer_that_appears_while_a_process_is_recorded_is_a_loss_of_unknown_size(rig):
    puppet = rig.puppet()
    recording = rig.join(puppet.pid)
    puppet.tell("nap 100", "plugins 1")
    trace = recording.finish(interrupt=True)
    assert "has a new buffer" in trace.stderr and not trace.summary["lost_is_exact"]


@pytest.mark.unsanitized
def test_a_buffer_that_appears_before_the_first_pass_is_such_a_loss_too(rig):
    """strace holds the recorder at the end of the write that announces it."""
    puppet = rig.puppet()
    path, words = rig.recorder(["-p", puppet.pid])
    recording = rig.start(["strace", "-D", "-o", os.devnull, "-e", "trace=write", "-e",
                           "inject=write:delay_exit=700ms", *words], path)
    wait_until(lambda: "recording process" in recording.log.read_text())
    puppet.tell("plugins 1")
    trace = recording.finish(interrupt=True)
    assert "has a new buffer" in trace.stderr and not trace.summary["lost_is_exact"]


def test_a_hang_up_reaches_the_command_when_eosin_leads_the_session(rig):
    master, terminal = os.openpty()
    path, words = rig.recorder([])
    script = f"exec <{os.ttyname(terminal)}; exec \"$@\""
    recording = rig.start(["bash", "-c", script, "-", *words, PUPPET, "emit 1", "nap 100000"], path)
    wait_until((path / "events_0").exists)
    os.close(terminal)
    os.close(master)
    assert recording.finish(status=128 + signal.SIGHUP).summary["events"] == 1


def test_a_process_without_the_library_is_refused_with_the_cause(rig):
    done = run(EOSIN, "record", "-p", os.getpid(), status=1, cwd=rig.folder)
    assert "not built with libeosin" in done.stderr


def test_the_example_gives_its_report_at_once_and_from_the_trace(rig):
    flow = "t = feed:packet -> feed:update(seq) -> strategy:order(update) -> gateway:sent(order)"
    trace = rig.record(command=[BUILD / "examples/trading/trading", 3000], options=["--flow", flow])
    counts = trace.info()["by_name"]
    reached = [stage["reached"] for stage in trace.summary["flows"][0]["stages"]]
    assert reached == [counts[name] for name in re.findall(r"\w+:\w+", flow)]
    assert reached[1] > reached[0] > reached[2] > reached[3] > 0
    assert f"t: {reached[3]:,} complete flows" in run(EOSIN, "flows", trace.path).stdout
    assert len(trace.babeltrace()) == trace.summary["events"]


@pytest.mark.parametrize("spelling, first", [
    ("ctf", "/"), ("ctf1", "/"), ("ctf-1.8", "/"), ("ctf2", "\x1e"), ("CTF-2", "\x1e")])
def test_the_trace_format_has_several_spellings(rig, spelling, first):
    trace = rig.record("mixed 1", options=["--trace-format", spelling])
    assert (trace.path / "metadata").read_text()[0] == first


def test_an_unknown_trace_format_is_refused(rig):
    assert "ctf1 or ctf2" in run(EOSIN, "record", "--trace-format", "ctf3", "true", status=2).stderr


def test_a_ctf_2_recording_holds_what_a_ctf_1_recording_does(rig, eosin2):  # noqa: F811
    def record(form):
        puppet = rig.puppet("state 1 10")
        recording = rig.join(puppet.pid, "--trace-format", form, "--context", "vuid",
                             "--flow", "shop:order -> shop:fill(id)")
        puppet.tell("mixed 3")
        puppet.tell("large 3000000 2")
        return recording.finish(interrupt=True)

    def contents(trace):
        info = trace.info()
        events = [(event["name"], event["fields"], list(event["context"]),
                   event["context"]["procname"]) for event in trace.events()]
        return events, info["replayed"], info["discarded"], info["traces"][0]["env"]

    one, two = record("ctf1"), record("ctf2")
    assert contents(two) == contents(one)
    assert contents(two)[1:3] == (1, 2)
    assert "3 complete flows" in eosin2("flows", two.path).stdout
    assert '"log-level": "info"' in (two.path / "metadata").read_text()

    stream = two.path / "events_0"
    stream.write_bytes(stream.read_bytes().replace(b"AAPL", b"AAPM"))
    assert "checksum" in eosin2("info", two.path, status=3).stderr


def test_a_ctf_2_recording_can_be_followed(rig, eosin2):  # noqa: F811
    recording = rig.recorded_puppet("--trace-format", "ctf2")
    recording.tell("emit 1")
    follower = rig.start([EOSIN, "print", "--follow", recording.trace], None)
    assert "test:event" in follower.process.stdout.readline()
    recording.tell("mixed 1")
    assert "shop:order" in follower.process.stdout.readline()
