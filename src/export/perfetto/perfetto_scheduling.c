#include "export/perfetto/perfetto_scheduling.h"

#include <sched.h>

#include "base/glob.h"

enum {
    MAX_CPUS = 4096,       /* Perfetto refuses a file with more */
    LTTNG_PRIORITY = -100, /* what it adds to the kernel's */
};

/* What an event's fields are used for. The first three are of the thread that it is about. */
enum use {
    COMM,
    TID,
    PRIO,
    PREV_COMM,
    PREV_TID,
    PREV_PRIO,
    PREV_STATE,
    TARGET_CPU,
    PID,
    PARENT,
    USE_COUNT
};

/* One event, with the values of its fields. */
struct report {
    struct perfetto_scheduling *scheduling;
    const struct scheduling_class *class;
    const struct placed_event *placed;
    struct value values[USE_COUNT];
    size_t event, message; /* where the open ftrace event and its one message began */
};

struct scheduling_class {
    void (*follow)(struct report *report);
    struct field fields[USE_COUNT];
    int priority_offset;
    struct task_state_bits states;
};

static int64_t number(const struct report *report, enum use use)
{
    const struct value *value = &report->values[use];
    bool is_integer = value->kind == VALUE_SIGNED || value->kind == VALUE_UNSIGNED;
    return is_integer ? value->signed_integer : NO_ID;
}

static void retire(struct perfetto_scheduling *scheduling, const struct placed_event *placed,
                   int64_t tid)
{
    struct track *thread =
        perfetto_track_find(scheduling->tracks, TRACK_THREAD, placed->space, tid, NO_ID);
    if (!thread)
        return;
    perfetto_slices_end_all(scheduling->slices, thread, placed->time);
    perfetto_track_retire(scheduling->tracks, thread);
}

struct track *perfetto_scheduling_thread(struct perfetto_scheduling *scheduling,
                                         const struct placed_event *placed, int64_t tid,
                                         int64_t pid)
{
    struct perfetto_tracks *tracks = scheduling->tracks;
    struct track *thread = perfetto_track(tracks, TRACK_THREAD, placed->space, tid, NO_ID);
    if (!thread || pid == NO_ID || pid == thread->pid)
        return thread;
    if (thread->pid != NO_ID || (thread->uuid && !thread->guessed_pid_at && pid != tid)) {
        retire(scheduling, placed, tid);
        thread = perfetto_track(tracks, TRACK_THREAD, placed->space, tid, NO_ID);
    }
    if (thread)
        perfetto_track_set_process(tracks, thread, pid);
    return thread;
}

int64_t perfetto_scheduling_running(struct perfetto_scheduling *scheduling,
                                    const struct placed_event *placed)
{
    const struct track *cpu =
        perfetto_track_find(scheduling->tracks, TRACK_CPU, placed->space, placed->cpu, NO_ID);
    return cpu && cpu->losses == scheduling->losses ? cpu->running : NO_ID;
}

static bool is_home(const struct report *report)
{
    return report->placed->space == report->scheduling->tracks->ids.home;
}

/* Returns the text for the message's fields, or NULL if there is to be no ftrace event. */
static struct text *begin_ftrace(struct report *report, unsigned field, int64_t emitter)
{
    const struct placed_event *placed = report->placed;
    if (!is_home(report) || placed->cpu < 0 || placed->cpu >= MAX_CPUS)
        return NULL;
    struct text *out =
        perfetto_packet_begin(report->scheduling->slices->packets, PF_PACKET_FTRACE_EVENTS);
    protobuf_signed(out, PF_BUNDLE_CPU, placed->cpu);
    report->event = protobuf_begin(out, PF_BUNDLE_EVENT);
    protobuf_unsigned(out, PF_FTRACE_TIMESTAMP, placed->time);
    protobuf_unsigned(out, PF_FTRACE_PID, emitter > 0 ? (uint32_t)emitter : 0);
    report->message = protobuf_begin(out, field);
    return out;
}

static void end_ftrace(struct report *report, struct text *out)
{
    protobuf_end(out, report->message);
    protobuf_end(out, report->event);
    perfetto_packet_end(report->scheduling->slices->packets);
}

static void copy_field(struct text *out, unsigned field, const struct report *report, enum use use)
{
    const struct value *value = &report->values[use];
    if (use == COMM || use == PREV_COMM) {
        if (value->kind == VALUE_STRING)
            protobuf_string_bytes(out, field, value->string.bytes, value->string.length);
    } else if (value->kind != VALUE_ABSENT) {
        int offset = use == PRIO || use == PREV_PRIO ? report->class->priority_offset : 0;
        protobuf_signed(out, field, (int64_t)(int32_t)number(report, use) - offset);
    }
}

