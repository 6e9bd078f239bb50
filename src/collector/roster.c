#include "collector/roster.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "buffer/pool.h"
#include "buffer/stamps.h"
#include "collector/replay.h"

#define PROCESS "process %u (%s)"
#define PROCESS_OF(source) (source)->identity.pid, (source)->identity.name

enum {
    REFUSALS_TOLD = 5
};

/* No machine drops events faster than this, so a higher count has been overwritten. */
enum {
    DROPS_PER_NS = 64
};

static void lose_unknown_number(struct collector *collector, uint64_t begin)
{
    for (size_t i = 0; i < collector->sessions.count; i++)
        trace_writer_lose(&collector->sessions.items[i]->writer, 0, begin,
                          clock_ns(CLOCK_MONOTONIC));
}

/* Call with the cause in `collector->refusal`. */
static void refuse(struct collector *collector, uint32_t pid, const char *name)
{
    error_add_before(&collector->refusal,
                     name ? PROCESS " is not traced: " : "process %u is not traced: ", pid, name);
    /* The one process that was asked for is its owner's to report, as an error. */
    bool is_first_look = collector->runtime->only_pid && !collector->processes;
    if (collector->untraced++ < REFUSALS_TOLD && !is_first_look)
        note(collector->notes, "%s", collector->refusal.message);
    if (collector->refusal.kind == ERROR_DAMAGED)
        lose_unknown_number(collector, collector->last_pass);
}

static void refuse_for_failure(struct collector *collector, struct failure *failure)
{
    failure->name[NAME_SIZE - 1] = '\0';
    error_fill(&collector->refusal, ERROR_FAILED, (int)failure->code,
               "it cannot make its buffer in %s", collector->runtime->path);
    error_add_after(&collector->refusal, "\n%s", runtime_remedy((int)failure->code));
    refuse(collector, failure->pid, failure->name);
}

bool roster_meet_events(struct collector *collector, struct source *source)
{
    if (!source_read_descriptions(source, &collector->kinds))
        return true;
    for (size_t i = 0; i < collector->sessions.count; i++)
        if (!session_meet(collector->sessions.items[i], &collector->kinds))
            return false;
    if (!source->damage)
        source_set_gates(source, &collector->selection);
    return !collector->kinds.arena.failed;
}

void roster_count_losses(struct collector *collector, struct source *source, uint64_t begin,
                         uint64_t end)
{
    uint64_t most = (end - collector->began + NS_PER_S) * DROPS_PER_NS;
    for (uint32_t id = 0; id < source->events.count && !source->damage; id++) {
        uint64_t lost = source_take_lost(source, id, most);
        for (size_t i = 0; lost && i < collector->sessions.count; i++)
            session_lose(collector->sessions.items[i], source->events.items[id].kind, lost, begin,
                         end);
    }
}

/* At the watermark, which is before all the process's events and after all that is written. */
static bool replay_facts(struct collector *collector, struct source *source)
{
    struct fact_list facts = {0};
    struct error error;
    bool has_memory = source_read_facts(source, &facts, &error) == 0;

    struct thread thread;
    thread_set(&thread, &source->identity, source->identity.pid, source->identity.name);
    for (size_t i = 0; i < facts.records.count && !source->damage; i++) {
        facts.records.items[i].time = collector->merge.watermark;
        facts.records.items[i].thread = &thread;
        for (size_t s = 0; s < collector->sessions.count; s++)
            session_replay(collector->sessions.items[s], &facts.records.items[i]);
    }
    fact_list_free(&facts);
    return has_memory;
}

