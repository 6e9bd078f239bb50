"""`eosin report` on small kernel traces whose answers are known exactly."""
import json
import subprocess

import pytest

from conftest import EOSIN
from flow_trace import CLOCK_OFFSET, Loss, event, write_trace
from kernel_workload import block, call, kernel, switch, wake, write_kernel_trace, write_workload

PERIOD = '--period=job : $evt.$name == "begin" : $evt.$name == "end" && $evt.id == $begin.$evt.id'


@pytest.fixture
def report(eosin, tmp_path):
    """Writes the events as a trace, and returns the report's JSON."""
    def run(name, items, *options, context=None):
        trace = tmp_path / str(len(list(tmp_path.iterdir())))
        if context:
            write_trace(trace, items, {"domain": "kernel"})
            metadata = trace / "metadata"
            metadata.write_text(metadata.read_text().replace("_vtid;", f"_{context};"))
        else:
            write_kernel_trace(trace, items)
        return json.loads(eosin("report", name, trace, "--json", *options).stdout)
    return run


def pick(rows, *keys):
    return [tuple(row.get(key) for key in keys) for row in rows]


def fork(time, parent, child, pid):
    return kernel(time, "sched_process_fork", parent_tid=parent, parent_pid=parent,
                  child_tid=child, child_pid=pid, child_comm=f"task{child}")


def test_each_cpus_time_is_shared_out_from_the_first_event_to_the_last(report):
    result = report("cpu", [
        kernel(1000, "other"), switch(1100, 7, 8), switch(1400, 8, 0), switch(1900, 0, 7),
        kernel(1950, "sched_migrate_task", comm="task8", tid=8, dest_cpu=1), kernel(2000, "other"),
        switch(1960, 0, 8, cpu=1, priority=-51), kernel(2000, "other", 1)])
    assert pick(result["rows"], "name", "time", "usage", "migrations", "priorities") == [
        ("task8", 340, 34, 1, [20, -51]), ("task7", 200, 20, 0, [20])]
    assert pick(result["cpus"], "cpu", "busy", "idle", "unknown") == [(0, 500, 500, 0),
                                                                      (1, 40, 960, 0)]
    assert result["total"][0]["usage"] == 27


def test_a_turn_that_touches_a_loss_is_unknown_time_on_that_cpu_alone(report):
    result = report("cpu", [switch(0, 0, 7), Loss(100, 200), switch(300, 7, 8), switch(400, 8, 0),
                            switch(0, 0, 9, cpu=1), switch(400, 9, 0, cpu=1)])
    assert pick(result["cpus"], "busy", "unknown") == [(100, 300), (400, 0)]
    assert [row["tid"] for row in result["rows"]] == [9, 8]
    assert result["losses"] == result["left_out"]["across_loss"] == 1
    assert "lost" in result["notes"][0]


def test_a_trace_of_one_process_gives_its_use_and_not_the_cpus(report):
    result = report("cpu", [switch(0, 50, 7), switch(100, 7, 51), switch(800, 52, 7),
                            switch(1000, 7, 0)])
    assert pick(result["rows"][:1], "tid", "usage") == [(7, 30)]
    assert not [row for row in result["rows"] if row["tid"] in (51, 52)]
    assert pick(result["cpus"], "usage", "unknown", "uncertain") == [(None, 700, True)]
    assert "only some tasks" in result["notes"][0]


def test_in_a_trace_of_one_process_a_stranger_is_neither_a_waker_nor_credited(report):
    items = [kernel(0, "other"), switch(100, 50, 7), switch(200, 7, 51), switch(300, 52, 7),
             switch(400, 7, 53), wake(500, 7), switch(600, 54, 7), kernel(1000, "other")]
    assert pick(report("cpu", items)["rows"], "tid", "usage") == [(7, 60), (50, None)]
    assert pick(report("sched", items, "--log")["log"], "duration", "waker") == [(100, "(unknown)")]


def test_time_after_a_cpus_stream_has_ended_is_unknown(report):
    result = report("cpu", [switch(0, 0, 7), kernel(300, "other"), switch(0, 0, 8, cpu=1),
                            kernel(1000, "other", 1)])
    assert pick(result["cpus"], "busy", "unknown") == [(300, 700), (1000, 0)]


