"""The kernel's events under LTTng's names, for traces that flow_trace.py writes."""
from flow_trace import Event, write_trace

ASLEEP, PREEMPTED, DEAD = 1, 256, 16


def kernel(time, event_name, cpu=0, **fields):
    return Event(time, event_name, fields, stream=cpu)


def switch(time, leaving, coming, state=ASLEEP, cpu=0):
    return kernel(time, "sched_switch", cpu, prev_comm=f"task{leaving}", prev_tid=leaving,
                  prev_state=state, next_comm=f"task{coming}", next_tid=coming)


def waking(time, tid, cpu=0, event_name="sched_waking"):
    return kernel(time, event_name, cpu, comm=f"task{tid}", tid=tid, target_cpu=0)


def write_kernel_trace(folder, items, **env):
    return write_trace(folder, sorted(items, key=lambda item: item.time),
                       env={"domain": "kernel", **env}, with_threads=False)