/* Says what joining a running process cannot do. */
static void explain_joining(struct collector *collector, const struct source *source)
{
    uint32_t size = source->groups * GROUP_SIZE;
    if (collector->pool_size && collector->pool_size != size)
        note(collector->notes,
             PROCESS " keeps the buffer of %s that it started with\n"
                     "for another size, start it with EOSIN_BUFFER_SIZE set.",
             PROCESS_OF(source), format_size(size).string);
    if (source->was_abandoned)
        note(collector->notes,
             "an earlier recording of " PROCESS " was cut short; what it had not "
             "written is not part of this one",
             PROCESS_OF(source));
    if (collector->has_started) {
        note(collector->notes,
             PROCESS " has a new buffer, as after an exec; any events before it "
                     "was found are lost",
             PROCESS_OF(source));
        lose_unknown_number(collector, collector->last_pass);
    }
}

/* For a process that was running before: what it holds already belongs to other recordings. */
static bool join_late(struct collector *collector, struct source *source)
{
    explain_joining(collector, source);
    source_read_descriptions(source, &collector->kinds);
    source_let_go(source);
    if (runs_scan(source) < 0)
        return false;
    runs_skip(source);
    runs_release(source);
    for (uint32_t id = 0; id < source->events.count; id++)
        source_take_lost(source, id, UINT64_MAX);
    source->file->header.too_large = source->file->header.no_space = 0;
    source->file->header.child_failure.code = 0;

    for (size_t i = 0; i < collector->sessions.count; i++)
        if (!session_meet(collector->sessions.items[i], &collector->kinds))
            return false;
    source_publish(source, &collector->selection);
    source_set_gates(source, &collector->selection);
    pool_wake(source->file, INT_MAX);
    return roster_meet_events(collector, source) && replay_facts(collector, source);
}

static bool is_known(const struct collector *collector, const char *name)
{
    for (size_t i = 0; i < collector->sources.count; i++)
        if (strcmp(collector->sources.items[i]->file_name, name) == 0)
            return true;
    for (size_t i = 0; i < collector->passed_over.count; i++)
        if (strcmp(collector->passed_over.items[i].text, name) == 0)
            return true;
    return false;
}

/* Opens nothing that the folder's owner could not: root may be looking into a user's folder. */
static int open_buffer(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat file, owner;
    if (fd >= 0 && (fstat(fd, &file) < 0 || fstat(folder, &owner) < 0 || !S_ISREG(file.st_mode) ||
                    file.st_uid != owner.st_uid)) {
        close(fd);
        errno = EPERM;
        return -1;
    }
    return fd;
}

enum outcome {
    TAKEN,
    PASSED_OVER,
    GONE,
    NOT_YET,
    NO_MEMORY
};

static enum outcome take_on(struct collector *collector, struct source *source)
{
    const struct runtime *runtime = collector->runtime;
    uint64_t pid_namespace = source->identity.namespaces[NAMESPACE_PID];
    bool is_other =
        runtime->only_pid &&
        ((pid_namespace && runtime->only_namespace && pid_namespace != runtime->only_namespace) ||
         buffer_is_orphan(source->fd));
    if (is_other || source_claim(source, &collector->refusal) < 0) {
        if (!is_other)
            refuse(collector, PROCESS_OF(source));
        source_close(source);
        return PASSED_OVER;
    }
    if (!array_push(&collector->sources, source)) {
        source_close(source);
        return NO_MEMORY;
    }
    collector->processes++;
    if (source->born_selected && runtime->is_private)
        return TAKEN;
    return join_late(collector, source) ? TAKEN : NO_MEMORY;
}

static enum outcome consider(struct collector *collector, const char *name)
{
    uint32_t pid = (uint32_t)strtoul(name, NULL, 10), only = collector->runtime->only_pid;
    if ((only && pid != only) || is_known(collector, name))
        return GONE;

