"""eosin flows --why, with the kernel's events beside the program's."""
import collections
import itertools
import json

import pytest

from flow_trace import U64, Loss, event, write_trace
from handmade import printed
from kernel_trace import PREEMPTED, kernel, switch, waking, write_kernel_trace

FLOW = "job = begin -> end(id)"
JOB = [event(100, "begin", 7, id=1), event(1100, "end", 7, id=1)]
STARTED = switch(50, 0, 7)


@pytest.fixture
def both(tmp_path):
    def write(kernel_items, own=JOB, env=None, until=100_000, **kernel_env):
        write_kernel_trace(tmp_path / "kernel", [*kernel_items, kernel(until, "other")],
                           **kernel_env)
        write_trace(tmp_path / "program", own, env)
        return tmp_path
    return write


@pytest.fixture
def why(eosin, both):
    """Returns {state: (duration, detail)} for the one hop of the slowest flow."""
    def run(*arguments, **more):
        done = eosin("flows", both(*arguments, **more), "--flow", FLOW, "--why", "--json")
        slowest = json.loads(done.stdout)["flows"][0]["top"][0]
        assert sum(part["duration"] for part in slowest["why"]) == slowest["duration"]
        return {part["state"]: (part["duration"], part["detail"]) for part in slowest["why"]}
    return run


def durations(parts):
    return {state: duration for state, (duration, _) in parts.items()}


EVERY_STATE = [
    STARTED, switch(60, 0, 9, cpu=1),
    kernel(110, "irq_softirq_entry", vec=3), kernel(115, "irq_handler_entry", irq=24, name="eth0"),
    kernel(145, "irq_handler_exit", irq=24), kernel(150, "irq_softirq_exit", vec=3),
    kernel(200, "x86_exceptions_page_fault_user"), kernel(220, "page_fault_exit"),
    kernel(230, "x86_exceptions_page_fault_kernel"), kernel(260, "page_fault_exit"),
    kernel(300, "syscall_entry_futex"), switch(310, 7, 5), waking(710, 7, cpu=1),
    switch(800, 5, 6), switch(810, 6, 7), kernel(820, "syscall_exit_futex", ret=0)]


def test_each_state_gets_its_time_and_names_its_culprit(why):
    assert why(EVERY_STATE) == {
        "running": (410, ""),
        "blocked": (400, "in futex, woken by task9 (tid 9)"),
        "runnable": (100, "task5 (tid 5) had the CPU"),
        "fault": (50, "2 page faults"),
        "interrupt": (40, "irq 24 (eth0)")}


def test_the_text_gives_details_and_closing_shares(eosin, both):
    text = eosin("flows", both(EVERY_STATE), "--flow", FLOW, "--why").stdout
    assert "in futex, woken by task9 (tid 9)" in text
    closing = text.split("took so long\n")[1].splitlines()
    assert [line.split()[:2] for line in closing] == [
        ["running", "41.0%"], ["blocked", "40.0%"], ["runnable", "10.0%"], ["fault", "5.0%"],
        ["interrupt", "4.0%"]]


def test_faults_with_no_end_are_counted_and_not_timed(why):
    faults = [kernel(time, "x86_exceptions_page_fault_user") for time in (90, 200, 300, 400)]
    assert why([STARTED, *faults]) == {"running": (1000, "with 3 page faults")}


def test_a_long_hop_of_many_faults_is_accounted_in_full(why):
    faults = [kernel(200 + n, "x86_exceptions_page_fault_user") for n in range(20_000)]
    own = [JOB[0], event(30_100, "end", 7, id=1)]
    assert why([STARTED, *faults], own) == {"running": (30_000, "with 20,000 page faults")}


def test_the_rival_is_on_the_cpu_that_was_waited_for(why):
    parts = why([STARTED, switch(60, 3, 0, cpu=1), switch(200, 7, 8, PREEMPTED),
                 switch(900, 0, 7, cpu=1)])
    assert parts["runnable"] == (700, "task8 (tid 8) had the CPU")


def test_a_trace_of_one_tree_does_not_blame_a_task_that_has_long_left(why):
    parts = why([STARTED, switch(200, 7, 8), waking(500, 7, cpu=1), switch(900, 4, 7)])
    assert parts["runnable"] == (400, "task4 (tid 4) had the CPU")
    assert parts["blocked"] == (300, "asleep")


