#include "recover/upkeep.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/units.h"
#include "collector/runtime.h"
#include "recover/remains.h"

/* A file system is short of room with less than this, or than a quarter of its size if smaller. */
enum {
    AMPLE_ROOM = 256 << 20
};

static bool has_uncounted_losses(const struct leftover *leftover, struct source *source)
{
    for (uint32_t id = 0; id < source->events.count; id++) {
        const struct ledger_entry *entry =
            leftover_entry(leftover, source_key(source), ENTRY_LOSSES, id);
        if (source_take_lost(source, id, UINT64_MAX) > (entry ? entry->passed_on : 0))
            return true;
    }
    return false;
}

static bool was_unsettled(const struct leftover *leftover)
{
    for (size_t i = 0; i < leftover->losses.count; i++)
        if (leftover->losses.items[i].end > leftover->header.settled)
            return true;
    for (size_t i = 0; i < leftover->entries.count; i++)
        if (leftover->entries.items[i].subject == ENTRY_CHANNEL &&
            leftover->entries.items[i].released > leftover->header.settled)
            return true;
    return leftover->header.has_failed || leftover->header.is_incomplete;
}

int leftover_weigh(const struct leftover *leftover, struct worth *worth, struct error *error)
{
    struct remains remains;
    int result = remains_open(&remains, leftover, error);
    *worth = (struct worth){
        .has_news = leftover->damage || remains.unstored || remains.running ||
                    remains.casualties.count || was_unsettled(leftover),
        .unstored = remains.unstored,
        .occupied = remains.occupied,
        .running = remains.running,
    };
    for (size_t i = 0; i < remains.sources.count && !worth->has_news; i++)
        worth->has_news = remains.sources.items[i]->damage ||
                          has_uncounted_losses(leftover, remains.sources.items[i]);
    remains_close(&remains);
    return result;
}

/* As a collector would at its end, so that the program removes its own file when it exits. */
static void let_program_go(const struct source *seen)
{
    struct source *source;
    struct kinds kinds = {0};
    struct error error;
    int fd = source_open_file(seen->place->folder, seen->file_name);
    if (fd < 0 || source_open(&source, fd, seen->file_name, &error) < 0)
        return;
    if (source_claim(source, &error) == 0) {
        source_read_descriptions(source, &kinds);
        source_let_go(source);
        atomic_store(&source->file->header.collector_pid, 0);
    }
    source_close(source);
    kinds_free(&kinds);
}

static bool is_private(const struct leftover *leftover)
{
    char path[PATH_MAX];
    return realpath(leftover->folder, path) &&
           strncmp(strrchr(path, '/') + 1, PRIVATE_PREFIX, strlen(PRIVATE_PREFIX)) == 0;
}

int leftover_remove(const struct leftover *leftover, struct error *error)
{
    struct remains remains;
    int result = remains_open(&remains, leftover, error);
    if (result == 0 && unlinkat(remains.home.folder, leftover->name, 0) < 0 && errno != ENOENT)
        result = error_from_errno(error, "cannot remove %s/%s", leftover->folder, leftover->name);
    for (size_t i = 0; i < remains.sources.count && result == 0; i++) {
        const struct source *source = remains.sources.items[i];
        if (source->dead)
            unlinkat(source->place->folder, source->file_name, 0);
        else
            let_program_go(source);
    }
    if (result == 0 && is_private(leftover))
        runtime_remove_if_forsaken(AT_FDCWD, leftover->folder);
    remains_close(&remains);
    return result;
}

void plan_strike_out(const struct plan *plan)
{
    char path[PATH_MAX + FILE_NAME_MAX];
    snprintf(path, sizeof(path), "%s/%s", plan->leftover->folder, plan->leftover->name);
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    struct ledger_entry entry;
    for (off_t at = offsetof(struct ledger_file, entries);
         at < (off_t)offsetof(struct ledger_file, losses) &&
         pread(fd, &entry, sizeof(entry), at) == sizeof(entry);
         at += sizeof(entry)) {
        if (entry.subject == ENTRY_CHANNEL && entry.key == plan_key(plan)) {
            (void)write_bytes_at(fd, &(uint32_t){ENTRY_LET_GO}, sizeof(uint32_t), at);
            break;
        }
    }
    close(fd);
}

void leftover_add_word(const struct leftover *leftover, struct text *text)
{
    const char *trace = leftover->plans.count == 1 ? leftover->plans.items[0].stored_in : "";
    /* Another recording may have taken the trace's name since. */
    text_add_shell_word(text, is_private(leftover) || !*trace || access(trace, F_OK) < 0
                                  ? leftover->folder
                                  : trace);
}

static bool is_short_of_room(const char *folder)
{
    struct statvfs space;
    return statvfs(folder, &space) == 0 && space.f_bavail < space.f_blocks / 4 &&
           (uint64_t)space.f_bavail * space.f_frsize < AMPLE_ROOM;
}

/* Returns whether it stays. */
static bool tidy(const struct leftover *leftover, uint64_t *occupied, const struct notes *notes)
{
    struct worth worth;
    struct error error;
    if (leftover->is_live || leftover->status.st_uid != geteuid() ||
        leftover_weigh(leftover, &worth, &error) < 0)
        return false;
    if (!worth.has_news || time(NULL) - leftover->status.st_mtime > KEEP_SECONDS) {
        if (leftover_remove(leftover, &error) == 0 && worth.unstored)
            note(notes,
                 "after a week, the %s of events that a killed recording left in %s are removed",
                 format_size(worth.unstored).string, leftover->folder);
        return false;
    }
    if (worth.occupied && is_short_of_room(leftover->folder) &&
        leftover_remove(leftover, &error) == 0) {
        note(notes, "to make room, the %s of events that a killed recording left in %s are removed",
             format_size(worth.unstored).string, leftover->folder);
        return false;
    }
    *occupied += worth.occupied;
    return true;
}

void leftovers_tidy(const struct notes *notes)
{
    leftover_list list = {0};
    struct error error;
    struct text word = {0};
    uint64_t occupied = 0;
    size_t kept = 0;
    (void)leftovers_find_usual(&list, &error);
    for (size_t i = 0; i < list.count; i++) {
        if (!tidy(list.items[i], &occupied, notes))
            continue;
        kept++;
        word.length = 0;
        leftover_add_word(list.items[i], &word);
    }
    if (kept == 1)
        note(
            notes,
            "a recording was killed, and its last events are still in its programs' buffers\n"
            "\"eosin recover %s -o OUT --remove\" saves them; with --discard it only removes them.",
            text_string(&word));
    else if (kept)
        note(notes,
             "%zu recordings were killed, and their last events are still in their programs' "
             "buffers, which take at least %s\n\"eosin doctor\" lists them, and \"eosin recover\" "
             "saves or removes them.",
             kept, format_size(occupied).string);
    text_free(&word);
    leftovers_free(&list);
}
