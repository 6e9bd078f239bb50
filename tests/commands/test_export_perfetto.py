"""eosin export --format perfetto."""
import itertools
import json
import os
import resource
import struct
import subprocess
from collections import Counter

import pytest

import handmade
from conftest import EOSIN
from flow_trace import CLOCK_OFFSET, Event, Loss, event, write_trace
from perfetto_trace import Timeline, count_events

KERNEL = {"domain": "kernel", "hostname": "box", "kernel_release": "6.1.0", "tracer_major": 2,
          "tracer_minor": 13}


@pytest.fixture
def export(eosin, tmp_path):
    numbers = itertools.count()

    def run(*arguments, status=0):
        path = tmp_path / f"{next(numbers)}.pftrace"
        done = eosin("export", *arguments, "--format", "perfetto", "-o", path, status=status)
        timeline = Timeline(path)
        timeline.notes = done.stderr
        return timeline
    return run


@pytest.fixture
def show(export, tmp_path):
    def run(items, *options, **settings):
        return export(write_trace(tmp_path / "trace", items, **settings), *options)
    return run


def since(time):
    return time and time - CLOCK_OFFSET


def spans(timeline):
    return [(each.name, since(each.begin), since(each.end), each.depth) for each in timeline.slices]


def arrows(timeline):
    return sorted((since(start.begin), since(end.begin)) for start, end in timeline.arrows)


def switch(time, cpu, previous, following, state=0):
    return event(time, "sched_switch", stream=cpu, prev_comm=f"task{previous}", prev_tid=previous,
                 prev_prio=20, prev_state=state, next_comm=f"task{following}", next_tid=following,
                 next_prio=-51)


def test_pairs_are_slices_and_the_rest_are_instants(show):
    timeline = show([event(10, "a:work_begin", n=1), event(11, "a:work_begin", thread=2, n=2),
                     event(12, "a:work_begin", n=3), event(13, "a:note"),
                     event(14, "a:work_end", n=4), event(15, "a:work_end", n=5),
                     event(16, "a:work_end", thread=2, n=6), event(17, "a:lonely_begin"),
                     event(18, "a:backend")])
    assert spans(timeline) == [("a:work", 10, 15, 0), ("a:work", 11, 16, 0), ("a:work", 12, 14, 1),
                               ("a:note", 13, 13, 2), ("a:lonely_begin", 17, 17, 0),
                               ("a:backend", 18, 18, 0)]
    assert [timeline.thread(each)[1] for each in timeline.named("a:work")] == [1, 2, 1]
    assert timeline.slices[0].arguments == {"n": 1, "context": {"cpu_id": 0},
                                            "end": {"n": 5, "context": {"cpu_id": 0}}}
    assert "note:" not in timeline.notes


def test_an_end_with_no_begin_closes_nothing_and_a_begin_with_no_end_stays_open(show):
    timeline = show([event(10, "outer_begin"), event(11, "inner_end"), event(12, "outer_end"),
                     event(13, "inner_begin")])
    assert spans(timeline) == [("outer", 10, 12, 0), ("inner_end", 11, 11, 1),
                               ("inner", 13, None, 0)]
    assert "shown as instants: 1" in timeline.notes


def test_of_slices_that_overlap_the_inner_is_cut_short(show):
    timeline = show([event(10, "a_begin"), event(11, "b_begin"), event(12, "a_end"),
                     event(13, "b_end")])
    assert spans(timeline) == [("a", 10, 12, 0), ("b", 11, 12, 1), ("b_end", 13, 13, 0)]
    assert ["cut_short" in each.arguments for each in timeline.slices] == [False, True, False]


def test_begins_that_never_end_do_not_bury_later_pairs(show):
    timeline = show([*(event(time, "a_begin") for time in range(1, 1001)), event(2000, "b_begin"),
                     event(2001, "b_end"), event(2002, "a_end")])
    assert len(timeline.named("a")) == 1000
    assert max(each.depth for each in timeline.slices) < 255
    assert ("b", 2000, 2001) in [span[:3] for span in spans(timeline)]