def test_without_wakings_a_sleep_says_that_it_includes_the_wait(why):
    duration, detail = why([STARTED, switch(200, 7, 0), switch(900, 0, 7)])["blocked"]
    assert duration == 700 and "sched_waking" in detail


@pytest.mark.parametrize("items, known, lack", [
    ([kernel(10, "other"), switch(600, 0, 7)], 500, "no earlier switch"),
    ([kernel(10, "syscall_entry_read")], 0, "sched_switch"),
    ([switch(2000, 0, 7)], 0, "begin later"),
    ([STARTED, Loss(200, 500), switch(300, 0, 7), switch(700, 0, 7)], 500, "were lost"),
    ([STARTED, switch(200, 7, 0)], 100, "is missing"),
    ([STARTED, waking(60, 3), switch(200, 7, 0), switch(900, 0, 7)], 300, "is missing"),
    ([STARTED, switch(900, 0, 7, cpu=1)], 200, "is missing"),
])
def test_what_the_trace_cannot_tell_is_unknown(why, items, known, lack):
    parts = why(items)
    assert lack in parts["unknown"][1]
    assert durations(parts) == {"unknown": 1000 - known, **({"running": known} if known else {})}


@pytest.mark.parametrize("items, known", [
    ([STARTED], {"running": 300}),
    ([STARTED, switch(200, 7, 0)], {"running": 100, "blocked": 200})])
def test_no_state_outlasts_the_kernel_s_trace(why, items, known):
    parts = why(items, until=400)
    assert durations(parts) == {"unknown": 700, **known}
    assert "had ended" in parts["unknown"][1]


def test_the_gap_between_two_kernel_traces_is_unknown(why, tmp_path):
    write_kernel_trace(tmp_path / "later", [
        switch(800, 7, 8, PREEMPTED), switch(900, 8, 7), kernel(2000, "other")])
    assert durations(why([STARTED], until=400)) == {"running": 500, "unknown": 400, "runnable": 100}


def test_another_host_s_kernel_is_not_used(why):
    parts = why([STARTED], env={"hostname": "one"}, hostname="other")
    assert durations(parts) == {"unknown": 1000}


def test_a_thread_in_a_container_is_found_by_the_state_dump(why):
    dump = [kernel(time, "lttng_statedump_process_pid_ns", tid=4007, vtid=vtid, ns_level=level,
                   ns_inum=inum) for time, vtid, level, inum in ((1, 7, 1, 99), (2, 4007, 0, 98))]
    parts = why([*dump, switch(40, 7, 0, cpu=1), switch(50, 0, 4007),
                 switch(200, 4007, 8, PREEMPTED), switch(500, 8, 4007)])
    assert durations(parts) == {"running": 700, "runnable": 300}


def edit_metadata(trace, old, new):
    (trace / "metadata").write_text((trace / "metadata").read_text().replace(old, new))


@pytest.mark.parametrize("namespace, expected", [
    (99, {"running": 700, "runnable": 300}), (98, {"unknown": 1000})])
def test_a_thread_s_namespace_is_joined_to_that_of_a_fork(eosin, both, namespace, expected):
    fork = kernel(10, "sched_process_fork", child_tid=4007, child_ns_inum=99, outer=("u64", 4007),
                  inner=("u64", 7))
    traces = both([fork, switch(40, 0, 7, cpu=1), switch(50, 0, 4007),
                   switch(200, 4007, 8, PREEMPTED), switch(500, 8, 4007)],
                  [event(step.time, step.name, 7, namespace, id=1) for step in JOB])
    edit_metadata(traces / "kernel", f"_outer; {U64} _inner;", "_vtids[2];")
    edit_metadata(traces / "program", "cpu_id", "pid_ns")
    done = eosin("flows", traces, "--flow", FLOW, "--why", "--json")
    parts = json.loads(done.stdout)["flows"][0]["top"][0]["why"]
    assert {part["state"]: part["duration"] for part in parts} == expected