    struct source *source;
    int fd = open_buffer(collector->runtime->folder, name);
    if (fd < 0 && errno == ENOENT) {
        /* A library that is unloaded removes a buffer that no collector holds yet. */
        if (only && collector->has_started) {
            note(collector->notes,
                 "process %u has a new buffer, which went again before it could be read; any "
                 "events meant for it are lost",
                 pid);
            lose_unknown_number(collector, collector->last_pass);
        }
        return GONE;
    }
    /* Descriptors come free as dead processes are let go. */
    if (fd < 0 && errno == EMFILE && !collector->stopping)
        return NOT_YET;
    int opened = fd < 0 ? error_from_errno(&collector->refusal, "cannot open its buffer %s", name)
                        : source_open(&source, fd, name, &collector->refusal);
    if (opened < 0) {
        refuse(collector, pid, NULL);
        return PASSED_OVER;
    }
    return take_on(collector, source);
}

bool roster_admit(struct collector *collector)
{
    struct watch *watch = &collector->watch;
    if (!watch_update(watch))
        return false;

    size_t kept = 0;
    for (size_t i = 0; i < watch->found.count; i++) {
        enum outcome outcome = consider(collector, watch->found.items[i].text);
        if (outcome == NO_MEMORY ||
            (outcome == PASSED_OVER && !array_push(&collector->passed_over, watch->found.items[i])))
            return false;
        if (outcome == NOT_YET)
            watch->found.items[kept++] = watch->found.items[i];
    }
    watch->found.count = kept;
    return true;
}

static void hear_trouble(struct collector *collector, struct source *source)
{
    struct buffer_header *header = &source->file->header;
    collector->met_too_large |= header->too_large != 0;
    if (header->no_space && !collector->met_no_space) {
        collector->met_no_space = true;
        note(collector->notes, "the buffer of " PROCESS " cannot grow in %s: %s\n%s",
             PROCESS_OF(source), collector->runtime->path, strerror(ENOSPC),
             runtime_remedy(ENOSPC));
    }
    struct failure failure = header->child_failure;
    if (failure.code) {
        header->child_failure.code = 0;
        refuse_for_failure(collector, &failure);
    }
}

void roster_make_rounds(struct collector *collector)
{
    struct failure failure;
    if (runtime_take_failure(collector->runtime, &failure))
        refuse_for_failure(collector, &failure);

    for (size_t i = 0; i < collector->sources.count; i++) {
        struct source *source = collector->sources.items[i];
        source->dead = source->dead || buffer_is_orphan(source->fd);
        source_check(source);
        if (!source->damage)
            hear_trouble(collector, source);
    }
}

static void dismiss(struct collector *collector, struct source *source)
{
    struct buffer_header *header = &source->file->header;
    roster_count_losses(collector, source, collector->last_pass, clock_ns(CLOCK_MONOTONIC));
    source_check(source);
    if (source->damage) {
        note(collector->notes,
             "the buffer of " PROCESS " is damaged: %s\n"
             "it is no longer traced, and an unknown number of its events is lost; look for a "
             "stray write in it.",
             PROCESS_OF(source), source->damage);
        lose_unknown_number(collector, collector->merge.watermark);
        struct file_name name;
        memcpy(name.text, source->file_name, sizeof(name.text));
        (void)array_push(&collector->passed_over, name); /* else it is found damaged again */
    } else if (header->facts_refused) {
        note(collector->notes,
             PROCESS " could not keep %u facts of eosin_state(), which has %s for them\n"
                     "recordings that start later lack those; withdraw old ones with "
                     "eosin_state_clear().",
             PROCESS_OF(source), header->facts_refused, format_size(FACTS_SIZE).string);
    }

    if (source->dead) {
        unlinkat(collector->runtime->folder, source->file_name, 0);
    } else {
        source_let_go(source);
        atomic_store(&header->collector_pid, 0);
    }
    runs_forget(source);
    source_close(source);
}

void roster_dismiss(struct collector *collector, bool all)
{
    size_t kept = 0;
    for (size_t i = 0; i < collector->sources.count; i++) {
        struct source *source = collector->sources.items[i];
        if (all || source->damage || (source->dead && !source->runs.count))
            dismiss(collector, source);
        else
            collector->sources.items[kept++] = source;
    }
    collector->sources.count = kept;
}
