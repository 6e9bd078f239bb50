#include "collector/source.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "buffer/pool.h"
#include "buffer/record.h"
#include "buffer/selection.h"
#include "buffer/stamps.h"

static bool header_is_sound(const struct buffer_header *header)
{
    return header->pool_size == pool_size_for(header->pool_size) &&
           (header->clock == STAMPS_MONOTONIC ||
            (header->clock == STAMPS_CYCLES && EOSIN_HAS_CYCLES_));
}

int source_open_file_for(int folder, const char *name, int access)
{
    int fd = openat(folder, name, access | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat file, owner;
    if (fd >= 0 && (fstat(fd, &file) < 0 || fstat(folder, &owner) < 0 || !S_ISREG(file.st_mode) ||
                    file.st_uid != owner.st_uid)) {
        close(fd);
        errno = EPERM;
        return -1;
    }
    return fd;
}

int source_open(struct source **out, int fd, const char *file_name, struct error *error)
{
    struct source *source = calloc(1, sizeof(*source));
    if (!source) {
        close(fd);
        return error_no_memory(error);
    }
    source->fd = fd;
    snprintf(source->file_name, sizeof(source->file_name), "%s", file_name);

    struct buffer_header header = {0};
    struct stat status;
    if (pread(fd, &header, offsetof(struct buffer_header, selection), 0) < 0 ||
        fstat(fd, &status) < 0) {
        (void)error_from_errno(error, "cannot read its buffer");
        goto fail;
    }
    if (header.magic == BUFFER_MAGIC && header.version > BUFFER_VERSION) {
        (void)error_fail(error,
                         "its libeosin has buffer layout %u, and this eosin reads %d; "
                         "use a newer eosin",
                         header.version, BUFFER_VERSION);
        goto fail;
    }
    if (header.magic != BUFFER_MAGIC || !header_is_sound(&header) ||
        status.st_size < POOL_OFFSET + (off_t)header.pool_size) {
        (void)error_set(error, ERROR_DAMAGED, "its buffer is damaged (overwritten or truncated)");
        goto fail;
    }
    if (mapping_open(&source->mapping, fd, POOL_OFFSET + (size_t)header.pool_size, error) < 0)
        goto fail;

    source->file = source->mapping.address;
    source->identity = header.identity;
    source->identity.name[NAME_SIZE - 1] = '\0';
    source->identity.hostname[sizeof(source->identity.hostname) - 1] = '\0';
    source->uid = status.st_uid;
    source->gid = status.st_gid;
    source->clock = header.clock;
    source->groups = header.pool_size / GROUP_SIZE;
    source->born_selected = header.born_selected && !header.claims;
    source->known = calloc(source->groups, sizeof(*source->known));
    if (!source->known || !array_push(&source->events, (struct source_event){0})) {
        (void)error_no_memory(error);
        goto fail;
    }
    *out = source;
    return 0;
fail:
    source_close(source);
    return -1;
}

int source_claim(struct source *source, struct error *error)
{
    struct buffer_header *header = &source->file->header;
    if (!collector_lock_take(source->fd))
        return error_fail(error,
                          "another collector (process %u) is recording it, and there can be only "
                          "one; end that one first",
                          header->collector_pid);
    source->was_abandoned = atomic_exchange(&header->collector_pid, (uint32_t)getpid()) != 0;
    atomic_fetch_add(&header->claims, 1);
    return 0;
}

void source_let_go(struct source *source)
{
    static const struct selection nothing;
    source_publish(source, &nothing);

    /* A damaged file may hide descriptions. Holes are left alone, since a write would fill them. */
    size_t gates = source->damage ? EVENTS_MAX : source->events.count;
    for (size_t id = 0; id < gates; id++)
        if (id < source->events.count || source->file->gates[id])
            atomic_store_explicit(&source->file->gates[id], 0, memory_order_relaxed);
    pool_wake(source->file, INT_MAX);
}

void source_close(struct source *source)
{
    mapping_close(&source->mapping);
    if (source->fd >= 0)
        close(source->fd);
    free(source->events.items);
    free(source->runs.items);
    free(source->known);
    free(source);
}

void source_check(struct source *source)
{
    const struct buffer_header *header = &source->file->header;
    if (header->magic != BUFFER_MAGIC || header->pool_size != source->groups * GROUP_SIZE ||
        header->identity.pid != source->identity.pid)
        source_damaged(source, "its header was overwritten");
    struct stat status;
    if (source->mapping.vanished || (source->dead && fstat(source->fd, &status) == 0 &&
                                     (size_t)status.st_size < source->mapping.size))
        source->damage = "its file was truncated";
}

bool source_read_descriptions(struct source *source, struct kinds *kinds)
{
    /* Makes the descriptions visible. Pairs with the store in mirror_from(). */
    uint32_t end = atomic_load(&source->file->header.descriptions_size);
    uint32_t start = source->descriptions_read;
    if (end == start || source->damage)
        return false;

    char *copy = end > start && end <= DESCRIPTIONS_SIZE ? malloc(end - start) : NULL;
    if (copy)
        memcpy(copy, source->file->descriptions + start, end - start);
    uint32_t at = start;
    while (copy && end - at >= sizeof(struct description) && source->events.count < EVENTS_MAX) {
        const char *description = copy + (at - start);
        uint32_t size = load_u32(description);
        struct source_event event = {size <= end - at ? kinds_find_or_add(kinds, description, size)
                                                      : NULL};
        if (!event.kind || !array_push(&source->events, event))
            break;
        at += size;
    }
    free(copy);
    source->descriptions_read = at;
    if (at != end)
        source_damaged(source, "its events' descriptions were overwritten");
    return true;
}

void source_publish(struct source *source, const struct selection *selection)
{
    struct buffer_header *header = &source->file->header;
    uint32_t version = atomic_load(&header->selection_version) | 1;
    atomic_store(&header->selection_version, version);
    selection_copy(&header->selection, selection);
    atomic_store(&header->selection_version, version + 1);
}

/* A mere name is on if any event of that name is, as in the program's own set_gates(). */
static uint8_t gate_of_name(const struct source *source, const struct kind *name,
                            gate_function *gate_of, const void *context)
{
    uint8_t gate = 0;
    bool has_events = false;
    for (size_t id = 1; id < source->events.count; id++) {
        const struct kind *kind = source->events.items[id].kind;
        if (kind && !kind->is_only_name && strcmp(kind->stem, name->stem) == 0) {
            gate |= gate_of(context, source, kind);
            has_events = true;
        }
    }
    return has_events ? gate : gate_of(context, source, name);
}

void source_set_gates(struct source *source, gate_function *gate_of, const void *context)
{
    for (size_t id = 0; id < source->events.count; id++) {
        const struct kind *kind = source->events.items[id].kind;
        uint8_t gate;
        if (kind && kind->is_only_name)
            gate = gate_of_name(source, kind, gate_of, context);
        else
            gate = gate_of(context, source, kind);
        /* A store would take the line from the program's cache. */
        if (source->file->gates[id] != gate)
            atomic_store(&source->file->gates[id], gate);
    }
}

uint64_t source_take_lost(struct source *source, uint32_t id, uint64_t most)
{
    struct loss_count *count = &source->file->losses[id];
    uint64_t total = (uint64_t)atomic_load(&count->high) << 32;
    total |= atomic_load(&count->low);

    uint64_t *seen = &source->events.items[id].lost, more = total - *seen;
    if (total <= *seen)
        return 0;
    if (more > most) {
        source_damaged(source, "its loss counts were overwritten");
        return 0;
    }
    *seen = total;
    return more;
}
