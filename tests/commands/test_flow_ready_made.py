"""The flows written @NAME, and the parts of the flow language that they rest on."""
import json

import pytest

from flow_trace import chains, event
from handmade import printed
from kernel_trace import DEAD, PREEMPTED, kernel, switch, waking, write_kernel_trace


def report_of(eosin, trace, definition, *options):
    done = eosin("flows", trace, "--flow", definition, "--json", *options)
    return json.loads(done.stdout)["flows"][0]


@pytest.fixture
def times(eosin, tmp_path):
    return lambda definition, items: chains(report_of(
        eosin, write_kernel_trace(tmp_path / "kernel", items), definition, "--top=100"))


def replay(events):
    """The durations of four flows, by a walk that keeps each task's state."""
    found = {"wakeup": [], "offcpu": [], "syscall": [], "block": []}
    began = {name: {} for name in found}
    on_cpu = {}

    def end(name, key):
        if key in began[name]:
            found[name].append(item["time"] - began[name].pop(key))

    for item in events:
        name, fields, context = item["name"], item["fields"], item["context"]
        task = context.get("tid", on_cpu.get(context["cpu_id"]))
        if name in ("sched_waking", "sched_wakeup_new"):
            began["wakeup"][fields["tid"]] = item["time"]
        elif name == "sched_switch":
            on_cpu[context["cpu_id"]] = fields["next_tid"]
            end("wakeup", fields["next_tid"])
            end("offcpu", fields["next_tid"])
            if fields["prev_state"] in (0, 256, 2048):
                began["wakeup"].pop(fields["prev_tid"], None)
            if fields["prev_tid"]:
                began["offcpu"][fields["prev_tid"]] = item["time"]
        elif name.startswith("syscall_entry") and task is not None:
            began["syscall"][task] = item["time"]
        elif name.startswith("syscall_exit"):
            end("syscall", task)
        elif name == "block_rq_issue":
            began["block"][fields["sector"]] = item["time"]
        elif name == "block_rq_complete":
            end("block", fields["sector"])
    return found


@pytest.mark.parametrize("trace, names", [
    ("kernel-2.8-many-threads", ["wakeup", "offcpu", "syscall"]),  # no tid context, no disk
    ("kernel-and-user/kernel", ["wakeup", "offcpu", "syscall", "block"])])
def test_real_traces_agree_with_a_replay(eosin, cases, trace, names):
    trace = cases / "traces" / trace
    expected = replay(printed(eosin("print", trace, "--json")))
    for name in names:
        report, durations = report_of(eosin, trace, "@" + name), expected[name]
        total = report["total"]
        assert (report["name"], total["count"], total["min"], total["max"]) == (
            name, len(durations), min(durations), max(durations))
        assert total["mean"] == pytest.approx(sum(durations) / len(durations), rel=1e-6)


def test_a_waking_that_found_its_task_running_is_no_latency(times):
    assert times("@wakeup", [
        switch(1, 0, 7), waking(10, 7), switch(20, 7, 8, PREEMPTED), switch(500, 8, 7),
        switch(600, 7, 0), waking(700, 7), waking(705, 7, event_name="sched_wakeup"),
        switch(720, 0, 7)]) == [[700, 720]]


def test_an_old_kernel_s_wakeup_stands_in_for_the_waking(times):
    items = [waking(5, 7, event_name="sched_wakeup"), switch(20, 0, 7)]
    assert times("@wakeup", items) == [[5, 20]]


def test_a_reused_tid_is_another_task(times):
    assert times("@offcpu", [switch(1, 7, 8, DEAD), kernel(5, "sched_process_fork", child_tid=7),
                             switch(9, 8, 7), switch(12, 7, 8)]) == [[9, 12]]


def test_old_system_calls_follow_their_task_across_cpus(times):
    assert times("@syscall", [
        switch(1, 0, 7), kernel(10, "sys_read"), switch(20, 7, 8), kernel(30, "compat_sys_open"),
        switch(40, 0, 7, cpu=1), kernel(50, "exit_syscall", 1, ret=0),
        kernel(60, "exit_syscall", ret=0)]) == [[10, 50], [30, 60]]


def test_only_a_waking_within_the_raised_softirq_leads_to_the_user(times):
    assert times("@irq-to-user", [
        kernel(10, "irq_handler_entry", irq=5), kernel(11, "irq_softirq_raise", vec=3),
        kernel(12, "irq_handler_exit", irq=5), kernel(13, "irq_softirq_raise", vec=1),
        kernel(14, "irq_softirq_entry", vec=1), waking(15, 6),
        kernel(16, "irq_softirq_exit", vec=1), kernel(20, "irq_softirq_entry", vec=3),
        waking(25, 7), kernel(26, "irq_softirq_exit", vec=3), waking(27, 8),
        switch(30, 0, 6), switch(40, 6, 7), switch(50, 7, 8)]) == [[10, 11, 20, 25, 40]]


