#include "analysis/flow/ready_flows.h"

#include <string.h>

#include "base/array.h"

/* Kernels before 4.3 have no sched_waking. */
#define WAKING "sched_waking else sched_wakeup"

/* A task may be woken before it has gone to sleep. No switch follows, until it is preempted. */
#define SWITCH_IN_AFTER_WAKING                        \
    "sched_switch(next_tid = tid) once as switch_in " \
    "unless sched_switch[(prev_state & 255) == 0](prev_tid)"

/* A task that dies leaves its flow open, and another may be given its id. */
#define UNLESS_ID_IS_REUSED "unless sched_process_fork(child_tid)"

static const struct ready_flow ready_flows[] = {
    {"wakeup", "a task's waking to its switch in",
     "sched_wakeup_new | " WAKING " as waking -> " SWITCH_IN_AFTER_WAKING},
    {"offcpu", "a task's switch out to its switch in",
     "sched_switch[prev_tid != 0] as switch_out"
     " -> sched_switch(next_tid = prev_tid) once as switch_in " UNLESS_ID_IS_REUSED},
    {"syscall", "a system call's entry to its exit",
     "syscall_entry_* | compat_syscall_entry_* | sys_* | compat_sys_* as entry"
     " -> syscall_exit_* | compat_syscall_exit_* | exit_syscall($ctx.tid) once as "
     "exit " UNLESS_ID_IS_REUSED},
    {"block", "a block request's issue to its completion",
     "block_rq_issue as issue -> block_rq_complete(dev, sector, nr_sector) once as complete"},
    {"irq-to-user", "hard interrupt, soft interrupt, waking, switch in",
     "irq_handler_entry as irq"
     " -> irq_softirq_raise | softirq_raise(cpu_id) as raise unless irq_handler_exit(cpu_id)"
     " -> irq_softirq_entry | softirq_entry(cpu_id, vec) once as softirq"
     " -> " WAKING "(cpu_id) as waking unless irq_softirq_exit | softirq_exit(cpu_id)"
     " -> " SWITCH_IN_AFTER_WAKING},
    {"first-byte", "an accept to the first write on that connection",
     "*syscall_exit_accept | *syscall_exit_accept4[ret >= 0] as accept"
     " -> *syscall_entry_write | *syscall_entry_writev | *syscall_entry_send | "
     "*syscall_entry_sendto"
     " | *syscall_entry_sendmsg | *syscall_entry_sendmmsg($ctx.pid, fd = ret) once as write"
     " unless *syscall_entry_close($ctx.pid, fd)"},
    {"socket", "a packet's arrival to its read",
     "net:received at arrival as arrival -> (itself) as read"},
};

const struct ready_flow *ready_flow_scan(struct scanner *scanner)
{
    const char *name = scanner->source + scanner->at;
    size_t length = strcspn(name, " \t\r\n[(");
    struct span span = span_between(scanner->at - 1, scanner->at + length);
    scanner->at = span.end;
    for (size_t i = 0; i < COUNT_OF(ready_flows); i++)
        if (strlen(ready_flows[i].name) == length && memcmp(ready_flows[i].name, name, length) == 0)
            return &ready_flows[i];

    (void)scanner_fail(scanner, span, "there is no ready-made flow of this name");
    error_add_after(scanner->error, "\nthere are:");
    for (size_t i = 0; i < COUNT_OF(ready_flows); i++)
        error_add_after(scanner->error, "\n  @%-12s %s", ready_flows[i].name,
                        ready_flows[i].summary);
    return NULL;
}
