"""The tracer never harms the program, and loses nothing in silence."""
import os
import re
import signal
import subprocess
from collections import Counter

import pytest

from conftest import EOSIN
from rig import PROGRAMS, PUPPET, Trace, finished, isolated, pause, run, state_of, wait_until


def events_by_pid(trace):
    return {process["pid"]: process["events"] for process in trace.info()["processes"]}


def victims(output):
    return {int(pid): int(count)
            for pid, count in re.findall(r"victim (\d+) returned (\d+)", output)}


def test_p1_killed_writers_keep_their_events_and_cost_others_none(rig):
    trace = rig.record("kill 100 1000", options=["--blocking"])
    returned, recorded = victims(trace.stdout), events_by_pid(trace)
    assert len(returned) == 100
    for pid, count in returned.items():
        assert recorded[pid] in (count, count + 1)  # one more may be published, and not returned
    assert trace.sequences() == {0: list(range(100_000))}
    assert trace.summary["lost"] == 0


def test_p2_a_stopped_writer_holds_nobody_up(rig):
    recording = rig.recorded_puppet("--blocking", "--duration", "3s")
    (pid, count), = victims(recording.tell("stop")).items()
    recording.tell("emit 1000")
    wait_until(lambda: "the recording is over" in recording.log.read_text())
    assert state_of(pid) == "T"

    assert events_by_pid(Trace(recording.trace))[pid] in (count, count + 1)
    assert Trace(recording.trace).sequences() == {0: list(range(1000))}
    recording.send("end-stopped")
    assert recording.finish().summary["lost"] == 0


def test_p3_a_program_never_waits_for_a_stopped_collector(rig):
    recording = rig.recorded_puppet("--buffer-size", "1M")
    pause(recording.process)
    recording.tell("emit 200000", "brood 3 10")
    recording.process.send_signal(signal.SIGCONT)
    trace = recording.finish()
    trace.assert_accounts_for(200_030)
    assert trace.summary["lost_by_name"] == {"test:event": trace.summary["lost"]}
    assert trace.summary["lost"] > 100_000
    assert len(trace.babeltrace()) == trace.summary["events"]
    assert trace.discarded == trace.summary["lost"]


def test_p3_a_program_that_starts_after_its_collector_died_records_nothing(rig):
    recording = rig.recorded_puppet("--blocking")
    folder = rig.buffers()[0].parent
    recording.process.kill()
    recording.process.wait()
    done = run(PUPPET, "emit 2000000", "enabled",
               env={**os.environ, "EOSIN_RUNTIME_DIR": str(folder)})
    assert done.stdout == "enabled 0\n"


@pytest.mark.unsanitized
def test_p3_start_up_has_no_call_that_can_wait(rig, tmp_path):
    run("strace", "-f", "-o", tmp_path / "calls", PUPPET, "emit 10")
    calls = set(re.findall(r"^\d+ +(\w+)\(", (tmp_path / "calls").read_text(), re.M))
    assert "flock" in calls
    assert not calls & {"clone", "clone3", "socket", "futex", "nanosleep",
                        "clock_nanosleep", "poll"}


def test_p4_children_are_traced_as_themselves(rig):
    events = rig.record("family").events("-e", "test:who")
    assert [event["fields"]["role"] for event in events] == [
        "parent", "forked", "execed", "cloned", "parent", "daemon"]
    for event in events:
        assert event["context"]["vtid"] == event["context"]["vpid"] == event["fields"]["pid"]
    assert len({event["fields"]["pid"] for event in events}) == 4


@pytest.mark.parametrize("options", [[], ["--context", "perf:thread:task-clock"]])
def test_p5_closing_every_descriptor_changes_nothing(rig, options):
    trace = rig.record("close-all 50000", options=["--blocking", "--buffer-size=256k", *options])
    assert trace.sequences() == {1: list(range(51_000))}


def test_p6_plugins_come_and_go_with_either_kind_of_library(rig):
    trace = rig.record("plugins 20")
    seen = Counter((event["name"], event["fields"]["name"])
                   for event in trace.events("-e", "plugin:*"))
    assert seen == {(f"plugin:{event}", name): 20 for event in ("run", "thread", "unload")
                    for name in ("one", "two", "static")}
    assert len(trace.babeltrace()) == 200


