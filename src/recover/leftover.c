#include "recover/leftover.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/files.h"
#include "collector/ledger_file.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

enum {
    DYING_MS = 2000,
    DYING_LOOK_MS = 10,
};

static int by_time(const void *a, const void *b)
{
    return COMPARE(((const struct clock_sample *)a)->ns, ((const struct clock_sample *)b)->ns);
}

static int by_key(const void *a, const void *b)
{
    const struct ledger_entry *one = a, *other = b;
    return one->key != other->key           ? COMPARE(one->key, other->key)
           : one->subject != other->subject ? COMPARE(one->subject, other->subject)
           : one->subject == ENTRY_LOSSES   ? COMPARE(one->number, other->number)
                                            : 0;
}

static int by_age(const void *a, const void *b)
{
    return COMPARE((*(struct leftover *const *)a)->status.st_mtime,
                   (*(struct leftover *const *)b)->status.st_mtime);
}

static void keep_items(struct leftover *leftover, const struct ledger_file *file)
{
    struct arena *arena = &leftover->arena;
    for (size_t i = 0; i < COUNT_OF(file->samples); i++)
        if (file->samples[i].ns)
            (void)arena_push(arena, &leftover->samples, file->samples[i]);
    for (size_t i = 0; i < COUNT_OF(file->entries); i++)
        if (file->entries[i].subject != ENTRY_FREE)
            (void)arena_push(arena, &leftover->entries, file->entries[i]);
    for (size_t i = 0; i < COUNT_OF(file->losses); i++)
        if (file->losses[i].end)
            (void)arena_push(arena, &leftover->losses, file->losses[i]);
    if (leftover->samples.count)
        qsort(leftover->samples.items, leftover->samples.count, sizeof(file->samples[0]), by_time);
    if (leftover->entries.count)
        qsort(leftover->entries.items, leftover->entries.count, sizeof(file->entries[0]), by_key);
}

static bool has_credible_times(const struct leftover *leftover)
{
    uint64_t bits = leftover->header.began | leftover->header.settled;
    for (size_t i = 0; i < leftover->samples.count; i++)
        bits |= leftover->samples.items[i].ns;
    for (size_t i = 0; i < leftover->losses.count; i++)
        bits |= leftover->losses.items[i].begin | leftover->losses.items[i].end;
    for (size_t i = 0; i < leftover->entries.count; i++)
        if (leftover->entries.items[i].subject == ENTRY_CHANNEL)
            bits |= leftover->entries.items[i].earlier | leftover->entries.items[i].earlier_event;
    for (size_t i = 0; i < leftover->plans.count; i++)
        bits |= leftover->plans.items[i].head.since;
    return bits < UPTIME_MAX;
}

/* These three return the damage, or NULL. */
static const char *read_items(struct leftover *leftover, int fd)
{
    struct ledger_file *file = malloc(sizeof(*file));
    leftover->arena.failed |= !file;
    bool is_whole = file && pread(fd, file, sizeof(*file), 0) == sizeof(*file);
    if (is_whole)
        keep_items(leftover, file);
    free(file);
    for (size_t i = 0; i < leftover->entries.count; i++)
        if (leftover->entries.items[i].subject > ENTRY_CHANNEL)
            return "its entries were overwritten";
    if (!has_credible_times(leftover))
        return "its times were overwritten";
    return is_whole ? NULL : "it is truncated";
}

static const char *read_plans(struct leftover *leftover, int fd)
{
    struct ledger_header *header = &leftover->header;
    if (pread(fd, header, sizeof(*header), 0) != sizeof(*header) || header->magic != LEDGER_MAGIC ||
        header->counter_count > COUNTERS_MAX)
        return "its header was overwritten";
    if (header->version != LEDGER_VERSION)
        return "it is of another version of eosin";

    struct ledger_extent extent = header->extents[header->extent & 1];
    char *bytes = extent.size <= LEDGER_CHANNELS_SIZE_MAX
                      ? arena_allocate(&leftover->arena, extent.size + 1)
                      : NULL;
    off_t offset = (off_t)sizeof(struct ledger_file) + extent.offset;
    if (!bytes || pread(fd, bytes, extent.size, offset) != (ssize_t)extent.size ||
        crc32c(0, bytes, extent.size) != extent.checksum ||
        !plans_parse(&leftover->plans, &leftover->arena, bytes, extent.size))
        return "its description of the channels is damaged";
    for (size_t i = 0; i < leftover->plans.count; i++)
        leftover->plans.items[i].leftover = leftover;
    return NULL;
}

static const char *read_ledger(struct leftover *leftover, int fd)
{
    const char *damage = read_plans(leftover, fd);
    if (!damage && !leftover->is_live)
        damage = read_items(leftover, fd);
    size_t kept = 0;
    for (size_t i = 0; !damage && i < leftover->plans.count; i++)
        if (!leftover_entry(leftover, plan_key(&leftover->plans.items[i]), ENTRY_LET_GO, 0))
            leftover->plans.items[kept++] = leftover->plans.items[i];
    leftover->plans.count = kept;
    return damage;
}

static bool is_listed(const leftover_list *list, const struct stat *status)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->status.st_ino == status->st_ino &&
            list->items[i]->status.st_dev == status->st_dev)
            return true;
    return false;
}

static bool has_been_killed(unsigned long pid)
{
    char line[128];
    unsigned long long pending = 0;
    snprintf(line, sizeof(line), "/proc/%lu/status", pid);
    FILE *status = fopen(line, "re");
    while (status && fgets(line, sizeof(line), status))
        if (strncmp(line, "ShdPnd:", strlen("ShdPnd:")) == 0)
            pending = strtoull(line + strlen("ShdPnd:"), NULL, 16);
    if (status)
        fclose(status);
    return pending >> (SIGKILL - 1) & 1;
}