def test_a_limit_keeps_the_first_rows_of_the_whole_order(report):
    items = [switch(n * 100 + n * n % 37, n, n + 1) for n in range(60)]
    assert report("cpu", items, "--limit=7")["rows"] == report("cpu", items)["rows"][:7]


def test_a_reused_tid_is_another_task(report):
    result = report("cpu", [switch(0, 0, 7), switch(30, 7, 1), fork(40, 1, 7, 7), switch(50, 1, 7),
                            switch(60, 7, 0)], "--tid=7")
    assert pick(result["rows"], "tid", "time") == [(7, 30), (7, 10)]


def test_a_wake_up_lasts_from_the_waking_and_names_its_waker(report):
    result = report("sched", [
        switch(0, 0, 5), wake(10, 7), wake(15, 7, event="sched_wakeup"), switch(40, 5, 7, 0, -51),
        wake(50, 7), wake(51, 7, event="sched_wakeup"),  # it is running
        kernel(60, "irq_handler_entry", irq=9, name="eth0"), wake(70, 5),
        kernel(75, "irq_handler_exit", irq=9, ret=1), switch(170, 7, 5),
        switch(300, 5, 7)], "--log", "--top", "--limit=1")
    assert pick(result["log"], "tid", "duration", "priority", "waker", "waker_tid") == [
        (7, 30, -51, "task5", 5), (5, 100, 20, "irq eth0", None)]
    assert pick(result["top"], "tid", "begin") == [(5, CLOCK_OFFSET + 70)]
    assert pick(result["total"], "count", "min", "p50", "max") == [(2, 30, 30, 100)]


def test_a_wake_up_is_not_paired_across_a_loss_on_any_cpu(report):
    result = report("sched", [wake(10, 7), switch(90, 0, 7), wake(100, 8), switch(105, 7, 8),
                              kernel(5, "other", 1), Loss(20, 30, stream=1)])
    assert pick(result["rows"], "tid", "max") == [(8, 5)]
    assert result["left_out"]["across_loss"] == 1


@pytest.mark.parametrize("soft", ["softirq", "irq_softirq"])
def test_interrupts_nest_and_a_soft_one_waits_from_its_first_raise(report, soft):
    items = [
        kernel(1, "irq_handler_exit", irq=3, ret=1),
        kernel(10, f"{soft}_raise", vec=3), kernel(20, f"{soft}_raise", vec=3),
        kernel(50, f"{soft}_entry", vec=3), kernel(60, "irq_handler_entry", irq=3, name="eth0"),
        kernel(62, "x86_irq_vectors_local_timer_entry", vector=236),
        kernel(63, "x86_irq_vectors_local_timer_exit", vector=236),
        kernel(65, "irq_handler_exit", irq=3, ret=1), kernel(150, f"{soft}_exit", vec=3)]
    result = report("irq", items)
    assert pick(result["rows"], "name", "kind", "irq", "max") == [
        ("NET_RX", "soft", 3, 100), ("eth0", "hard", 3, 5), ("local_timer", "hard", None, 1)]
    assert pick(result["raises"], "name", "count", "max") == [("NET_RX", 1, 40)]
    assert result["left_out"]["unpaired"] == 1
    assert pick(report("irq", items, "--irq=3")["rows"], "name") == [("eth0",)]
    assert pick(report("irq", items, "--softirq=NET_RX")["rows"], "name") == [("NET_RX",)]


@pytest.mark.parametrize("entry, leave", [("syscall_entry_read", "syscall_exit_read"),
                                          ("compat_syscall_entry_read", "compat_syscall_exit_read"),
                                          ("sys_read", "exit_syscall"),
                                          ("compat_sys_read", "exit_syscall")])
def test_a_call_follows_its_task_to_another_cpu_under_every_name(report, entry, leave):
    result = report("syscalls", [
        switch(0, 0, 7), kernel(10, entry, fd=3), switch(20, 7, 8), kernel(30, entry, fd=3),
        kernel(35, leave, ret=-11), switch(100, 0, 7, cpu=1), kernel(110, leave, 1, ret=4)])
    assert pick(result["rows"], "name", "count", "failed", "errors") == [
        ("read", 2, 1, {"EAGAIN": 1})]
    assert pick(result["task_calls"], "tid", "call", "max") == [(7, "read", 100), (8, "read", 5)]