def test_fields_keep_their_values(show):
    fields = {"most": ("u64", 2**64 - 1), "least": -2**63, "real": 0.1, "side": ("side", 1),
              "unlabelled": ("side", 7), "pair": ("pair", (1, 2, 3)), "empty": "",
              "text": "é<b>\x1b[31m", "broken": "a\udcffb\udcc3", "long": "x" * 20000}
    [shown] = show([Event(10, "a:all", fields)]).slices
    assert shown.arguments == {
        "most": 2**64 - 1, "least": -2**63, "real": 0.1, "side": "SELL", "unlabelled": 7,
        "pair": {"low": 1, "parts": [2, 3]}, "empty": "", "text": "é<b>\x1b[31m",
        "broken": r"a\xffb\xc3", "long": "x" * 20000, "context": {"cpu_id": 0}}


def test_an_event_too_large_for_perfetto_is_cut(export, tmp_path):
    trace = handmade.write_trace(tmp_path / "trace", handmade.bare("string text; u8 after;"),
                                 stream=b"x" * (20 << 20) + b"\0\7")
    timeline = export(trace)
    assert 15 << 20 < len(timeline.slices[0].arguments["text"]) <= 16 << 20
    assert timeline.slices[0].arguments["after"] == 7
    assert "cut at 16 MiB: 1" in timeline.notes


def test_names_are_written_once(show, tmp_path):
    timeline = show([event(n, f"a:event_{n % 3000}", a_long_name=n) for n in range(9000)])
    assert [each.name for each in timeline.slices] == [f"a:event_{n % 3000}" for n in range(9000)]
    assert len(timeline.names) == 3000
    assert (tmp_path / "0.pftrace").read_bytes().count(b"a_long_name") == 1


def test_equal_ids_in_other_namespaces_and_hosts_stay_apart(export, tmp_path):
    places = [(1, "box"), (2, "box"), (1, "far")]
    streams = {
        f"events_{n}": handmade.packet(
            [handmade.tick(2 * n + 1, vtid=8), handmade.tick(2 * n + 2, vtid=7)], 0, 9000,
            instance=n, threads=[handmade.Thread(7, 7, *place[:1], "main", place[1]),
                                 handmade.Thread(8, 7, *place[:1], "worker", place[1])])
        for n, place in enumerate(places)}
    timeline = export(handmade.write_trace(tmp_path / "trace", handmade.metadata("eosin"),
                                           **streams))
    assert [timeline.thread(each) for each in timeline.slices] == [
        (base + 7, base + tid, name) for base in (0, 10_000_000, 20_000_000)
        for tid, name in ((8, "worker"), (7, "main"))]
    assert timeline.processes == {7: "main", 10_000_007: "main in pid namespace 2",
                                  20_000_007: "main on far"}


def test_a_process_has_the_last_name_of_its_leader(export, tmp_path):
    packets = [handmade.ten_ticks(n, threads=[handmade.MAIN._replace(procname=name)])
               for n, name in enumerate(["sh", "server"])]
    timeline = export(handmade.write_trace(tmp_path / "trace", handmade.metadata("eosin"),
                                           events_0=b"".join(packets)))
    assert timeline.processes == {10: "server"}
    assert timeline.thread(timeline.slices[0]) == (10, 10, "server")


@pytest.mark.parametrize("env, names", [({"domain": "ust"}, ["CPU 0 events", "CPU 1 events"]),
                                        (None, ["stream 0", "stream 1"])])
def test_without_thread_ids_each_stream_has_a_track(show, env, names):
    timeline = show([event(10, "a_begin"), event(11, "a_begin", stream=1), event(12, "a_end"),
                     event(13, "a_end", stream=1)], env=env, with_threads=False)
    assert spans(timeline) == [("a", 10, 12, 0), ("a", 11, 13, 0)]
    assert sorted(timeline.track_name(each) for each in timeline.slices) == names


def test_without_a_clock_events_keep_their_order(export, tmp_path):
    timeline = export(handmade.write_trace(tmp_path / "trace", handmade.bare("u8 n;"),
                                           stream=bytes([7, 8, 9])))
    assert [(each.begin, each.arguments["n"]) for each in timeline.slices] == [
        (1000, 7), (2000, 8), (3000, 9)]
    assert "no clock" in timeline.notes


def test_times_before_the_origin_are_moved_up(export, tmp_path):
    metadata = handmade.metadata().replace("offset_s = 1800000000", "offset_s = -5")
    timeline = export(handmade.write_trace(tmp_path / "trace", metadata,
                                           stream=handmade.ten_ticks(0)))
    assert [each.begin for each in timeline.slices] == list(range(0, 10000, 1000))
    assert "4,999,999,000 ns were added" in timeline.notes


