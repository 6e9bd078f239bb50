/* Takes on the processes whose buffers the watch has found. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "buffer/pool.h"
#include "collector/roster.h"

static bool has_open_gate(const struct source *source)
{
    for (size_t id = 1; id < source->events.count; id++)
        if (source->file->gates[id])
            return true;
    return false;
}

void source_note_kept_size(const struct source *source, const struct notes *notes)
{
    note(notes,
         PROCESS " keeps the buffer of %s that it started with\n"
                 "for another size, start it with EOSIN_BUFFER_SIZE set.",
         PROCESS_OF(source), format_size((uint64_t)source->groups * GROUP_SIZE).string);
}

/* Says what joining a running process cannot do. */
static void explain_joining(struct collector *collector, const struct source *source, bool was_held)
{
    uint32_t size = source->groups * GROUP_SIZE;
    bool is_chosen = collector->runtime->only_pid != 0;
    if (is_chosen ? collector->pool_size && collector->pool_size != size
                  : collector->pool_size > size)
        source_note_kept_size(source, collector->notes);
    if (source->was_abandoned)
        note(collector->notes,
             "an earlier recording of " PROCESS " was cut short; what it had not "
             "written is not part of this one",
             PROCESS_OF(source));
    if (was_held) {
        note(collector->notes, PROCESS " has come free, and is traced from now on",
             PROCESS_OF(source));
    } else if (collector->has_started && (is_chosen || has_open_gate(source))) {
        note(collector->notes, PROCESS " %s; any events before it was found are lost",
             PROCESS_OF(source),
             is_chosen ? "has a new buffer, as after an exec" : "started as the recording did");
        roster_lose_unknown_number(collector, source, collector->last_pass);
    }
}

/* For a process that was running before: what it holds already belongs to other recordings. */
static void join_late(struct collector *collector, struct source *source, bool was_held)
{
    source_read_descriptions(source, &collector->kinds);
    source_let_go(source);
    collector->lacks_memory |= runs_scan(source) < 0;
    runs_skip(source);
    runs_mark(source);
    runs_release(source);
    for (uint32_t id = 0; id < source->events.count; id++)
        source_take_lost(source, id, UINT64_MAX);
    source->file->header.too_large = source->file->header.no_space = 0;
    source->file->header.child_failure.code = 0;
    ledger_hold(collector, source);

    roster_meet_kinds(collector);
    roster_publish(collector, source);
    pool_wake(source->file, INT_MAX);
    explain_joining(collector, source, was_held);
    for (size_t i = 0; collector->has_started && i < collector->channels.count; i++)
        if (!collector->channels.items[i]->config.has_facts_last)
            roster_replay(collector, source, collector->channels.items[i], false);
}

static bool is_known(const struct collector *collector, const struct file_name *file)
{
    for (size_t i = 0; i < collector->sources.count; i++) {
        const struct source *source = collector->sources.items[i];
        if (source->place == file->place && strcmp(source->file_name, file->text) == 0)
            return true;
    }
    return refusals_have(&collector->refusals, file);
}

static void refuse(struct collector *collector, const struct file_name *file, uint32_t pid,
                   const char *name)
{
    collector->lacks_memory |=
        !refusals_add(&collector->refusals, file, pid, name, collector->refusal.message);
    roster_refuse(collector, pid, name);
}

bool runtime_passes_over(const struct runtime *runtime, const struct source *source)
{
    uint64_t pid_namespace = source->identity.namespaces[NAMESPACE_PID];
    return runtime->only_pid && ((pid_namespace && runtime->only_namespace &&
                                  pid_namespace != runtime->only_namespace) ||
                                 buffer_is_orphan(source->fd));
}

static int claim(struct source *source, struct error *error)
{
    if (place_has_own_collector(source->place))
        return error_fail(error, "the daemon of user %u is recording it, and there can be only one",
                          source->uid);
    return source_claim(source, error);
}

static void take_on(struct collector *collector, struct source *source, struct file_name file)
{
    bool was_held = file.was_held;
    source->place = file.place;
    file.was_held = false;
    if (runtime_passes_over(collector->runtime, source)) {
        collector->lacks_memory |= !refusals_add(&collector->refusals, &file, 0, NULL, NULL);
    } else if (claim(source, &collector->refusal) < 0) {
        file.was_held = !collector->runtime->only_pid;
        refuse(collector, &file, PROCESS_OF(source));
    } else if (!array_push(&collector->sources, source)) {
        collector->lacks_memory = true;
    } else {
        collector->processes++;
        /* The selection may have changed since a new process read it. */
        if (source->born_selected && collector->has_started && !collector->runtime->only_pid &&
            !was_held) {
            ledger_hold(collector, source);
            roster_publish(collector, source);
        } else {
            join_late(collector, source, was_held);
        }
        return;
    }
    source_close(source);
}

/* Returns false if the file is to be looked at again. */
static bool consider(struct collector *collector, struct file_name file)
{
    uint32_t pid = (uint32_t)strtoul(file.text, NULL, 10), only = collector->runtime->only_pid;
    if ((only && pid != only) || is_known(collector, &file))
        return true;

    /* Descriptors come free as dead processes are let go. */
    size_t most = collector->runtime->most_processes;
    if (most && collector->sources.count >= most && !collector->stopping)
        return false;
    int fd = source_open_file(file.place->folder, file.text);
    if (fd < 0 && errno == EMFILE && !collector->stopping)
        return false;
    if (fd < 0 && errno == ENOENT) {
        /* A library that is unloaded removes a buffer that no collector holds yet. */
        if (only && collector->has_started) {
            note(collector->notes,
                 "process %u has a new buffer, which went again before it could be read; any "
                 "events meant for it are lost",
                 pid);
            roster_lose_unknown_number(collector, NULL, collector->last_pass);
        }
        return true;
    }

    struct source *source;
    int opened = fd < 0
                     ? error_from_errno(&collector->refusal, "cannot open its buffer %s", file.text)
                     : source_open(&source, fd, file.text, &collector->refusal);
    if (opened == 0) {
        take_on(collector, source, file);
    } else {
        file.was_held = false;
        refuse(collector, &file, pid, NULL);
    }
    return true;
}

void roster_admit(struct collector *collector)
{
    struct watch *watch = &collector->watch;
    collector->lacks_memory |= !watch_update(watch);

    size_t kept = 0;
    for (size_t i = 0; i < watch->found.count; i++)
        if (!consider(collector, watch->found.items[i]))
            watch->found.items[kept++] = watch->found.items[i];
    watch->found.count = kept;
}