def test_calls_before_a_cpus_first_switch_count_for_an_unknown_task(report):
    result = report("syscalls", [*call(1, 3, "getpid", 7), kernel(5, "syscall_entry_poll"),
                                 switch(6, 7, 0), switch(20, 0, 7),
                                 kernel(25, "syscall_exit_poll", ret=0)])
    assert pick(result["task_calls"], "tid", "call", "max") == [(7, "poll", 20),
                                                                (None, "getpid", 2)]


def test_a_tid_context_does_without_switches(report):
    result = report("syscalls", [event(1, "syscall_entry_read", 7),
                                 event(2, "syscall_entry_read", 8),
                                 event(5, "syscall_exit_read", 7, ret=0),
                                 event(9, "syscall_exit_read", 8, ret=0)], context="tid")
    assert pick(result["tasks"], "tid", "max") == [(8, 7), (7, 4)]


def test_after_a_loss_neither_the_call_nor_the_task_is_assumed(report):
    result = report("syscalls", [switch(0, 0, 7), kernel(10, "syscall_entry_read", fd=0),
                                 Loss(20, 30), kernel(40, "syscall_exit_read", ret=0),
                                 *call(50, 53, "read", 0, fd=0)])
    assert pick(result["tasks"], "tid", "count", "max") == [(None, 1, 3)]
    assert result["notes"]


def test_filters_choose_by_name_call_and_duration(report):
    items = [switch(0, 0, 7), *call(1000, 3000, "read", 0), *call(4000, 4500, "read", 0),
             *call(5000, 8000, "poll", 0), switch(9000, 7, 88), *call(10000, 12500, "read", 0)]

    def durations(*options):
        return [line["duration"] for line in report("syscalls", items, "--log", *options)["log"]]

    assert durations("--procname=task8*") == [2500]
    assert durations("--tid=7,9", "--call=read") == [2000, 500]
    assert durations("--min=2", "--max=2.5us") == [2000, 2500]
    assert durations("--cpu=1") == []
    assert durations("--begin=+4us", "--end=+9us") == [500, 3000]


def test_files_are_followed_through_dup_threads_fork_exec_and_close(report):
    result = report("io", [
        switch(0, 0, 7), *call(1, 2, "openat", 3, filename="/kept", flags=0),
        *call(3, 4, "open", 4, filename="/private", flags=0o2000000),
        *call(5, 6, "dup", 5, fildes=3), *call(7, 8, "close", 0, fd=3),
        fork(9, 7, 8, 7), fork(10, 7, 9, 9), *call(11, 12, "read", 1, fd=3),
        switch(20, 7, 8), *call(21, 22, "write", 20, fd=5), *call(23, 24, "read", 300, fd=4),
        *call(25, 26, "splice", 4000, fd_in=4, fd_out=5), *call(27, 28, "read", -11, fd=4),
        switch(30, 8, 9), kernel(31, "sched_process_exec", filename="/bin/child", tid=9),
        *call(32, 33, "read", 50000, fd=5), *call(34, 35, "read", 2, fd=4)])
    assert pick(result["files"], "name", "pid", "fd", "read", "written") == [
        ("/kept", None, None, 50000, 4020), ("/private", None, None, 4300, 0),
        ("(unknown)", 9, 4, 2, 0), ("(unknown)", 7, 3, 1, 0)]
    assert pick(result["processes"], "name", "pid", "read") == [("child", 9, 50002),
                                                                ("task7", 7, 4301)]
    assert pick(result["operations"], "name", "count", "failed") == [
        ("open", 3, 0), ("read", 5, 1), ("write", 1, 0), ("transfer", 1, 0), ("close", 1, 0)]


@pytest.mark.parametrize("owner", [{"pid": 7}, {"file_table_address": 4096}])
def test_the_state_dump_names_files_and_joins_a_thread_to_its_process(report, owner):
    result = report("io", [
        switch(0, 0, 8), *call(1, 2, "read", 5, fd=3),
        kernel(3, "lttng_statedump_process_state", tid=7, pid=7, name="main",
               file_table_address=4096),
        kernel(4, "lttng_statedump_file_descriptor", fd=3, filename="socket:[1]", **owner),
        kernel(5, "lttng_statedump_process_state", tid=8, pid=7, name="helper"),
        *call(6, 7, "read", 10, fd=3)])
    assert pick(result["files"][:1], "name", "read") == [("socket:[1]", 10)]
    assert pick(result["processes"], "name", "read", "received") == [("main", 15, 10)]


