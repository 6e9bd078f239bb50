#include "snapshot/snapshot.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/units.h"

enum {
    WALK_DESCRIPTORS = 8,
    SUFFIX_MAX = 24
};

static uint64_t later(uint64_t one, uint64_t other)
{
    return one > other ? one : other;
}

#define EVERY_RING SIZE_MAX

/* Sums what the excerpts of a ring hold from `begin` on. */
static int measure(struct snapshot *snapshot, size_t ring, uint64_t begin,
                   struct excerpt_extent *sum)
{
    *sum = (struct excerpt_extent){.first = UINT64_MAX};
    for (size_t i = 0; i < snapshot->excerpts.count; i++) {
        struct excerpt *excerpt = &snapshot->excerpts.items[i];
        struct excerpt_extent extent;
        if (ring != EVERY_RING && excerpt->ring != ring)
            continue;
        if (excerpt_measure(excerpt, later(begin, excerpt->begin), &extent, &snapshot->error) < 0)
            return -1;
        sum->bytes += extent.bytes;
        sum->events += extent.events;
        sum->lost += extent.lost;
        sum->first = extent.first < sum->first ? extent.first : sum->first;
        sum->has_gaps |= extent.has_gaps;
        sum->cuts_loss |= extent.cuts_loss;
    }
    return 0;
}

/* Whether the ring takes no more than `bytes` within these times. It keeps the end. */
static int try_span(struct snapshot *snapshot, size_t ring, uint64_t begin, uint64_t end,
                    uint64_t bytes)
{
    struct excerpt_extent extent;
    for (size_t i = 0; i < snapshot->excerpts.count; i++)
        if (snapshot->excerpts.items[i].ring == ring)
            snapshot->excerpts.items[i].end = end;
    return measure(snapshot, ring, begin, &extent) < 0 ? -1 : extent.bytes <= bytes;
}

/* As the span's beginning moves on towards the core, its end comes as near from the other side. */
static uint64_t end_for(const struct snapshot_request *request, uint64_t begin)
{
    uint64_t end = request->end ? request->end : UINT64_MAX;
    if (!request->core_end)
        return end;
    uint64_t margin = request->core_begin > begin ? request->core_begin - begin : 0;
    return request->core_end + margin < end ? request->core_end + margin : end;
}

/* Narrows a ring's span to the widest in which it takes no more than `bytes`. */
static int shorten(struct snapshot *snapshot, size_t ring, uint64_t bytes)
{
    const struct snapshot_request *request = &snapshot->request;
    uint64_t too_early = 0, fits = INT64_MAX;
    while (fits - too_early > 1) {
        uint64_t middle = too_early + (fits - too_early) / 2;
        int result = try_span(snapshot, ring, middle, end_for(request, middle), bytes);
        if (result < 0)
            return -1;
        *(result ? &fits : &too_early) = middle;
    }
    for (size_t i = 0; i < snapshot->excerpts.count; i++) {
        struct excerpt *excerpt = &snapshot->excerpts.items[i];
        if (excerpt->ring != ring)
            continue;
        excerpt->begin = later(excerpt->begin, fits);
        excerpt->end = end_for(request, fits);
        if (excerpt->reached > excerpt->end)
            excerpt->reached = excerpt->end;
        excerpt->is_short = true;
    }
    return 0;
}

/* The bytes that a ring needs with no events, and how many more it needs for them all. */
struct demand {
    size_t ring;
    uint64_t least, more;
};

static int by_demand(const void *a, const void *b)
{
    uint64_t one = ((const struct demand *)a)->more, other = ((const struct demand *)b)->more;
    return (one > other) - (one < other);
}

static int refuse_size(struct snapshot *snapshot, uint64_t least)
{
    return error_fail(&snapshot->error,
                      "no event fits in its limit of %s, since its metadata alone takes %s\n"
                      "raise the limit.",
                      format_size(snapshot->request.max_size).string, format_size(least).string);
}

/* Each ring gets an equal share, and what a small one leaves goes to the others. */
static int fit_size(struct snapshot *snapshot)
{
    size_t count = snapshot->excerpts.items[snapshot->excerpts.count - 1].ring + 1;
    struct demand *demands = arena_allocate(&snapshot->arena, count * sizeof(*demands));
    struct excerpt_extent empty, whole;
    uint64_t least = 0, events = 0;
    if (!demands)
        return error_no_memory(&snapshot->error);
    for (size_t i = 0; i < count; i++) {
        if (measure(snapshot, i, INT64_MAX, &empty) < 0 || measure(snapshot, i, 0, &whole) < 0)
            return -1;
        demands[i] = (struct demand){i, empty.bytes, whole.bytes - empty.bytes};
        least += empty.bytes;
        events += whole.events;
    }
    if (least > snapshot->request.max_size)
        return refuse_size(snapshot, least);

    qsort(demands, count, sizeof(*demands), by_demand);
    uint64_t room = snapshot->request.max_size - least;
    for (size_t i = 0; i < count; i++) {
        const struct demand *demand = &demands[i];
        uint64_t share = room / (count - i);
        if ((demand->more > share && shorten(snapshot, demand->ring, demand->least + share) < 0) ||
            measure(snapshot, demand->ring, 0, &whole) < 0)
            return -1;
        room -= whole.bytes - demand->least;
    }
    if (measure(snapshot, EVERY_RING, 0, &whole) < 0)
        return -1;
    return events && !whole.events ? refuse_size(snapshot, least) : 0;
}