def test_losses_that_overlap_keep_their_spans(show):
    timeline = show([event(10, "a"), Loss(20, 50), event(60, "a"), event(11, "a", stream=1),
                     Loss(30, 70, stream=1, whole_packet=True), event(80, "a", stream=1)])
    lost = [each for each in timeline.slices if timeline.track_name(each) == "Losses and damage"]
    assert [(each.name, since(each.begin), since(each.end), each.arguments["count"])
            for each in lost] == [("lost events", 20, 50, 5), ("lost packets", 30, 70, 1)]


def test_damage_is_shown_and_the_rest_is_kept(export, tmp_path):
    packets = [handmade.ten_ticks(n) for n in range(3)]
    packets[1] = b"junk" + packets[1][4:]
    timeline = export(handmade.write_trace(tmp_path / "trace", handmade.metadata(),
                                           stream=b"".join(packets)), status=3)
    [damage] = timeline.named("damage")
    assert timeline.track_name(damage) == "Losses and damage"
    assert damage.begin == handmade.EPOCH_NS + 10_000 and "stream" in damage.arguments["cause"]
    assert len(timeline.named("app:tick")) == 20


def test_a_replayed_fact_is_marked_and_begins_no_slice(show):
    timeline = show([Event(10, "a_begin", replayed=True), event(11, "a_begin"), event(12, "a_end")],
                    env={"tracer_name": "eosin"})
    assert [(each.name, each.categories) for each in timeline.slices] == [
        ("a_begin", ["replayed"]), ("a", [])]


def test_only_complete_flows_have_arrows_and_they_fan_out(show, tmp_path):
    timeline = show([event(10, "in", id=1), event(11, "in", id=2), event(12, "in", id=3),
                     event(20, "mid", thread=2, id=1, part=1),
                     event(21, "mid", thread=2, id=1, part=2),
                     event(22, "mid", thread=2, id=2, part=3), event(30, "out", part=2),
                     event(31, "out", part=1), event(32, "out", part=9)],
                    "--flow", "in -> mid(id) -> out(part)")
    assert arrows(timeline) == [(10, 20), (10, 21), (20, 31), (21, 30)]
    assert len(timeline.flow_ids) == 2 and len(timeline.slices) == 9
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0.pftrace", "trace"]


def test_stored_flows_are_drawn_together(show):
    timeline = show([event(10, "a", id=1), event(20, "b", id=1), event(30, "c", id=1)],
                    env={"eosin_flow_0": "one = a -> b(id)", "eosin_flow_1": "two = b -> c(id)"})
    assert arrows(timeline) == [(10, 20), (20, 30)]


def test_a_flow_that_never_completes_is_remarked_on(show):
    timeline = show([event(10, "a", id=1), event(20, "b", id=2)], "--flow", "lost = a -> b(id)")
    assert not timeline.arrows and "flow lost never completes" in timeline.notes


def test_skewed_stages_are_joined_hop_by_hop(show):
    timeline = show([event(10, "a", id=1), event(20, "c", thread=2, id=1), event(30, "b", id=1)],
                    "--flow", "a -> b(id) -> c(id)")
    assert timeline.hops() == {("a", "b"): 1, ("c", "b"): 1}


def test_an_arrow_meets_a_slice_where_it_ends(show):
    timeline = show([event(10, "wait_begin"), event(20, "send", thread=2, id=1),
                     event(30, "wait_end", id=1)], "--flow", "send -> wait_end(id)")
    assert arrows(timeline) == [(20, 30)]
    assert ("wait", 10, 30, 0) in spans(timeline)


def test_arrows_are_right_when_there_are_more_than_memory_sorts(show):
    count = 40_000
    order = [n * 7919 % count for n in range(count)]
    timeline = show([*(event(1 + n, "a", id=n) for n in range(count)),
                     *(event(1 + count + at, "b", id=n) for at, n in enumerate(order))],
                    "--flow", "a -> b(id)")
    assert arrows(timeline) == sorted((1 + n, 1 + count + at) for at, n in enumerate(order))


