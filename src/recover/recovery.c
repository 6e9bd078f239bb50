#include "recover/recovery.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "recover/upkeep.h"

/* One trace to write. Either of the two may be missing. */
struct errand {
    const uint8_t *uuid;
    struct plan *plan;
    bool has_trace;
};

/* A folder that has traces under it, or had. */
struct recovery_root {
    const char *path;
    struct catalogue catalogue;
    struct error trouble; /* of kind 0 if it could be searched */
    ARRAY(struct errand) jobs;
};

static bool is_within(const char *inner, const char *outer)
{
    char real_inner[PATH_MAX], real_outer[PATH_MAX];
    if (realpath(inner, real_inner))
        inner = real_inner;
    if (realpath(outer, real_outer))
        outer = real_outer;
    size_t length = strlen(outer);
    return length && !strncmp(inner, outer, length) && (!inner[length] || inner[length] == '/');
}

static struct recovery_root *find_root(struct recovery *recovery, const char *path)
{
    for (size_t i = 0; i < recovery->roots.count; i++)
        if (strcmp(recovery->roots.items[i]->path, path) == 0)
            return recovery->roots.items[i];
    struct recovery_root *root = arena_allocate(&recovery->arena, sizeof(*root));
    if (!root || !arena_push(&recovery->arena, &recovery->roots, root))
        return NULL;
    root->path = path;
    if (catalogue_scan(&root->catalogue, &path, 1, &root->trouble) == 0)
        root->trouble.kind = 0;
    return root;
}

static void add_job(struct recovery *recovery, struct recovery_root *root, const uint8_t *uuid,
                    struct plan *plan)
{
    struct errand job = {uuid, plan};
    for (size_t i = 0; i < root->catalogue.folders.count; i++)
        job.has_trace |= is_chunk_of(root->catalogue.folders.items[i], uuid);
    if (plan)
        plan->is_done = true;
    (void)arena_push(&recovery->arena, &root->jobs, job);
}

static int refuse_live(const char *path, const struct leftover *live, struct error *error)
{
    return error_fail(error,
                      "%s is still being recorded, by process %u\n"
                      "recover is for what a dead collector left. Stop the recording, or read the "
                      "trace as it is.",
                      path, live->header.pid);
}

static void tell_of_ledger(struct recovery *recovery, const struct leftover *leftover)
{
    note(recovery->notes, "the ledger %s/%s cannot be used: %s\nits buffers are left out.",
         leftover->folder, leftover->name, leftover->damage);
    recovery->met_damage = true;
}

/* The ledgers say where the traces are. */
static int survey_runtime(struct recovery *recovery, struct error *error)
{
    const struct leftover *live = NULL;
    for (size_t i = 0; i < recovery->leftovers.count; i++) {
        struct leftover *leftover = recovery->leftovers.items[i];
        if (leftover->is_live)
            live = leftover;
        else if (leftover->damage)
            tell_of_ledger(recovery, leftover);
        for (size_t p = 0; p < leftover->plans.count && !leftover->is_live; p++) {
            struct plan *plan = &leftover->plans.items[p];
            struct recovery_root *root =
                plan->head.is_spare ? NULL : find_root(recovery, plan->stored_in);
            if (root)
                add_job(recovery, root, plan->head.uuid, plan);
        }
    }
    return live && !recovery->roots.count && !recovery->met_damage
               ? refuse_live(recovery->folder, live, error)
               : 0;
}

/* Without a trace that can be read, a ledger's word on where it was has to do. */
static void add_traceless(struct recovery *recovery, struct recovery_root *root)
{
    for (size_t i = 0; i < recovery->leftovers.count; i++) {
        struct leftover *leftover = recovery->leftovers.items[i];
        for (size_t p = 0; p < leftover->plans.count && !leftover->is_live; p++) {
            struct plan *plan = &leftover->plans.items[p];
            if (!plan->is_done && *plan->stored_in && is_within(plan->stored_in, root->path))
                add_job(recovery, root, plan->head.uuid, plan);
        }
    }
}