static int write_excerpt(struct snapshot *snapshot, struct excerpt *excerpt, const char *draft,
                         uint64_t start)
{
    struct error *error = &snapshot->error;
    struct excerpt_extent extent;
    struct sink *sink;
    snapshot->result.is_short |= excerpt->is_short;
    if (excerpt_measure(excerpt, excerpt->begin, &extent, error) < 0)
        return -1;
    if (!extent.bytes)
        return 0;

    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    if (snprintf(path, sizeof(path), "%s/%s", draft, excerpt->folder) >= (int)sizeof(path))
        return error_from_errno(error, "cannot make its folder");
    if (folder_sink_open(&sink, path, error) < 0)
        return -1;
    sink->prepare_end(sink); /* a snapshot that does not fit is removed, so it needs no reserve */
    struct framer *framer = framer_create(sink, NULL);
    if (!framer)
        return error_no_memory(error);

    int result = excerpt_write(excerpt, start, framer, error);
    struct framer_counts counts = framer_counts(framer);
    framer_free(framer);
    snapshot->result.events += counts.events;
    snapshot->result.replayed += counts.replayed;
    snapshot->result.bytes += counts.bytes;
    if (result == 0 && counts.has_failed)
        *error = counts.failure;
    return counts.has_failed ? -1 : result;
}

static int write_excerpts(struct snapshot *snapshot, const char *draft)
{
    struct excerpt_extent all;
    if (measure(snapshot, EVERY_RING, 0, &all) < 0)
        return -1;
    snapshot->result.lost = all.lost;
    snapshot->result.lost_is_exact = !all.has_gaps && !all.cuts_loss;
    uint64_t start = all.first == UINT64_MAX ? UINT64_MAX : all.first - 1;
    for (size_t i = 0; i < snapshot->excerpts.count; i++)
        if (write_excerpt(snapshot, &snapshot->excerpts.items[i], draft, start) < 0)
            return -1;
    return 0;
}

/* Readers pass over a folder whose name begins with a dot. */
static int make_draft(struct snapshot *snapshot, char draft[PATH_MAX])
{
    const char *path = snapshot->request.path, *slash = strrchr(path, '/');
    int parent = slash ? (int)(slash + 1 - path) : 0;
    for (unsigned i = 0;; i++) {
        errno = ENAMETOOLONG;
        if (snprintf(draft, PATH_MAX, "%.*s.unfinished-snapshot-%u", parent, path, i) < PATH_MAX &&
            make_folder(draft))
            return 0;
        if (errno != EEXIST)
            return error_from_errno(&snapshot->error, "cannot make its folder");
    }
}

static bool rename_to_new(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    /* Where the file system lacks that, an empty folder claims the name. */
    if ((errno != EINVAL && errno != ENOSYS) || mkdir(to, 0777) < 0)
        return false;
    if (rename(from, to) == 0)
        return true;
    int code = errno;
    rmdir(to);
    errno = code;
    return false;
}

static int publish(struct snapshot *snapshot, const char *draft)
{
    const char *wanted = snapshot->request.path;
    size_t size = strlen(wanted) + SUFFIX_MAX;
    char *path = arena_allocate(&snapshot->arena, size);
    if (!path)
        return error_no_memory(&snapshot->error);
    for (unsigned i = 1;; i++) {
        snprintf(path, size, i == 1 ? "%s" : "%s-%u", wanted, i);
        if (rename_to_new(draft, path))
            break;
        if (errno != EEXIST)
            return error_from_errno(&snapshot->error, "cannot name its folder");
    }
    snapshot->result.path = path;
    return 0;
}

static int remove_found(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int kind, __attribute__((unused)) struct FTW *walk)
{
    remove(path);
    return 0;
}

static int write_whole(struct snapshot *snapshot)
{
    const struct snapshot_request *request = &snapshot->request;
    char draft[PATH_MAX];
    if (snapshot->lacks_memory)
        return error_no_memory(&snapshot->error);
    if (!snapshot->excerpts.count)
        return error_fail(&snapshot->error, "no channel has been started, so it would be empty");
    for (size_t i = 0; i < snapshot->excerpts.count; i++)
        if (excerpt_open(&snapshot->excerpts.items[i], request->env, request->env_count,
                         &snapshot->error) < 0)
            return -1;
    if ((request->max_size && fit_size(snapshot) < 0) || make_draft(snapshot, draft) < 0)
        return -1;
    if (write_excerpts(snapshot, draft) == 0 && publish(snapshot, draft) == 0)
        return 0;
    nftw(draft, remove_found, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return -1;
}

void snapshot_write(struct snapshot *snapshot)
{
    struct error *error = &snapshot->error;
    const char *path = snapshot->request.path;
    if (write_whole(snapshot) < 0) {
        /* The cause's own words would name the draft, which is gone. */
        if (error->system_code)
            error_fill(error, ERROR_FAILED, error->system_code, "cannot write the snapshot %s",
                       path);
        else
            error_add_before(error, "cannot write the snapshot %s: ", path);
        snapshot->result = (struct snapshot_result){path, .error = error};
    }
    for (size_t i = 0; i < snapshot->excerpts.count; i++)
        excerpt_free(&snapshot->excerpts.items[i]);
    free(snapshot->excerpts.items);
}