def test_a_files_name_is_not_trusted_after_a_loss(report):
    result = report("io", [switch(0, 0, 7), *call(1, 2, "open", 3, filename="/old", flags=0),
                           Loss(10, 20), switch(30, 0, 7), *call(31, 32, "read", 9, fd=3)])
    assert pick(result["files"], "name", "read") == [("(unknown)", 9)]


def test_block_requests_pair_by_sector_and_belong_to_the_task_that_inserted_them(report):
    result = report("io", [
        kernel(0, "lttng_statedump_block_device", dev=8 << 20, diskname="sda"),
        block(1, "insert", 16, tid=7, comm="writer"), block(10, "issue", 16, tid=2, comm="kworker"),
        block(20, "issue", 64, rwbs=4, tid=8, comm="reader"),
        block(25, "complete", 64, rwbs=4, error=-5), block(110, "complete", 16, error=0),
        kernel(120, "net_dev_xmit", name="eth0", len=60, rc=0)], "--log")
    assert pick(result["log"], "name", "kind", "task", "duration") == [
        ("sda", "block-read", "reader", 5), ("sda", "block-write", "writer", 100)]
    assert pick(result["devices"], "read", "written", "failed", "count") == [(4096, 4096, 1, 2)]
    assert pick(result["interfaces"], "name", "sent", "packets_sent") == [("eth0", 60, 1)]


@pytest.mark.parametrize("prefix", ["", "kmem_"])
def test_pages_count_by_their_order(report, prefix):
    result = report("mem", [switch(0, 0, 7), kernel(1, f"{prefix}mm_page_free", page=1, order=1),
                            kernel(2, f"{prefix}mm_page_alloc", page=1, order=9),
                            kernel(3, f"{prefix}mm_page_alloc", page=0, order=9)])
    assert pick(result["rows"], "name", "allocations", "pages_allocated", "frees",
                "pages_freed") == [("task7", 1, 512, 1, 2)]


def test_overlapping_periods_each_get_their_part_of_a_turn(report):
    result = report("cpu", [
        switch(0, 0, 7), kernel(100, "begin", id=1), kernel(150, "begin", id=2), switch(160, 7, 8),
        kernel(200, "end", id=1), kernel(300, "end", id=2), kernel(400, "begin", id=3)],
        PERIOD, "--period-captures=job : id = $evt.id", "--log")
    parts = result["periods"]
    assert [(part["captures"], pick(part["rows"], "tid", "time")) for part in parts] == [
        ({"id": 1}, [(7, 60), (8, 40)]), ({"id": 2}, [(8, 140), (7, 10)])]
    assert pick(result["rows"], "tid", "time") == [(8, 240), (7, 160)]
    assert "never ended, and have no report: 1" in result["notes"][0]


def test_intervals_share_out_a_turn_and_take_a_call_where_it_ends(report):
    items = [switch(0, 0, 7), *call(50, 150, "read", 0), switch(250, 7, 0), kernel(280, "other")]
    parts = report("cpu", items, "--refresh=100ns")["periods"]
    assert [part["rows"][0]["time"] for part in parts] == [100, 100, 50]
    parts = report("syscalls", items, "--refresh=100ns")["periods"]
    assert [pick(part["rows"], "max") for part in parts] == [[], [(100,)], []]


def test_bins_have_equal_widths_and_rows_beyond_the_bound_are_pooled(report):
    items = [switch(0, 0, 7)] + [item for n, length in enumerate([10, 12, 21, 30])
                                 for item in call(100 * n, 100 * n + length, "read", 0)]
    [row] = report("syscalls", items, "--freq-resolution=2")["rows"]
    assert pick(row["freq"], "from", "to", "count") == [(10, 20, 2), (20, 30, 2)]

    result = report("cpu", [switch(10 * n, n, n + 1) for n in range(6)], "--max-rows=2")
    assert pick(result["rows"], "name", "tid", "time") == [
        ("(others)", None, 30), ("task1", 1, 10), ("task2", 2, 10)]
    assert "--max-rows" in result["notes"][0]