def test_p7_a_signal_handler_may_trace_in_the_middle_of_an_event(rig):
    trace = rig.record("signals 1000", options=["--blocking"])
    emitted, handled = map(int, re.findall(r"\d+", trace.stdout))
    assert trace.info()["by_name"] == {
        "test:event": emitted, "test:signal": handled, "test:last_signal": handled}
    assert [fields["seq"] for fields in trace.fields("test:signal")] == list(range(handled))


@pytest.mark.unsanitized
def test_p7_constructors_destructors_and_malloc_may_trace(rig):
    trace = rig.record(command=[PROGRAMS / "awkward"])
    assert [fields["place"] for fields in trace.fields("awkward:from")] == [
        "constructor", "thread's end", "atexit", "destructor"]
    assert {12345, 54321} <= {fields["size"] for fields in trace.fields("awkward:malloc")}


def test_p8_two_thousand_threads_leave_room_for_a_hot_one_and_a_large_event(rig):
    recording = rig.recorded_puppet()
    recording.tell("gather 2000 20", "paced 100 1000", "large 1500000 1")
    assert rig.buffers()[0].stat().st_blocks * 512 < 17 << 20
    recording.tell("dismiss")
    trace = recording.finish()
    assert trace.summary["lost"] == 0
    assert trace.sequences() == {0: list(range(100_000)),
                                 **{worker: list(range(20)) for worker in range(1, 2001)}}


@pytest.mark.parametrize("size, each", [("128k", 200), ("16M", 4000)])
def test_p8_busy_threads_that_then_fall_idle_cannot_starve_the_others(rig, size, each):
    trace = rig.record(f"gather 500 {each}", "emit 1000", "dismiss",
                       options=["--blocking", "--buffer-size", size])
    trace.assert_accounts_for(500 * each + 1000)
    assert trace.summary["lost"] == 0
    assert len(list(trace.path.iterdir())) <= 33


def test_p8_threads_that_overrun_the_pool_are_counted_exactly(rig):
    trace = rig.record("gather 200 20000", "dismiss", options=["--buffer-size=256k"])
    trace.assert_accounts_for(4_000_000)
    assert len(trace.babeltrace()) + trace.discarded == 4_000_000


@pytest.mark.unsanitized
def test_p8_short_lived_threads_give_their_memory_back(rig):
    trace = rig.record("churn 100000 2", options=["--blocking", "--buffer-size=1M"])
    assert trace.sequences() == {worker: [0, 1] for worker in range(1, 100_001)}


def test_p8_three_hundred_processes(rig):
    trace = rig.record("brood 300 100")
    assert trace.sequences() == {worker: list(range(100)) for worker in range(1, 301)}
    assert trace.summary["processes"] == 301
    assert rig.buffers() == []


def on_small_disk(folder, size, script):
    """The words that run a shell script with a small file system at `folder`."""
    folder.mkdir()
    return [*isolated("--mount"), "sh", "-c",
            f"mount -t tmpfs -o size={size},mode=700 small {folder} && {script}"]


def test_p9_a_pool_that_cannot_grow_drops_counts_and_says_why(rig, tmp_path):
    small = tmp_path / "small"
    done = run(*on_small_disk(small, "400k", f"EOSIN_RUNTIME_DIR={small} {EOSIN} record --json "
                              f"-o {tmp_path}/t -- {PUPPET} 'emit 500000' 'large 1000000 1'"))
    finished(tmp_path / "t", done.stdout, "").assert_accounts_for(500_001)
    assert "cannot grow" in done.stderr and "No space left on device" in done.stderr


def test_p9_a_blocking_program_makes_do_with_the_pool_that_it_can_get(rig, tmp_path):
    small = tmp_path / "small"
    done = run(*on_small_disk(small, "600k", f"EOSIN_RUNTIME_DIR={small} {EOSIN} record --json "
                              f"--blocking -o {tmp_path}/t -- {PUPPET} "
                              "'emit 500000' 'large 1000000 1'"))
    assert finished(tmp_path / "t", done.stdout, "").summary["lost_by_name"] == {"test:large": 1}


def test_p9_a_program_that_finds_the_folder_full_runs_on_and_is_named(rig, tmp_path):
    small = tmp_path / "small"
    done = run(*on_small_disk(
        small, "400k", f"EOSIN_RUNTIME_DIR={small} {EOSIN} record -o {tmp_path}/t -- sh -c "
        f"\"cat /dev/zero >{small}/filler; {PUPPET} 'emit 9' 'state 1 1' 'brood 2 2' enabled\""))
    assert done.stdout == "enabled 0\n"
    assert re.search(r"\(puppet\) is not traced: .*No space left on device", done.stderr)
    assert "the trace is empty" in done.stderr


