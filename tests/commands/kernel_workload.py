"""usage: kernel_workload.py FOLDER ROUNDS    Writes a made-up kernel trace for every report.

The functions write single events as LTTng does. A stream is a CPU.
"""
import random
import sys
from pathlib import Path

from flow_trace import Event, write_trace

ENV = {"domain": "kernel", "hostname": "box", "tracer_name": "lttng-modules", "tracer_major": 2,
       "tracer_minor": 8, "tracer_patchlevel": 0}


def kernel(time, event, cpu=0, **fields):
    return Event(time, event, fields, stream=cpu)


def name_of(tid):
    return f"task{tid}" if tid else "swapper"


def switch(time, leaves, enters, cpu=0, priority=20, name=None):
    return kernel(time, "sched_switch", cpu, prev_comm=name_of(leaves), prev_tid=leaves,
                  prev_prio=20, prev_state=1, next_comm=name or name_of(enters), next_tid=enters,
                  next_prio=priority)


def wake(time, tid, cpu=0, event="sched_waking"):
    return kernel(time, event, cpu, comm=name_of(tid), tid=tid, prio=20, target_cpu=cpu)


def call(begin, end, name, result, cpu=0, **arguments):
    return [kernel(begin, f"syscall_entry_{name}", cpu, **arguments),
            kernel(end, f"syscall_exit_{name}", cpu, ret=result)]


def block(time, step, sector, cpu=0, rwbs=1, **fields):
    return kernel(time, f"block_rq_{step}", cpu, dev=8 << 20, sector=sector, nr_sector=8,
                  rwbs=rwbs, **fields)


def write_kernel_trace(folder, items):
    return write_trace(folder, items, ENV, with_threads=False)


def one_round(number, chance):
    """An interrupt wakes a task, which takes pages, reads and writes a file, and sleeps."""
    cpu, tid = number % 4, 100 + number % 40
    times = iter(sorted(chance.sample(range(number * 10**5 + 1, (number + 1) * 10**5), 24)))
    size = chance.randrange(1, 5000)
    return [
        kernel(next(times), "irq_handler_entry", cpu, irq=30 + cpu, name=f"disk{cpu}"),
        kernel(next(times), "softirq_raise", cpu, vec=4),
        kernel(next(times), "irq_handler_exit", cpu, irq=30 + cpu, ret=1),
        kernel(next(times), "softirq_entry", cpu, vec=4),
        wake(next(times), tid, cpu),
        kernel(next(times), "softirq_exit", cpu, vec=4),
        switch(next(times), 0, tid, cpu),
        *[kernel(next(times), "kmem_mm_page_alloc", cpu, page=4096, order=0)
          for _ in range(1 + tid % 3)],
        *call(next(times), next(times), "open", 3, cpu, filename=f"/data/{tid % 7}", flags=0),
        *call(next(times), next(times), "read", size, cpu, fd=3, count=5000),
        block(next(times), "issue", number * 8, cpu, tid=tid, comm=name_of(tid)),
        *call(next(times), next(times), "write", size // 2, cpu, fd=3, count=size),
        block(next(times), "complete", number * 8, cpu, errors=0),
        *call(next(times), next(times), "close", 0, cpu, fd=3),
        kernel(next(times), "kmem_mm_page_free", cpu, page=4096, order=0),
        switch(next(times), tid, 0, cpu),
    ]


def write_workload(folder, rounds):
    """lttng-analyses wants the trace in a folder called `kernel`."""
    chance = random.Random(1)
    folder.mkdir()
    write_kernel_trace(folder / "kernel",
                       [item for number in range(rounds) for item in one_round(number, chance)])
    return folder


if __name__ == "__main__":
    write_workload(Path(sys.argv[1]), int(sys.argv[2]))