static struct track *note_thread(struct report *report, enum use tid, enum use comm)
{
    if (number(report, tid) <= 0)
        return NULL;
    struct track *thread = perfetto_scheduling_thread(report->scheduling, report->placed,
                                                      number(report, tid), number(report, PID));
    if (!thread)
        return NULL;
    perfetto_track_set_name(report->scheduling->tracks, thread, &report->values[comm]);

    /* Without this, a process would keep the name of the shell that started it. */
    struct text *out =
        thread->is_renamed ? begin_ftrace(report, PF_FTRACE_TASK_RENAME, thread->id) : NULL;
    if (out) {
        copy_field(out, PF_RENAME_PID, report, tid);
        copy_field(out, PF_RENAME_NEW_COMM, report, comm);
        end_ftrace(report, out);
    }
    thread->is_renamed = false;
    return thread;
}

static void follow_switch(struct report *report)
{
    struct perfetto_scheduling *scheduling = report->scheduling;
    const struct placed_event *placed = report->placed;
    note_thread(report, PREV_TID, PREV_COMM);
    note_thread(report, TID, COMM);
    struct track *cpu =
        perfetto_track(scheduling->tracks, TRACK_CPU, placed->space, placed->cpu, NO_ID);
    if (cpu && placed->cpu != NO_ID) {
        cpu->running = number(report, TID);
        cpu->losses = scheduling->losses;
    }
    scheduling->skipped_a_host |= !is_home(report);

    struct text *out = begin_ftrace(report, PF_FTRACE_SCHED_SWITCH, number(report, PREV_TID));
    if (!out)
        return;
    copy_field(out, PF_SWITCH_PREV_COMM, report, PREV_COMM);
    copy_field(out, PF_SWITCH_PREV_PID, report, PREV_TID);
    copy_field(out, PF_SWITCH_PREV_PRIO, report, PREV_PRIO);
    protobuf_unsigned(
        out, PF_SWITCH_PREV_STATE,
        task_state_for_perfetto(&report->class->states, (uint64_t)number(report, PREV_STATE)));
    copy_field(out, PF_SWITCH_NEXT_COMM, report, COMM);
    copy_field(out, PF_SWITCH_NEXT_PID, report, TID);
    copy_field(out, PF_SWITCH_NEXT_PRIO, report, PRIO);
    end_ftrace(report, out);
}

static struct text *begin_task(struct report *report, unsigned field)
{
    struct text *out = begin_ftrace(report, field, report->placed->tid);
    if (out) {
        copy_field(out, PF_TASK_COMM, report, COMM);
        copy_field(out, PF_TASK_PID, report, TID);
        copy_field(out, PF_TASK_PRIO, report, PRIO);
    }
    return out;
}

static void follow_waking(struct report *report)
{
    struct text *out = begin_task(report, PF_FTRACE_SCHED_WAKING);
    if (!out)
        return;
    protobuf_unsigned(out, PF_WAKING_SUCCESS, true);
    copy_field(out, PF_WAKING_TARGET_CPU, report, TARGET_CPU);
    end_ftrace(report, out);
}

static void follow_free(struct report *report)
{
    retire(report->scheduling, report->placed, number(report, TID));
    struct text *out = begin_task(report, PF_FTRACE_SCHED_PROCESS_FREE);
    if (out)
        end_ftrace(report, out);
}

static void follow_exit(struct report *report)
{
    struct track *thread = note_thread(report, TID, COMM);
    if (thread)
        perfetto_slices_end_all(report->scheduling->slices, thread, report->placed->time);
}

static void follow_fork(struct report *report)
{
    int64_t tid = number(report, TID), pid = number(report, PID);
    retire(report->scheduling, report->placed, tid);
    note_thread(report, TID, COMM);
    /* Without the child's process there is no telling a thread from a process. */
    struct text *out =
        pid == NO_ID ? NULL : begin_ftrace(report, PF_FTRACE_TASK_NEWTASK, number(report, PARENT));
    if (!out)
        return;
    copy_field(out, PF_NEWTASK_PID, report, TID);
    copy_field(out, PF_NEWTASK_COMM, report, COMM);
    protobuf_unsigned(out, PF_NEWTASK_CLONE_FLAGS, pid == tid ? 0 : CLONE_THREAD);
    end_ftrace(report, out);
}