def test_calls_follow_their_thread_and_interrupts_their_cpu(show):
    timeline = show([event(5, "syscall_entry_open"), switch(10, 0, 0, 7),
                     event(11, "syscall_entry_read", fd=3), event(12, "irq_softirq_entry", vec=1),
                     event(13, "irq_handler_entry", irq=4), event(14, "irq_handler_exit", irq=4),
                     event(15, "irq_softirq_exit", vec=1), switch(16, 0, 7, 0), switch(17, 1, 0, 7),
                     event(18, "syscall_exit_read", stream=1, ret=9),
                     event(19, "syscall_entry_sigreturn", stream=1),
                     event(20, "syscall_entry_exit", stream=1),
                     event(21, "sched_process_exit", stream=1, comm="task7", tid=7)],
                    env=KERNEL, with_threads=False)
    assert [(each.name, since(each.begin), since(each.end), each.depth,
             timeline.track_name(each) or timeline.thread(each)[2])
            for each in timeline.slices if not each.name.startswith("sched")] == [
        ("syscall_entry_open", 5, 5, 0, "CPU 0 events"), ("sys_read", 11, 18, 0, "task7"),
        ("irq_softirq", 12, 15, 0, "CPU 0 interrupts"),
        ("irq_handler", 13, 14, 1, "CPU 0 interrupts"), ("sys_sigreturn", 19, 20, 0, "task7"),
        ("sys_exit", 20, 21, 0, "task7")]
    assert [(since(time), cpu, each.prev_pid, each.next_pid, each.prev_prio, each.next_prio)
            for time, cpu, _, each in timeline.ftrace["sched_switch"]] == [
        (10, 0, 0, 7, 120, 49), (16, 0, 7, 0, 120, 49), (17, 1, 0, 7, 120, 49)]


def test_after_a_loss_a_cpu_s_thread_is_not_guessed(show):
    timeline = show([switch(10, 0, 0, 7), event(11, "kmem"), Loss(12, 13), event(14, "kmem")],
                    env=KERNEL, with_threads=False)
    assert [timeline.track_name(each) for each in timeline.named("kmem")] == ["", "CPU 0 events"]


@pytest.mark.parametrize("events_between", [1, 20_000])
def test_a_state_dump_gives_earlier_events_their_process(show, events_between):
    timeline = show([switch(1, 0, 0, 8), *(event(2, "kmem") for _ in range(events_between)),
                     *(Event(3, "lttng_statedump_process_state",
                             {"tid": tid, "pid": 7, "ppid": 1, "name": name})
                       for tid, name in ((7, "main"), (8, "aide")))],
                    env=KERNEL, with_threads=False)
    assert timeline.thread(timeline.named("kmem")[0]) == (7, 8, "aide")
    trees = [each.process_tree for each in timeline.packets if each.HasField("process_tree")]
    assert [(each.pid, each.ppid, each.cmdline[0]) for tree in trees
            for each in tree.processes] == [(7, 1, "main")]
    assert [(each.tid, each.tgid) for tree in trees for each in tree.threads] == [(7, 7), (8, 7)]


def test_an_id_that_is_used_again_is_another_thread(show):
    def life(time, pid):
        return [event(time, "sched_process_fork", parent_tid=1, child_comm="sh", child_tid=9,
                      child_pid=pid),
                switch(time + 1, 0, 1, 9), event(time + 2, "kmem"), switch(time + 3, 0, 9, 1),
                event(time + 4, "sched_process_free", comm="task9", tid=9, prio=20)]
    timeline = show(life(10, 9) + life(20, 1), env=KERNEL, with_threads=False)
    assert [timeline.thread(each)[:2] for each in timeline.named("kmem")] == [(9, 9), (1, 9)]
    assert [each.clone_flags for *_, each in timeline.ftrace["task_newtask"]] == [0, 0x10000]
    assert [each.newcomm for *_, each in timeline.ftrace["task_rename"]] == ["task9"] * 2
    assert len(timeline.ftrace["sched_process_free"]) == 2


@pytest.mark.parametrize("release, minor, states", [
    ("3.14.23", 5, {1024: 2048, 64: 16, 130: 2, 1: 1}),
    ("4.9.0", 9, {4096: 2048, 1026: 1026}),
    ("4.15.0", 10, {4096: 2048, 128: 16, 258: 2, 1026: 1026}),
    ("6.1.0", 13, {256: 2048, 128: 1026, 32: 32, 0: 0})])
def test_each_kernel_s_states_become_those_that_perfetto_assumes(show, release, minor, states):
    timeline = show([switch(10, 0, 1, 2, state) for state in states], with_threads=False,
                    env={**KERNEL, "kernel_release": release, "tracer_minor": minor})
    assert [each.prev_state for *_, each in timeline.ftrace["sched_switch"]] == [*states.values()]


