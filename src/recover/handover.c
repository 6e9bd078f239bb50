#include "recover/handover.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "recover/repair.h"
#include "recover/upkeep.h"

/* How long one output may keep the daemon from starting. */
enum {
    PATIENCE_SECONDS = 5
};

/* It is left to its thread if that does not end in time. */
struct completion {
    struct owner owner;
    struct tail *tail;
    struct repair repair;
    struct error error;
    int result;
};

static void ignore_note(__attribute__((unused)) void *context,
                        __attribute__((unused)) const char *message)
{
}

/* Other readers would refuse all that is above such a folder. */
static void remove_stubs(const struct catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->folders.count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof(path), "%s/metadata", catalogue->folders.items[i]->path);
        if (is_stub(catalogue->folders.items[i]))
            unlink(path);
    }
}

static int complete(struct completion *completion, struct error *error)
{
    struct repair *repair = &completion->repair;
    const uint8_t *uuid = completion->tail->plan->head.uuid;
    struct catalogue catalogue = {0};
    char apart[PATH_MAX];
    if (!owner_become(&completion->owner))
        return error_from_errno(error, "cannot act as user %u", completion->owner.uid);

    /* The daemon may have died before the trace was begun. */
    int result = catalogue_scan(&catalogue, &repair->root, 1, error) < 0 && error->system_code
                     ? -1
                     : repair_gather(repair, &catalogue, uuid, error);
    remove_stubs(&catalogue);
    snprintf(apart, sizeof(apart), "%s/recovered-%s", repair->root, format_uuid(uuid).string);
    repair->target = repair->chunks.count ? NULL : apart;
    if (result == 0)
        result = repair_run(repair, error);
    repair->target = NULL;
    free(repair->chunks.items);
    catalogue_free(&catalogue);
    return result;
}

static void *run(void *argument)
{
    struct completion *completion = argument;
    completion->result = complete(completion, &completion->error);
    return NULL;
}

/* On a thread, which alone takes the owner's rights. Returns 1 if that does not end in time. */
static int run_as_owner(struct completion *completion, struct error *error)
{
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, run, completion)))
        return error_from_errno(error, "cannot start a thread");
    if (pthread_timedjoin_np(thread, NULL, &(struct timespec){time(NULL) + PATIENCE_SECONDS + 1})) {
        pthread_detach(thread);
        error_fill(error, ERROR_FAILED, 0, "it is not done after %d seconds", PATIENCE_SECONDS);
        return 1;
    }
    *error = completion->error;
    return completion->result;
}

static void complete_plan(struct handover *handover, struct plan *plan, const struct owner *owner)
{
    static const struct notes unheard = {ignore_note};
    struct error error;
    struct completion *completion = calloc(1, sizeof(*completion));
    int result = completion ? tail_read(&completion->tail, plan, handover->notes, &error)
                            : error_no_memory(&error);
    if (result == 0) {
        completion->owner = *owner;
        completion->repair =
            (struct repair){plan->stored_in, .tail = completion->tail, .notes = &unheard};
        result = run_as_owner(completion, &error);
    }
    plan->is_done = result == 0;
    if (plan->is_done)
        plan_strike_out(plan);
    handover->is_stuck |= result > 0;
    if (result != 0)
        note(handover->notes, "cannot add the last events before the restart to %s: %s",
             plan->stored_in, error.message);
    else if (completion->repair.counts.added)
        note(handover->notes, "%s events from before the restart are added to the trace in %s",
             format_count(completion->repair.counts.added).string, plan->stored_in);
    if (completion && result <= 0) {
        tail_free(completion->tail);
        free(completion);
    }
}

void handover_begin(struct handover *handover, const char *runtime)
{
    struct error error;
    if (leftovers_find(&handover->leftovers, runtime, &error) < 0)
        note(handover->notes, "cannot look for what an earlier daemon left: %s", error.message);
}

void handover_complete(struct handover *handover, const char *folder, const struct owner *owner)
{
    for (size_t i = 0; folder && i < handover->leftovers.count; i++) {
        struct leftover *leftover = handover->leftovers.items[i];
        if (leftover->is_live || leftover->status.st_uid != geteuid())
            continue;
        for (size_t p = 0; p < leftover->plans.count; p++) {
            struct plan *plan = &leftover->plans.items[p];
            if (!plan->is_done && strcmp(plan->stored_in, folder) == 0)
                complete_plan(handover, plan, owner);
        }
    }
}

void handover_end(struct handover *handover)
{
    struct error error;
    for (size_t i = 0; i < handover->leftovers.count; i++) {
        const struct leftover *leftover = handover->leftovers.items[i];
        size_t done = 0;
        for (size_t p = 0; p < leftover->plans.count; p++)
            done += leftover->plans.items[p].is_done;
        if (done && done == leftover->plans.count && leftover_remove(leftover, &error) < 0)
            note(handover->notes, "%s", error.message);
    }
    if (!handover->is_stuck)
        leftovers_free(&handover->leftovers);
}