static int survey_traces(struct recovery *recovery, struct error *error)
{
    struct recovery_root *root = find_root(recovery, recovery->folder);
    if (!root)
        return error_no_memory(error);
    const struct catalogue *catalogue = &root->catalogue;
    const struct plan *live = NULL;
    bool lacks_plan = false;
    for (size_t i = 0; i < catalogue->folders.count; i++) {
        const struct trace_folder *folder = catalogue->folders.items[i];
        if (folder->trace && !is_recording(folder) && !is_stub(folder))
            note(recovery->notes,
                 "%s is left out, since Eosin did not record it on a machine like "
                 "this; \"eosin export\" repairs any trace",
                 folder->path);
        if (!folder->trace || !is_first_chunk(catalogue, i))
            continue;
        struct plan *plan = leftovers_find_plan(&recovery->leftovers, folder->trace->schema->uuid);
        lacks_plan |= !plan;
        if (plan && plan->leftover->is_live)
            live = plan;
        else
            add_job(recovery, root, folder->trace->schema->uuid, plan);
    }
    if (root->trouble.kind || catalogue->unreadable.count)
        add_traceless(recovery, root);
    for (size_t i = 0; lacks_plan && i < recovery->leftovers.count; i++)
        if (recovery->leftovers.items[i]->damage && !recovery->leftovers.items[i]->is_live)
            tell_of_ledger(recovery, recovery->leftovers.items[i]);

    if (live && !root->jobs.count)
        return refuse_live(root->path, live->leftover, error);
    if (live)
        note(recovery->notes, "what process %u is still recording in %s is left out",
             live->leftover->header.pid, root->path);
    if (root->jobs.count)
        return 0;
    if (root->trouble.kind && (root->trouble.system_code || catalogue->folders.count)) {
        *error = root->trouble;
        return -1;
    }
    return error_fail(error,
                      "there is nothing to recover in %s\nname the folder of an Eosin trace or "
                      "session, a session's --shm-path, or the runtime folder of a recording "
                      "that was killed.",
                      root->path);
}

int recovery_survey(struct recovery *recovery, struct error *error)
{
    leftover_list *leftovers = &recovery->leftovers;
    if (recovery->runtime && access(recovery->runtime, R_OK | X_OK) < 0)
        return error_from_errno(error, "cannot open the runtime folder %s", recovery->runtime);
    if (leftovers_find(leftovers, recovery->folder, error) < 0)
        return -1;
    recovery->is_runtime = leftovers->count > 0;
    if (!recovery->is_runtime &&
        (recovery->runtime ? leftovers_find(leftovers, recovery->runtime, error)
                           : leftovers_find_usual(leftovers, error)) < 0)
        return -1;
    int result = (recovery->is_runtime ? survey_runtime : survey_traces)(recovery, error);
    return recovery->arena.failed ? error_no_memory(error) : result;
}

const char *recovery_find_reader_of(const struct recovery *recovery, const char *path)
{
    for (size_t i = 0; i < recovery->roots.count; i++)
        if (is_within(path, recovery->roots.items[i]->path))
            return recovery->roots.items[i]->path;
    return is_within(path, recovery->folder) ? recovery->folder : NULL;
}

static int do_job(struct recovery *recovery, const struct recovery_root *root,
                  const struct errand *job, const char *target, struct error *error)
{
    struct tail *tail = NULL;
    struct repair repair = {root->path, target, .notes = recovery->notes};
    repair.is_cut_short = recovery->met_damage && !job->plan;
    if (!job->has_trace)
        note(recovery->notes,
             "a trace that was being written in %s is gone or cannot be read, so "
             "only its last events are recovered",
             root->path);

    int result = job->plan ? tail_read(&tail, job->plan, recovery->notes, error) : 0;
    repair.tail = tail;
    if (result < 0 || repair_gather(&repair, &root->catalogue, job->uuid, error) < 0 ||
        repair_run(&repair, error) < 0)
        result = -1;
    struct recovered_trace done = {arena_string(&recovery->arena, repair.path), repair.counts};
    if (result == 0 && (!done.path || !arena_push(&recovery->arena, &recovery->traces, done)))
        result = error_no_memory(error);
    free(repair.chunks.items);
    tail_free(tail);
    return result;
}