def test_only_one_host_has_cpu_tracks(export, tmp_path):
    timeline = export(*(write_trace(tmp_path / host, [switch(time, 0, 0, 7), event(30, host)],
                                    {**KERNEL, "hostname": host}, with_threads=False)
                        for host, time in (("far", 20), ("near", 10))))
    assert [since(time) for time, *_ in timeline.ftrace["sched_switch"]] == [20]
    assert [timeline.thread(timeline.named(host)[0])[1] for host in ("far", "near")] == [
        7, 10_000_007]
    assert "first host" in timeline.notes


@pytest.mark.parametrize("options", [[], ["--flow", "a -> b(id)"]])
def test_a_failed_write_is_reported_and_leaves_nothing(eosin, tmp_path, options):
    trace = write_trace(tmp_path / "trace", [event(n, "ab"[n % 2], id=n // 2) for n in range(999)])
    done = eosin("export", trace, "--format", "perfetto", "-o", tmp_path / "out", *options,
                 status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)))
    assert "cannot write" in done.stderr and os.listdir(tmp_path) == ["trace"]


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_the_trace(tmp_path):
    def peak(pairs):
        metadata = handmade.bare("u32 id; u8 last;")
        trace = handmade.write_trace(tmp_path / f"trace-{pairs}", metadata, stream=b"".join(
            struct.pack("<IBIB", n, 0, n, 1) for n in range(pairs)))
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", EOSIN, "export", trace, "--format", "perfetto", "-o",
             trace / "out", "--flow", "e[last == 0] -> e[last == 1](id) once"],
            capture_output=True, text=True, check=True, timeout=120)
        assert "never completes" not in done.stderr
        (trace / "out").unlink()
        return int(done.stderr.split()[-1])
    assert peak(1_000_000) < peak(200_000) + 2048


def test_every_sample_trace_keeps_every_event(eosin, cases, tmp_path):
    for trace in sorted((cases / "traces").iterdir()):
        info = json.loads(eosin("info", "--json", trace, status=None).stdout)
        path = tmp_path / trace.name
        eosin("export", trace, "--format", "perfetto", "-o", path)
        assert count_events(path) == info["events"], trace.name
        path.unlink()


def test_the_pipeline_has_an_arrow_for_each_hop_of_each_flow(export, cases):
    stages = ["md:pkt_rx", "md:upd_enq", "md:order_new", "md:order_sent"]
    timeline = export(cases / "traces/pipeline", "--flow",
                      "md:pkt_rx -> md:upd_enq(seq) -> md:order_new(upd) -> md:order_sent(oid)")
    assert timeline.hops() == {hop: 67 for hop in zip(stages, stages[1:])}
    for start, end in timeline.arrows:
        key = {"md:upd_enq": "seq", "md:order_new": "upd", "md:order_sent": "oid"}[end.name]
        assert start.arguments[key] == end.arguments[key]
    assert Counter(each.name for each in timeline.slices if not each.is_instant) == {
        "md:book": 726, "md:strat": 726, "md:decode": 300, "md:risk": 83}


@pytest.mark.parametrize("name, prefix, tid, waking", [
    ("kernel-and-user", "", "tid", ["sched_waking", "sched_wakeup_new"]),
    ("kernel-2.5-big-endian", "", "tid", []),
    ("perf-export", "sched:", "pid", ["sched:sched_wakeup"])])
def test_a_kernel_s_switches_and_wakings_are_ftrace_events(export, eosin, cases, name, prefix, tid,
                                                           waking):
    events = handmade.printed(eosin("print", "--json", cases / "traces" / name))
    timeline = export(cases / "traces" / name)
    assert [(time, cpu, each.prev_pid, each.next_pid, each.next_comm)
            for time, cpu, _, each in timeline.ftrace["sched_switch"]] == [
        (each["time"], each["context"].get("cpu_id", each["fields"].get("perf_cpu")),
         each["fields"]["prev_" + tid], each["fields"]["next_" + tid], each["fields"]["next_comm"])
        for each in events if each["name"] == prefix + "sched_switch"]
    assert [(time, each.pid) for time, _, _, each in timeline.ftrace["sched_waking"]] == [
        (each["time"], each["fields"][tid]) for each in events if each["name"] in waking]


def test_a_program_s_events_share_their_thread_with_its_calls(export, cases):
    timeline = export(cases / "traces/kernel-and-user")
    [start, *_] = timeline.named("lttng_ust_statedump")
    assert timeline.thread(start) == (171, 174, "demo-ust")
    assert any(each.track == start.track and each.depth == 1 and start.begin < each.begin
               for each in timeline.slices if each.name.startswith("sys_"))