def test_the_first_byte_may_come_from_another_thread_but_not_another_file(times):
    assert times("@first-byte", [
        kernel(1, "sched_process_fork", child_tid=8, child_pid=7), switch(2, 0, 7),
        kernel(10, "syscall_exit_accept4", ret=4), kernel(11, "syscall_exit_accept", ret=5),
        kernel(12, "syscall_entry_close", fd=5), kernel(13, "syscall_entry_write", fd=5),
        switch(20, 7, 9), kernel(21, "syscall_entry_write", fd=4), switch(30, 9, 8),
        kernel(31, "syscall_entry_sendto", fd=4), kernel(32, "syscall_entry_write", fd=4),
    ]) == [[10, 31]]


def test_each_packet_is_timed_from_its_arrival_to_its_own_read(follow):
    report = follow([event(100, "net:received", arrival=40), event(100, "net:received", arrival=70),
                     event(300, "net:received", arrival=90)], "@socket")
    assert chains(report) == [[40, 100], [70, 100], [90, 300]]
    assert [stage["label"] for stage in report["stages"]] == ["arrival", "read"]


def test_one_can_be_renamed_limited_and_checked(eosin, tmp_path):
    trace = write_kernel_trace(tmp_path / "kernel", [
        waking(5, 7), switch(20, 0, 7), waking(30, 8), switch(900, 7, 8)])
    report = report_of(eosin, trace, "prompt = @wakeup within 100ns")
    assert (report["name"], report["total"]["count"]) == ("prompt", 1)
    eosin("check", trace, "--flow", "@wakeup", "--rule", "late: wakeup > 800ns", status=1)
    eosin("check", trace, "--flow", "@wakeup", "--rule", "late: wakeup > 900ns")
    [part] = report_of(eosin, trace, "@wakeup", "--why")["top"][0]["why"]
    assert (part["state"], part["detail"]) == ("runnable", "task7 (tid 7) had the CPU")


def test_unless_drops_only_the_chain_with_its_key(follow):
    items = [event(1, "call", id=1), event(2, "call", id=2), event(3, "cancel", which=1),
             event(4, "reply", id=1), event(5, "failed", id=2)]
    assert chains(follow(items, "call -> reply | failed(id) once unless cancel(which)")) == [[2, 5]]


@pytest.mark.parametrize("name", ["itself", "else", "unless", "a|b", "@wakeup"])
def test_the_language_s_own_words_can_be_names(follow, name):
    items = [event(1, name), event(2, "a"), event(3, "b"), event(4, name)]
    assert chains(follow(items, f"a -> {name}")) == [[2, 4]]
    assert chains(follow(items, f"{name} -> b")) == [[1, 3]]
    report = follow(items, f"{name} = a as {name} -> b")
    assert (report["name"], report["stages"][0]["label"]) == (name, name)


@pytest.mark.parametrize("name", ["itself", "else", "unless"])
def test_the_language_s_own_words_can_be_fields(follow, name):
    items = [event(10, "a", **{name: 5}), event(20, "b", **{name: 5})]
    assert chains(follow(items, f"a at {name} -> b({name})")) == [[5, 20]]


@pytest.mark.parametrize("flow", ["@syscall", "w = @wakeup"])
def test_record_says_that_it_lacks_the_kernel_s_events(eosin, tmp_path, flow):
    done = eosin("record", "-o", tmp_path / "out", "--flow", flow, "--", "true", status=2)
    assert "the kernel's events, which Eosin cannot record" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("definition, words", [
    ("@wake", "@irq-to-user"),
    ("@wakeup once", '"within" or nothing'),
    ("sys_read|sys_open -> exit_syscall", "blanks around the |"),
    ("@block", "block_rq_issue"),
    ("@syscall", "add-context -k -t tid"),
    ("sys_read -> exit_syscall(cpu_id) unless sys_read", "a field for each"),
    ("sys_read -> exit_syscall unless sys_reed", '"sys_read"'),
    ("sys_read unless sys_read -> exit_syscall", "no chain waits"),
])
def test_a_mistake_is_named(eosin, tmp_path, definition, words):
    trace = write_kernel_trace(tmp_path / "kernel", [kernel(1, "sys_read"),
                                                     kernel(2, "exit_syscall")])
    assert words in eosin("flows", trace, "--flow", definition, status=2).stderr
