#include "render/flow/why_culprit.h"

#include "base/units.h"

/* The one place that says how to get the kernel's events. */
#define HOW_TO_RECORD                                                                         \
    "record them with LTTng (enable-event -k 'sched_*,irq_*' and -k --syscall -a), and read " \
    "both traces together"

static const char *const lacks[] = {
    [LACKS_KERNEL] = "kernel events would tell; " HOW_TO_RECORD,
    [LACKS_SWITCHES] = "the kernel's sched_switch events would tell; " HOW_TO_RECORD,
    [LACKS_FIRST_SWITCH] = "the kernel's events have no earlier switch to or from this thread",
    [LACKS_NAMESPACE] = "the thread is in a PID namespace, and no lttng_statedump_process_pid_ns "
                        "or sched_process_fork gives its id in the kernel",
    [LACKS_THREAD] = "the event came from an interrupt or an idle CPU, not from a thread",
    [LACKS_LOST_EVENTS] = "kernel events were lost; larger buffers would keep them",
    [LACKS_LATER_EVENTS] = "the kernel's trace had ended; record it for as long as the program",
    [LACKS_AGREEMENT] = "a switch or waking of this thread is missing from the kernel's events, "
                        "or their clock is out of step",
    [LACKS_HISTORY] = "the thread changed state too often since for this to be remembered",
};

/* A task chooses its own name, which may hold anything. */
static void add_name(struct text *out, const char *name)
{
    for (; *name; name++)
        text_add_char(out, (unsigned char)*name < ' ' || *name == 0x7f ? '?' : *name);
}

static void add_who(struct text *out, const struct culprit *culprit)
{
    const char *softirq = kernel_softirq_name(culprit->number);
    if (culprit->kind == CULPRIT_TASK && !culprit->number) {
        text_add(out, "an interrupt on an idle CPU");
    } else if (culprit->kind == CULPRIT_TASK) {
        add_name(out, *culprit->name ? culprit->name : "a task");
        text_format(out, " (tid %d)", culprit->number);
    } else if (culprit->kind == CULPRIT_SOFTIRQ && softirq) {
        text_format(out, "softirq %s", softirq);
    } else {
        text_format(out, "%s %d",
                    culprit->kind == CULPRIT_SOFTIRQ ? "softirq"
                    : culprit->kind == CULPRIT_IRQ   ? "irq"
                                                     : "vector",
                    culprit->number);
        text_add(out, *culprit->name ? " (" : "");
        add_name(out, culprit->name);
        text_add(out, *culprit->name ? ")" : "");
    }
}

static void add_sleep(struct text *out, const struct culprit *culprit)
{
    text_add(out, culprit->call ? "in " : "asleep");
    add_name(out, culprit->call ? culprit->call : "");
    if (culprit->kind == CULPRIT_NO_WAKINGS) {
        text_add(out, ", and then waiting for a CPU; sched_waking events would tell the two apart");
    } else if (culprit->kind) {
        text_add(out, ", woken by ");
        add_who(out, culprit);
    }
}

static void add_wait(struct text *out, const struct culprit *culprit)
{
    if (culprit->kind != CULPRIT_TASK) {
        text_add(out, "the trace does not tell who had the CPU");
    } else if (!culprit->number) {
        text_add(out, "the CPU was idle, and had to wake up");
    } else {
        add_who(out, culprit);
        text_add(out, " had the CPU");
    }
}

void why_add_culprit(struct text *out, const struct why_part *part)
{
    const struct culprit *culprit = &part->culprit;
    if (part->state == WHY_UNKNOWN)
        text_add(out, lacks[culprit->kind >= LACKS_KERNEL ? culprit->kind : LACKS_KERNEL]);
    else if (part->state == WHY_BLOCKED)
        add_sleep(out, culprit);
    else if (part->state == WHY_RUNNABLE)
        add_wait(out, culprit);
    else if (part->state == WHY_INTERRUPT)
        add_who(out, culprit);
    else if (part->faults)
        text_format(out, "%s%s page fault%s", part->state == WHY_RUNNING ? "with " : "",
                    format_count(part->faults).string, part->faults == 1 ? "" : "s");
}

void why_culprit_json(struct json *json, const struct why_part *part)
{
    static const char *const kinds[] = {[CULPRIT_TASK] = "task",
                                        [CULPRIT_IRQ] = "irq",
                                        [CULPRIT_VECTOR] = "vector",
                                        [CULPRIT_SOFTIRQ] = "softirq"};
    const struct culprit *culprit = &part->culprit;
    if (part->faults)
        json_unsigned(json, "faults", part->faults);
    if (culprit->call)
        json_string(json, "syscall", culprit->call);
    if (culprit->kind < CULPRIT_TASK || culprit->kind > CULPRIT_SOFTIRQ)
        return;
    const char *softirq =
        culprit->kind == CULPRIT_SOFTIRQ ? kernel_softirq_name(culprit->number) : NULL;
    json_begin_object(json, "by");
    json_string(json, "kind", kinds[culprit->kind]);
    json_signed(json, "id", culprit->number);
    json_string(json, "name", softirq ? softirq : culprit->name);
    json_end_object(json);
}