static int write_root(struct recovery *recovery, const struct recovery_root *root,
                      const char *target, struct error *error)
{
    for (size_t i = 0; i < root->jobs.count; i++) {
        const struct errand *job = &root->jobs.items[i];
        struct text apart = {0};
        text_add(&apart, target);
        if (!job->has_trace && root->jobs.count > 1)
            text_format(&apart, "/%s", format_uuid(job->uuid).string);
        int result = apart.failed ? error_no_memory(error)
                                  : do_job(recovery, root, job, text_string(&apart), error);
        text_free(&apart);
        if (result < 0)
            return -1;
    }
    return 0;
}

/* Several recordings each get a folder, under the name that they had if that is free. */
static void name_target(const struct recovery *recovery, size_t index, const char *output,
                        struct text *target)
{
    const char *path = recovery->roots.items[index]->path, *slash = strrchr(path, '/');
    text_add(target, output);
    if (recovery->roots.count == 1)
        return;
    text_format(target, "/%.200s", slash && slash[1] && slash[1] != '.' ? slash + 1 : "trace");
    for (size_t length = target->length, repeat = 2;
         !target->failed && access(text_string(target), F_OK) == 0; repeat++) {
        target->length = length;
        text_format(target, "-%zu", repeat);
    }
}

static void tell_of_unreadable(struct recovery *recovery, const struct catalogue *catalogue)
{
    bool any = false;
    for (size_t i = 0; i < catalogue->folders.count; i++)
        any |= !catalogue->folders.items[i]->trace && !is_stub(catalogue->folders.items[i]);
    for (size_t i = 0; any && i < catalogue->unreadable.count; i++)
        note(recovery->notes, "%s", catalogue->unreadable.items[i].message);
    recovery->met_damage |= any;
}

int recovery_write(struct recovery *recovery, const char *output, struct error *error)
{
    if (!recovery->roots.count)
        return error_fail(error,
                          "no ledger in %s says what was being recorded\n"
                          "name the trace's folder, to have at least that mended.",
                          recovery->folder);
    int result = 0;
    for (size_t i = 0; i < recovery->roots.count && result == 0; i++) {
        const struct recovery_root *root = recovery->roots.items[i];
        struct text target = {0};
        name_target(recovery, i, output, &target);
        result = target.failed ? error_no_memory(error)
                               : write_root(recovery, root, text_string(&target), error);
        text_free(&target);
        tell_of_unreadable(recovery, &root->catalogue);
    }
    for (size_t i = 0; i < recovery->traces.count; i++)
        recovery->met_damage |= recovery->traces.items[i].counts.met_damage;
    return result;
}

int recovery_remove(struct recovery *recovery, bool discards, struct error *error)
{
    int removed = 0;
    for (size_t i = 0; i < recovery->leftovers.count; i++) {
        const struct leftover *leftover = recovery->leftovers.items[i];
        const struct plan *waiting = leftover_find_waiting(leftover);
        bool is_named = recovery->is_runtime;
        for (size_t p = 0; p < leftover->plans.count; p++)
            is_named |= leftover->plans.items[p].is_done;
        if (leftover->is_live || !is_named)
            continue;
        if (leftover->damage && !discards) {
            note(recovery->notes,
                 "the buffers of %s/%s are not removed, since they were not recovered\n"
                 "--discard removes them.",
                 leftover->folder, leftover->name);
            continue;
        }
        if (waiting)
            note(recovery->notes,
                 "the buffers are not removed, since they also hold the last events of %s\n"
                 "name %s to recover or discard all that is there.",
                 waiting->stored_in, leftover->folder);
        else if (leftover_remove(leftover, error) < 0)
            return -1;
        removed += !waiting;
    }
    return removed;
}

void recovery_free(struct recovery *recovery)
{
    for (size_t i = 0; i < recovery->roots.count; i++)
        catalogue_free(&recovery->roots.items[i]->catalogue);
    leftovers_free(&recovery->leftovers);
    arena_free(&recovery->arena);
}