static void follow_state_dump(struct report *report)
{
    struct perfetto_packets *packets = report->scheduling->slices->packets;
    if (!note_thread(report, TID, COMM) || !is_home(report) || number(report, PID) <= 0)
        return;
    struct text *out = perfetto_packet_begin(packets, PF_PACKET_PROCESS_TREE);
    if (number(report, TID) == number(report, PID)) {
        size_t process = protobuf_begin(out, PF_TREE_PROCESSES);
        copy_field(out, PF_TREE_PROCESS_PID, report, PID);
        copy_field(out, PF_TREE_PROCESS_PPID, report, PARENT);
        copy_field(out, PF_TREE_PROCESS_CMDLINE, report, COMM);
        protobuf_end(out, process);
    }
    size_t thread = protobuf_begin(out, PF_TREE_THREADS);
    copy_field(out, PF_TREE_THREAD_TID, report, TID);
    copy_field(out, PF_TREE_THREAD_NAME, report, COMM);
    copy_field(out, PF_TREE_THREAD_TGID, report, PID);
    protobuf_end(out, thread);
    perfetto_packet_end_at(packets, report->placed->time);
}

/* perf puts "sched:" before the names, and says pid for tid. */
static const struct known_event {
    const char *name;
    void (*follow)(struct report *report);
    const char *fields[USE_COUNT];
} known_events[] = {
    {"sched_switch",
     follow_switch,
     {"next_comm", "next_tid", "next_prio", "prev_comm", "prev_tid", "prev_prio", "prev_state"}},
    {"sched:sched_switch",
     follow_switch,
     {"next_comm", "next_pid", "next_prio", "prev_comm", "prev_pid", "prev_prio", "prev_state"}},
    {"sched_wak*", follow_waking, {"comm", "tid", "prio", [TARGET_CPU] = "target_cpu"}},
    {"sched:sched_wak*", follow_waking, {"comm", "pid", "prio", [TARGET_CPU] = "target_cpu"}},
    {"sched_process_fork",
     follow_fork,
     {"child_comm", "child_tid", [PID] = "child_pid", [PARENT] = "parent_tid"}},
    {"sched:sched_process_fork", follow_fork, {"child_comm", "child_pid"}},
    {"sched_process_exit", follow_exit, {"comm", "tid"}},
    {"sched:sched_process_exit", follow_exit, {"comm", "pid"}},
    {"sched_process_free", follow_free, {"comm", "tid", "prio"}},
    {"sched:sched_process_free", follow_free, {"comm", "pid", "prio"}},
    {"lttng_statedump_process_state",
     follow_state_dump,
     {"name", "tid", [PID] = "pid", [PARENT] = "ppid"}},
};

/* Perfetto heeds only sched_waking. Where a trace has none, sched_wakeup stands in for it. */
static bool is_second_word_of_waking(const struct event_class *class)
{
    if (!glob_match("*sched_wakeup", class->name))
        return false;
    for (size_t i = 0; i < class->schema->events.count; i++)
        if (glob_match("*sched_waking", class->schema->events.items[i]->name))
            return true;
    return false;
}

static const struct known_event *recognise(const struct event_class *class)
{
    struct field tid;
    for (const struct known_event *known = known_events;
         known < known_events + COUNT_OF(known_events); known++)
        if (glob_match(known->name, class->name) &&
            field_find(&tid, class, known->fields[TID], IN_PAYLOAD))
            return is_second_word_of_waking(class) ? NULL : known;
    return NULL;
}

const struct scheduling_class *perfetto_scheduling_learn(struct perfetto_scheduling *scheduling,
                                                         const struct event_class *class)
{
    struct perfetto_ids *ids = &scheduling->tracks->ids;
    const struct known_event *known = recognise(class);
    if (!known)
        return NULL;
    struct scheduling_class *learnt = arena_allocate(&ids->packets->arena, sizeof(*learnt));
    if (!learnt) {
        perfetto_no_memory(ids->packets);
        return NULL;
    }
    learnt->follow = known->follow;
    learnt->priority_offset = strchr(known->name, ':') ? 0 : LTTNG_PRIORITY;
    learnt->states = task_state_bits_of(class->schema);
    for (int use = 0; use < USE_COUNT; use++)
        if (known->fields[use])
            field_find(&learnt->fields[use], class, known->fields[use], IN_PAYLOAD);

    if (known->follow == follow_switch && !ids->home) {
        const struct value *host = schema_env(class->schema, "hostname");
        ids->home = perfetto_ids_space(ids, host ? host : &(struct value){0}, 0);
        if (!ids->home)
            perfetto_no_memory(ids->packets);
    }
    return learnt;
}

void perfetto_scheduling_offer(struct perfetto_scheduling *scheduling,
                               const struct scheduling_class *class,
                               const struct placed_event *placed)
{
    struct report report = {scheduling, class, placed};
    for (int use = 0; use < USE_COUNT; use++)
        field_read(&class->fields[use], placed->event, &report.values[use]);
    class->follow(&report);
}