/* kill returns before its victim has let go of the lock. A ledger's name begins with the pid. */
static bool is_held_for_long(int fd, const struct stat *status, const char *name)
{
    bool may_wait = status->st_uid == geteuid();
    for (int waited = 0; collector_lock_is_held(fd); waited += DYING_LOOK_MS) {
        if (!may_wait || waited >= DYING_MS || !has_been_killed(strtoul(name, NULL, 10)))
            return collector_lock_is_held(fd);
        usleep(DYING_LOOK_MS * 1000);
    }
    return false;
}

/* False if memory is short. An empty file is being made, or says nothing. */
static bool add_ledger(leftover_list *list, int fd, const char *folder, const char *name)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || !status.st_size ||
        is_listed(list, &status))
        return true;
    /* One that has been removed since it was opened is that of a collector that ended well. */
    bool is_live = is_held_for_long(fd, &status, name);
    if (fstat(fd, &status) < 0 || !status.st_nlink)
        return true;

    struct leftover *leftover = calloc(1, sizeof(*leftover));
    if (!leftover || !array_push(list, leftover)) {
        free(leftover);
        return false;
    }
    snprintf(leftover->folder, sizeof(leftover->folder), "%s", folder);
    snprintf(leftover->name, sizeof(leftover->name), "%.*s", FILE_NAME_MAX - 1, name);
    leftover->status = status;
    leftover->is_live = is_live;
    leftover->damage = read_ledger(leftover, fd);
    return !leftover->arena.failed;
}

static bool search(leftover_list *list, const char *path, bool goes_within)
{
    DIR *listing = opendir(path);
    bool has_memory = true;
    for (const struct dirent *entry; listing && has_memory && (entry = readdir(listing));) {
        char inner[PATH_MAX];
        int fd = is_ledger_name(entry->d_name)
                     ? openat(dirfd(listing), entry->d_name,
                              O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
                     : -1;
        if (fd >= 0) {
            has_memory = add_ledger(list, fd, path, entry->d_name);
            close(fd);
        } else if (goes_within && entry->d_type != DT_LNK &&
                   strncmp(entry->d_name, PRIVATE_PREFIX, strlen(PRIVATE_PREFIX)) == 0 &&
                   snprintf(inner, sizeof(inner), "%s/%s", path, entry->d_name) < PATH_MAX) {
            has_memory = search(list, inner, false);
        }
    }
    if (listing)
        closedir(listing);
    return has_memory;
}

static void find_successor(const leftover_list *list, struct leftover *leftover)
{
    leftover->until = UINT64_MAX;
    for (size_t i = 0; i < list->count; i++) {
        const struct ledger_header *other = &list->items[i]->header;
        if (!other->only_pid && other->began > leftover->header.began &&
            other->began < leftover->until && !strcmp(list->items[i]->folder, leftover->folder))
            leftover->until = other->began;
    }
}

int leftovers_find(leftover_list *list, const char *folder, struct error *error)
{
    if (!search(list, folder, true))
        return error_no_memory(error);
    for (size_t i = 0; i < list->count; i++)
        find_successor(list, list->items[i]);
    if (list->count)
        qsort(list->items, list->count, sizeof(struct leftover *), by_age);
    return 0;
}

int leftovers_find_usual(leftover_list *list, struct error *error)
{
    char path[FOLDER_PATH_MAX], usual[FOLDER_PATH_MAX];
    runtime_spare_path(path);
    if (leftovers_find(list, path, error) < 0 ||
        (folder_path(path) && leftovers_find(list, path, error) < 0))
        return -1;

    folder_usual_path(usual, 0);
    DIR *parent = geteuid() == 0 && strcmp(path, usual) == 0 ? opendir(USUAL_PARENT) : NULL;
    int result = 0;
    for (const struct dirent *entry; parent && result == 0 && (entry = readdir(parent));) {
        const char *digits = entry->d_name + strcspn(entry->d_name, "123456789");
        folder_usual_path(usual, (uint32_t)strtoul(digits, NULL, 10));
        if (entry->d_type != DT_LNK && strcmp(usual + sizeof(USUAL_PARENT), entry->d_name) == 0)
            result = leftovers_find(list, usual, error);
    }
    if (parent)
        closedir(parent);
    return result;
}

void leftovers_free(leftover_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        arena_free(&list->items[i]->arena);
        free(list->items[i]);
    }
    free(list->items);
    *list = (leftover_list){0};
}

struct plan *leftovers_find_plan(const leftover_list *list, const uint8_t *uuid)
{
    for (size_t i = 0; i < list->count; i++)
        for (size_t p = 0; p < list->items[i]->plans.count; p++)
            if (memcmp(list->items[i]->plans.items[p].head.uuid, uuid, UUID_SIZE) == 0)
                return &list->items[i]->plans.items[p];
    return NULL;
}

const struct plan *leftover_find_waiting(const struct leftover *leftover)
{
    for (size_t i = 0; i < leftover->plans.count; i++)
        if (!leftover->plans.items[i].is_done && !leftover->plans.items[i].head.is_spare)
            return &leftover->plans.items[i];
    return NULL;
}

const struct ledger_entry *leftover_entry(const struct leftover *leftover, uint64_t key,
                                          enum ledger_subject subject, uint32_t number)
{
    struct ledger_entry wanted = {subject, number, key};
    return leftover->entries.count ? bsearch(&wanted, leftover->entries.items,
                                             leftover->entries.count, sizeof(wanted), by_key)
                                   : NULL;
}

bool is_this_boot(const uint8_t *boot)
{
    uint8_t present[UUID_SIZE] = {0};
    (void)metadata_boot_id(present);
    return memcmp(boot, present, UUID_SIZE) == 0;
}
