#include "export/perfetto/perfetto_placing.h"

static inline int64_t read_integer(const struct field *field, const struct event *event,
                                   int64_t fallback)
{
    if (!field->type)
        return fallback;
    struct value value;
    field_read(field, event, &value);
    return value_integer_or(&value, fallback);
}

static struct value env_value(const struct event_class *class, const char *name)
{
    const struct value *value = schema_env(class->schema, name);
    return value ? *value : (struct value){0};
}

/* A kernel's events name threads as its first namespace does, whatever contexts were added. */
static void use_kernel_ids(struct thread_fields *thread, const struct event_class *class)
{
    if (!field_find(&thread->tid, class, "tid", IN_CONTEXTS) &&
        !field_find(&thread->tid, class, "perf_tid", IN_PAYLOAD))
        field_find(&thread->tid, class, "common_pid", IN_PAYLOAD);
    if (!field_find(&thread->pid, class, "pid", IN_CONTEXTS))
        field_find(&thread->pid, class, "perf_pid", IN_PAYLOAD);
    thread->pid_ns = thread->host = (struct field){0};
}

static bool has_switches(const struct schema *schema)
{
    for (size_t i = 0; i < schema->events.count; i++)
        if (strcmp(schema->events.items[i]->name, "sched_switch") == 0)
            return true;
    return false;
}

bool perfetto_is_kernel(const struct event_class *class)
{
    const char *domain = schema_env_string(class->schema, "domain");
    return domain && strcmp(domain, "kernel") == 0;
}

void perfetto_placing_prepare(struct perfetto_placing *placing, const struct event_class *class)
{
    struct value pid = env_value(class, "vpid");
    *placing = (struct perfetto_placing){
        .host = env_value(class, "hostname"),
        .process_name = env_value(class, "procname"),
        .pid = value_integer_or(&pid, NO_ID),
        .in_kernel = perfetto_is_kernel(class),
        .streams_are_cpus = schema_env(class->schema, "domain") != NULL, /* LTTng and perf */
    };
    thread_fields_find(&placing->thread, class);
    if (!field_find(&placing->cpu, class, "cpu_id", IN_CONTEXTS))
        field_find(&placing->cpu, class, "perf_cpu", IN_PAYLOAD);

    if (!placing->in_kernel)
        return;
    /* A vtid is the last resort, as it may be from any namespace. */
    struct thread_fields kernel = placing->thread;
    use_kernel_ids(&kernel, class);
    if (kernel.tid.type || !placing->thread.tid.type || has_switches(class->schema))
        placing->thread = kernel;
}

static struct track *without_thread(const struct perfetto_placing *placing,
                                    struct perfetto_tracks *tracks,
                                    const struct placed_event *placed, int64_t pid,
                                    const struct value *name)
{
    if (pid != NO_ID) {
        struct track *process = perfetto_track(tracks, TRACK_PROCESS, placed->space, pid, NO_ID);
        if (process && !process->name[0])
            perfetto_track_set_name(tracks, process, name);
    }
    if (placing->streams_are_cpus && placed->cpu != NO_ID)
        return perfetto_track(tracks, TRACK_CPU, placed->space, placed->cpu, pid);
    return perfetto_track(tracks, TRACK_STREAM, placed->space, (int64_t)event_stream(placed->event),
                          pid);
}

static struct track *choose_track(const struct perfetto_placing *placing,
                                  const struct slice_role *role,
                                  struct perfetto_scheduling *scheduling,
                                  struct placed_event *placed)
{
    const struct event *event = placed->event;
    struct perfetto_tracks *tracks = scheduling->tracks;
    if (placing->in_kernel && role->kind && role->kind->is_interrupt && placed->cpu != NO_ID)
        return perfetto_track(tracks, TRACK_INTERRUPTS, placed->space, placed->cpu, NO_ID);

    int64_t pid = read_integer(&placing->thread.pid, event, placing->pid);
    struct value name;
    field_read(&placing->thread.name, event, &name);
    if (placing->in_kernel && placed->tid == 0)
        return without_thread(placing, tracks, placed, NO_ID, &name);
    if (placed->tid == NO_ID)
        return without_thread(placing, tracks, placed, pid,
                              placing->process_name.kind ? &placing->process_name : &name);

    struct track *thread = perfetto_scheduling_thread(scheduling, placed, placed->tid, pid);
    if (thread)
        perfetto_track_set_name(tracks, thread,
                                name.kind || thread->name[0] ? &name : &placing->process_name);
    return thread;
}

struct track *perfetto_place(const struct perfetto_placing *placing, const struct slice_role *role,
                             struct perfetto_scheduling *scheduling, struct placed_event *placed)
{
    const struct event *event = placed->event;
    struct value host;
    field_read(&placing->thread.host, event, &host);
    placed->space = perfetto_ids_space(&scheduling->tracks->ids, host.kind ? &host : &placing->host,
                                       (uint64_t)read_integer(&placing->thread.pid_ns, event, 0));
    if (!placed->space)
        return NULL;
    placed->cpu = read_integer(&placing->cpu, event, NO_ID);
    placed->tid = read_integer(&placing->thread.tid, event, NO_ID);
    if (placed->tid == NO_ID && placing->in_kernel)
        placed->tid = perfetto_scheduling_running(scheduling, placed);

    struct track *track = choose_track(placing, role, scheduling, placed);
    if (track && !track->uuid)
        perfetto_track_describe(scheduling->tracks, track);
    return track;
}
