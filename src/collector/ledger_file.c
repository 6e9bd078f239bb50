#include "collector/ledger_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/files.h"
#include "buffer/stamps.h"
#include "collector/metadata.h"

bool is_ledger_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, LEDGER_SUFFIX) == 0 && strlen(name) < FILE_NAME_MAX;
}

static bool reserve(const struct ledger *ledger, const void *start, size_t size)
{
    errno = posix_fallocate(ledger->fd, (const char *)start - (char *)ledger->file, (off_t)size);
    return errno == 0;
}

static bool grow(const struct ledger *ledger, struct ledger_area *area, const void *items,
                 size_t item_size, size_t most)
{
    size_t more = LEDGER_PAGE / item_size;
    if (more > most - area->capacity)
        more = most - area->capacity;
    if (!more ||
        !reserve(ledger, (const char *)items + area->capacity * item_size, more * item_size))
        return false;
    area->capacity += more;
    return true;
}

#define GROW(ledger, part)                                                               \
    grow(ledger, &(ledger)->part, (ledger)->file->part, sizeof((ledger)->file->part[0]), \
         COUNT_OF((ledger)->file->part))

/* Going beyond the limit would raise SIGXFSZ. */
static bool may_have_size(uint64_t size)
{
    struct rlimit limit;
    errno = EFBIG;
    return getrlimit(RLIMIT_FSIZE, &limit) < 0 || limit.rlim_cur >= size;
}

/* It is locked while it is still empty, so that nobody takes it for a dead collector's. */
static bool set_up(struct ledger *ledger)
{
    struct error error;
    if (!collector_lock_take(ledger->fd) || !may_have_size(sizeof(*ledger->file)) ||
        ftruncate(ledger->fd, sizeof(*ledger->file)) < 0 ||
        mapping_open(&ledger->mapping, ledger->fd, sizeof(*ledger->file), &error) < 0)
        return false;
    ledger->file = ledger->mapping.address;
    return reserve(ledger, ledger->file, LEDGER_PAGE) && GROW(ledger, samples) &&
           GROW(ledger, entries) && GROW(ledger, losses);
}

bool ledger_file_create(struct ledger *ledger, const struct runtime *runtime)
{
    *ledger = (struct ledger){.folder = runtime->folder};
    snprintf(ledger->name, sizeof(ledger->name), "%d-%" PRIu64 LEDGER_SUFFIX, getpid(),
             clock_ns(CLOCK_MONOTONIC));
    ledger->fd = openat(ledger->folder, ledger->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (ledger->fd < 0)
        return false;
    if (!set_up(ledger)) {
        int code = errno;
        ledger_file_remove(ledger);
        errno = code;
        return false;
    }
    struct ledger_header *header = &ledger->file->header;
    *header = (struct ledger_header){LEDGER_MAGIC, LEDGER_VERSION, (uint32_t)getpid(),
                                     runtime->only_pid, runtime->serves_all};
    (void)metadata_boot_id(header->boot);
    return true;
}

void ledger_file_remove(struct ledger *ledger)
{
    unlinkat(ledger->folder, ledger->name, 0);
    mapping_close(&ledger->mapping);
    close(ledger->fd);
    ledger->file = NULL;
}

void ledger_file_add_sample(struct ledger *ledger, struct clock_sample sample)
{
    struct ledger_area *ring = &ledger->samples;
    if (ring->next == ring->capacity && (ring->is_final || !GROW(ledger, samples)))
        *ring = (struct ledger_area){0, ring->capacity, true};
    struct clock_sample *slot = &ledger->file->samples[ring->next++];
    slot->ns = 0;
    ledger_in_order();
    slot->cycles = sample.cycles;
    ledger_in_order();
    slot->ns = sample.ns;
}

struct ledger_loss *ledger_file_next_loss(struct ledger *ledger)
{
    struct ledger_area *ring = &ledger->losses;
    if (ring->next == ring->capacity && (ring->is_final || !GROW(ledger, losses)))
        *ring = (struct ledger_area){0, ring->capacity, true};
    return &ledger->file->losses[ring->next++];
}

static struct ledger_entry *find_free_entry(struct ledger *ledger)
{
    struct ledger_area *table = &ledger->entries;
    for (size_t looks = 0; looks < table->capacity; looks++) {
        table->next = (table->next + 1) % table->capacity;
        if (ledger->file->entries[table->next].subject == ENTRY_FREE)
            return &ledger->file->entries[table->next];
    }
    size_t first_new = table->capacity;
    return GROW(ledger, entries) ? &ledger->file->entries[table->next = first_new] : NULL;
}

struct ledger_entry *ledger_file_add_entry(struct ledger *ledger, struct ledger_entry entry)
{
    struct ledger_header *header = &ledger->file->header;
    struct ledger_entry *slot = header->is_incomplete ? NULL : find_free_entry(ledger);
    if (!slot) {
        header->is_incomplete = 1;
        return NULL;
    }
    uint32_t subject = entry.subject;
    entry.subject = ENTRY_FREE;
    *slot = entry;
    ledger_in_order();
    slot->subject = subject;
    return slot;
}

void ledger_file_describe(struct ledger *ledger, const struct text *channels)
{
    struct ledger_header *header = &ledger->file->header;
    uint32_t present = header->extent & 1;
    struct ledger_extent old = header->extents[present];
    struct ledger_extent fresh = {
        .offset = channels->length <= old.offset ? 0 : old.offset + old.size,
        .size = (uint32_t)channels->length,
        .checksum = crc32c(0, channels->data, channels->length),
    };
    if (fresh.size == old.size && fresh.checksum == old.checksum)
        return;

    uint64_t start = sizeof(*ledger->file) + (uint64_t)fresh.offset;
    if (channels->failed || channels->length > LEDGER_CHANNELS_SIZE_MAX ||
        !may_have_size(start + fresh.size) ||
        !write_bytes_at(ledger->fd, channels->data, fresh.size, (off_t)start)) {
        header->is_incomplete = 1;
        fresh = (struct ledger_extent){0};
    }
    header->extents[!present] = fresh;
    ledger_in_order();
    header->extent = !present;
}