@pytest.mark.parametrize("kind, cause", [
    ("missing", "No such file"), ("link", "Not a directory"), ("open", "not permitted")])
def test_p9_with_no_runtime_folder_a_program_runs_and_record_says_why(rig, tmp_path, kind, cause):
    (tmp_path / "link").symlink_to(rig.runtime)
    (tmp_path / "open").mkdir()
    (tmp_path / "open").chmod(0o777)
    folder = tmp_path / ("no/such" if kind == "missing" else kind)
    env = {**os.environ, "EOSIN_RUNTIME_DIR": f"{folder}/", "TMPDIR": str(tmp_path)}

    puppet = rig.puppet("emit 9", "state 1 1", "brood 2 2", env=env)
    assert rig.buffers() == list(tmp_path.rglob("*.eosin")) == []
    assert cause in run(EOSIN, "record", "-p", puppet.pid, status=1, env=env, cwd=tmp_path).stderr
    trace = rig.record("emit 9", env=env)
    assert cause in trace.stderr and trace.summary["events"] == 9


def test_p9_a_limit_on_file_sizes_does_not_kill_the_program(rig):
    trace = rig.record(command=["sh", "-c", f"ulimit -f 1000; {PUPPET} 'emit 9'"])
    assert "ulimit -f" in trace.stderr and trace.summary["untraced_processes"] == 1


@pytest.mark.unsanitized
def test_p10_containers_with_equal_pids_are_told_apart(rig):
    enter = " ".join(isolated("--pid", "--fork", "--uts"))
    one = f"{enter} sh -c \"hostname $name; exec {PUPPET} 'paced 200 50'\""
    trace = rig.record(command=["sh", "-c", f"for name in red blue; do {one} & done; wait"])
    seen = {}
    for event in trace.events():
        context = event["context"]
        assert context["vtid"] == context["vpid"] == 1
        seen.setdefault((context["hostname"], context["pid_ns"]), []).append(event["fields"]["seq"])
    assert sorted(host for host, _ in seen) == ["blue", "red"]
    assert list(seen.values()) == [list(range(10_000))] * 2
    assert len(trace.babeltrace()) == 20_000


def beside_a_vandal(rig, order, stop_collector=False):
    recording = rig.recorded_puppet()
    recording.tell("emit 1000")
    folder = rig.buffers()[0].parent
    if stop_collector:
        pause(recording.process)
    vandal = rig.start([PUPPET, "nap 100", order],
                       env={**os.environ, "EOSIN_RUNTIME_DIR": str(folder)})
    recording.tell("paced 200 50")
    vandal.process.wait()
    recording.process.send_signal(signal.SIGCONT)
    trace = recording.finish()
    assert trace.sequences()[0] == list(range(11_000))
    assert len(trace.babeltrace()) == trace.summary["events"]
    return trace, vandal.pid


@pytest.mark.parametrize("order, stop_collector", [
    ("overwrite-all 255 300", False), ("overwrite-all 0 0", False), ("overwrite-all 65 0", True),
    ("overwrite-all 0 0", True), ("truncate 0 300", False), ("truncate 0 0", True),
    ("truncate 100000 0", False), ("overwrite-records 1", True)])
def test_p11_a_damaged_buffer_is_reported_and_costs_others_nothing(rig, order, stop_collector):
    trace, pid = beside_a_vandal(rig, order, stop_collector)
    assert re.search(rf"process {pid}\b.* damaged", trace.stderr)
    assert not trace.summary["lost_is_exact"] and trace.info()["lost_packets"] == 1


@pytest.mark.parametrize("seed", range(12))
def test_p11_random_damage_never_spoils_the_trace(rig, seed):
    trace, _ = beside_a_vandal(rig, f"pepper {seed} {seed % 2}")
    assert trace.summary["events"] >= 11_000


@pytest.mark.parametrize("options", [[], ["--blocking"]])
def test_p12_an_event_that_is_too_large_is_dropped_and_counted(rig, options):
    trace = rig.record("emit 1", "large 2000000 2", "large 2100000 1", "negative", "emit 1",
                       options=options)
    assert [fields["text"] for fields in trace.fields("test:large")] == ["x" * 2_000_000] * 2
    assert trace.summary["lost_by_name"] == {"test:large": 1, "test:negative": 1}
    trace.assert_accounts_for(6)
    assert " 4 Event messages" in "".join(trace.babeltrace("-c", "sink.utils.counter"))