@pytest.mark.parametrize("name, needed", [
    ("cpu", "sched_switch"), ("sched", "sched_waking"), ("irq", "irq_handler_entry"),
    ("syscalls", "syscall_entry_*"), ("io", "block_rq_issue"), ("mem", "kmem_mm_page_alloc")])
def test_a_trace_without_the_events_is_told_which(eosin, tmp_path, name, needed):
    done = eosin("report", name, write_trace(tmp_path / "user", [event(1, "app:tick")]), "--json",
                 status=1)
    assert needed in done.stderr and not done.stdout


@pytest.mark.parametrize("words, said", [
    (["shed"], '"sched"'), (["irq", "--tid=1"], "--tid means nothing"),
    (["cpu", "--cpu=one"], "--cpu"), (["io", "--table=file"], '"files"'),
    (["sched", "--min=2", "--max=1"], "--min is more"), (["mem", "--freq"], "--freq")])
def test_wrong_usage_is_named(eosin, tmp_path, words, said):
    assert said in eosin("report", *words, tmp_path, status=2).stderr


def test_escapes_in_names_stay_text(eosin, tmp_path):
    evil = "\x1b[2Jx\n"
    trace = write_kernel_trace(tmp_path / "trace", [
        wake(0, 7), switch(1, 0, 7, name=evil), *call(2, 3, "open", 3, filename=evil, flags=0),
        *call(4, 5, "read", 1, fd=3), kernel(6, "irq_handler_entry", irq=1, name=evil),
        kernel(7, "irq_handler_exit", irq=1, ret=1)])
    for name in "cpu", "sched", "irq", "syscalls", "io":
        text = eosin("report", name, trace, "--stats", "--top", "--log", "--freq").stdout
        assert "\\x1b[2Jx\\x0a" in text and "\x1b" not in text


def test_every_report_has_a_text_form(eosin, tmp_path):
    trace = write_workload(tmp_path / "trace", 40)
    for name, shown in ("cpu", "usage"), ("sched", "p99.9"), ("irq", "disk3"), \
            ("syscalls", "close"), ("io", "/data/6"), ("mem", "pages_freed"):
        assert shown in eosin("report", name, trace).stdout


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_the_trace(tmp_path):
    def peak_kilobytes(name, trace):
        done = subprocess.run(["time", "--format=%M", EOSIN, "report", name, trace, "--log",
                               "--stats", "--top", "--max-rows=4"], stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, text=True, check=True, timeout=60)
        return int(done.stderr.split()[-1])

    def tasks_that_come_and_go(count):
        return write_kernel_trace(tmp_path / str(count), [item for n in range(count) for item in (
            fork(9 * n, 1, n + 2, n + 2), switch(9 * n + 1, 1, n + 2),
            *call(9 * n + 2, 9 * n + 3, "open", 3, filename="/" + "x" * 200, flags=0),
            switch(9 * n + 4, n + 2, 1), kernel(9 * n + 5, "sched_process_free", tid=n + 2))])

    short, long = tasks_that_come_and_go(6000), tasks_that_come_and_go(24000)
    for name in "cpu", "syscalls", "io":
        assert peak_kilobytes(name, long) < peak_kilobytes(name, short) + 3000


def test_a_trace_of_lttng_2_13_is_read_and_split_by_its_user_events(eosin, cases):
    trace = cases / "traces/kernel-and-user"
    result = json.loads(eosin("report", "io", trace, "--json").stdout)
    counts = json.loads(eosin("info", trace, "--json").stdout)["by_name"]
    assert pick(result["devices"], "name", "written") == [("vda", 20 * 4096)]
    assert sum(row["packets_sent"] for row in result["interfaces"]) == counts["net_dev_xmit"]

    name = next(name for name, count in counts.items() if ":" in name and count > 1)
    result = json.loads(eosin("report", "syscalls", trace, "--json",
                              f'--period=gap : $evt.$name == "{name}"').stdout)
    assert len(result["periods"]) == counts[name] - 1