def test_a_queued_flow_tells_the_main_cause_of_the_one_ahead(eosin, both):
    own = [JOB[0], event(105, "begin", 3, id=2), JOB[1], event(1110, "end", 7, id=2)]
    items = [STARTED, kernel(190, "sys_nanosleep"), switch(200, 7, 0),
             kernel(990, "softirq_entry", vec=1), waking(1000, 7, event_name="sched_wakeup"),
             kernel(1005, "softirq_exit", vec=1), switch(1010, 0, 7)]
    done = eosin("flows", both(items, own), "--flow", FLOW, "--why", "--json")
    queued, rest = json.loads(done.stdout)["flows"][0]["top"][0]["why"]
    assert (queued["duration"], rest["state"], rest["duration"]) == (995, "running", 10)
    assert queued["detail"].endswith(
        "main cause: blocked, 800 ns in begin -> end: in nanosleep, woken by softirq TIMER")
    cause = queued["ahead"]["cause"]
    assert (cause["syscall"], cause["by"]) == (
        "nanosleep", {"kind": "softirq", "id": 1, "name": "TIMER"})


@pytest.mark.parametrize("options", [[], ["--flow", "other = end -> begin"]])
def test_a_snapshot_s_offender_is_explained_though_it_is_not_listed(eosin, both, options):
    env = {"eosin_trigger": "slow", "eosin_trigger_flow": "job", "eosin_flow_0": FLOW}
    for number, step in enumerate(JOB):
        env |= {f"eosin_trigger_event_name_{number}": step.name,
                f"eosin_trigger_event_time_{number}": step.time,
                f"eosin_trigger_event_vtid_{number}": 7}
    own = [*JOB, event(2000, "begin", 7, id=2), event(9000, "end", 7, id=2)]
    command = "flows", both(EVERY_STATE, own, env), "--why", "--top=1", *options
    parts = json.loads(eosin(*command, "--json").stdout)["trigger"]["why"]
    assert [part["duration"] for part in parts] == [410, 400, 100, 50, 40]
    assert "woken by task9" in eosin(*command).stdout.split("complete flow")[0]


def states_by_replay(events, tid, begin, end):
    """Walks a real trace from its start, with one thread in mind."""
    totals, state, cpu, depth = collections.Counter(), "unknown", None, 0
    for item, following in itertools.pairwise(events):
        name, fields = item["name"], item["fields"]
        if name == "sched_switch" and fields["next_tid"] == tid:
            state, cpu = "running", item["context"]["cpu_id"]
        elif name == "sched_switch" and fields["prev_tid"] == tid:
            state, cpu = "runnable" if fields["prev_state"] in (0, 256) else "blocked", None
        elif name == "sched_waking" and fields["tid"] == tid and state == "blocked":
            state = "runnable"
        elif name.startswith("irq_") and item["context"]["cpu_id"] == cpu:
            depth += name.endswith("_entry") - name.endswith("_exit")
        totals["interrupt" if depth else state] += max(
            0, min(end, following["time"]) - max(begin, item["time"]))
    return +totals


def test_a_real_trace_s_hops_agree_with_a_replay(eosin, cases):
    trace = cases / "traces" / "kernel-and-user"
    events = printed(eosin("print", trace, "--json", "-e", "sched_switch,sched_waking,irq_*"))
    flow = " -> ".join(f'demo:step[what == "{what}"](id)' for what in (
        "client_send", "server_recv", "server_reply", "client_done"))
    [report] = json.loads(
        eosin("flows", trace, "--flow", flow, "--why", "--top=20", "--json").stdout)["flows"]
    assert len(report["top"]) == 20
    for slow in report["top"]:
        for hop, (first, second) in enumerate(itertools.pairwise(slow["events"])):
            found = {part["state"]: part["duration"] for part in slow["why"] if part["hop"] == hop}
            begin = first["time"] + found.pop("queued", 0)
            assert found == states_by_replay(events, second["context"]["vtid"], begin,
                                             second["time"])
    assert report["top"][0]["why"][0]["detail"] == "in recvfrom, woken by softirq NET_RX"


def test_a_task_s_name_cannot_steer_the_terminal(eosin, both):
    rival = kernel(200, "sched_switch", prev_comm="a", prev_tid=7, prev_state=PREEMPTED,
                   next_comm="\x1b[2J\n\x9b2J\udcff", next_tid=8)
    back = kernel(900, "sched_switch", prev_comm=rival.fields["next_comm"], prev_tid=8,
                  prev_state=1, next_comm="a", next_tid=7)
    command = "flows", both([STARTED, rival, back]), "--flow", FLOW, "--why"
    [line] = [line for line in eosin(*command).stdout.split("\n") if "had the CPU" in line]
    assert line.isprintable() and "[2J" in line
    assert "(tid 8)" in json.loads(eosin(*command, "--json").stdout)["flows"][0]["top"][0][
        "why"][0]["detail"]