def test_p13_a_late_recording_has_the_newest_facts_and_does_not_count_them(rig):
    puppet = rig.puppet("state 1 10", "state 2 20", "state 3 30", "state 1 11", "withdraw 2")
    for _ in range(2):
        recording = rig.join(puppet.pid)
        puppet.tell("emit 1")
        trace = recording.finish(interrupt=True)
        assert trace.fields("test:fact") == [{"id": 3, "name": "name-30"},
                                             {"id": 1, "name": "name-11"}]
        assert trace.info()["by_name"] == {"test:event": 1}
        assert sum("replayed = 1" in line for line in trace.babeltrace()) == 2


def test_p13_a_child_inherits_facts(rig):
    puppet = rig.puppet("state 1 10", "child", "state 2 20")
    recording = rig.join(int(puppet.tell("pid").split()[1]))
    facts = recording.finish(interrupt=True).fields("test:fact")
    assert [fields["id"] for fields in facts] == [1, 2]
    assert len(rig.join(puppet.pid).finish(interrupt=True).fields("test:fact")) == 1


def test_p13_facts_past_the_limit_are_counted(rig):
    trace = rig.join(rig.puppet("states 20000").pid).finish(interrupt=True)
    assert trace.summary["replayed"] == 16384
    assert f"could not keep {20000 - 16384} facts" in trace.stderr


@pytest.mark.parametrize("options, said", [
    (["-e", "shop:odrer"], 'did you mean "shop:order"'),
    (["-e", "order"], 'did you mean "shop:order"'),
    (["--exclude", "disk:falut"], 'did you mean "disk:fault"'),
    (["--filter", "prise > 1"], 'did you mean "price"'),
    (["--filter", "symbol > 1"], "is used as a number"),
    (["--flow", "shop:order -> shop:fil(id)"], 'did you mean "shop:fill"'),
    (["--flow", "shop:order -> shop:fill(di)"], 'did you mean "id"')])
def test_p14_a_misspelt_name_is_said_at_the_end(rig, options, said):
    assert said in rig.record("mixed 3", options=options).stderr


@pytest.mark.parametrize("options, said", [
    (["--context", "vpdi"], 'did you mean "vpid"'),
    (["--context", "perf:thread:task-clok"], 'did you mean "perf:thread:task-clock"'),
    (["--context", "preemptible"], "cannot have the context"),
    (["--filter", "$ctx.procnam == 1"], 'did you mean "procname"'),
    (["--filter", "id >"], "^"),
    (["--flow", "a:b ->"], "^"),
    (["--loglevel", "WARN1NG"], 'did you mean "WARNING"')])
def test_p14_what_cannot_work_is_refused_before_the_command_runs(rig, tmp_path, options, said):
    done = run(EOSIN, "record", *options, "--", "touch", "ran", status=2, cwd=tmp_path)
    assert said in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_p14_a_running_process_gets_the_warning_at_once(rig):
    recording = rig.join(rig.puppet().pid, "-e", "test:evnet")
    wait_until(lambda: 'did you mean "test:event"' in recording.log.read_text())
    assert recording.process.poll() is None


@pytest.mark.unsanitized
def test_a_prepared_thread_meets_no_system_call_and_no_page_fault(rig, tmp_path):
    trace = rig.record(command=["strace", "-o", tmp_path / "calls", PUPPET, "prepare",
                                "emit 50000", "faults 50000"])
    assert trace.stdout == "faults 0" and trace.summary["events"] == 100_001
    assert (tmp_path / "calls").read_text().split("getppid")[1].count("\n") == 1


def test_what_dead_processes_leave_is_cleaned_up(rig):
    assert rig.puppet().finish() is None
    assert rig.buffers() == []
    for _ in range(30):
        rig.puppet().close()
    assert len(rig.buffers()) == 1

    puppet = rig.puppet()
    rig.join(puppet.pid).close()
    puppet.finish()
    rig.recorded_puppet().close()
    for kept_for_recover in rig.runtime.rglob("*"):
        os.utime(kept_for_recover, (0, 0))
    wait_until(lambda: subprocess.run([EOSIN, "record", "-o", rig.recorder([])[0], "true"],
                                      capture_output=True) and not list(rig.runtime.iterdir()))
