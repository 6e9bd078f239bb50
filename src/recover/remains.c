#include "recover/remains.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"

#define TAKEN "another recording has taken its buffer over"

struct search {
    struct remains *remains;
    bool *is_found; /* for each of the ledger's entries */
    bool lacks_memory;
};

static bool add_casualty(struct remains *remains, uint32_t pid, const char *cause, bool is_damaged)
{
    return array_push(&remains->casualties, (struct casualty){pid, cause, is_damaged});
}

/* A buffer's name has the time of its making, in two halves. */
static bool is_born_under(const struct leftover *leftover, const char *name)
{
    char *rest = strchr(name, '-');
    uint64_t birth = rest ? (uint64_t)strtoul(rest + 1, &rest, 10) << 32 : 0;
    if (!rest || *rest != '-')
        return false;
    birth |= strtoul(rest + 1, NULL, 10);
    return !leftover->header.only_pid && birth >= leftover->header.began && birth < leftover->until;
}

/* The collector had not found it yet, or was killed as it took it on. */
static bool was_awaited(const struct leftover *leftover, const struct buffer_header *header)
{
    return header->born_selected &&
           (!header->claims ||
            (header->claims == 1 && header->collector_pid == leftover->header.pid));
}

/* The chunks first and then the descriptions, so that every record found has its description. */
static bool take_in(struct remains *remains, struct source *source)
{
    struct stat status;
    source->dead = buffer_is_orphan(source->fd);
    remains->running += !source->dead;
    if (source->dead && fstat(source->fd, &status) == 0)
        remains->occupied += (uint64_t)status.st_blocks * 512;
    /* The mapping would keep the lock that the test has taken. */
    flock(source->fd, LOCK_UN);
    close(source->fd);
    source->fd = -1;

    if (runs_scan(source) < 0)
        return false;
    source_read_descriptions(source, &remains->kinds);
    for (size_t i = 0; i < source->runs.count; i++)
        remains->unstored += source->runs.items[i]->published - source->runs.items[i]->position;
    return !remains->kinds.arena.failed;
}

static bool consider(struct search *search, const struct place *place, const char *name)
{
    struct remains *remains = search->remains;
    const struct leftover *leftover = remains->leftover;
    uint64_t key = ledger_key(name, strlen(name));
    const struct ledger_entry *held = leftover_entry(leftover, key, ENTRY_HELD, 0);
    if (!held && (leftover_entry(leftover, key, ENTRY_LET_GO, 0) || !is_born_under(leftover, name)))
        return true;
    if (held)
        search->is_found[held - leftover->entries.items] = true;

    struct source *source;
    struct error error;
    uint32_t pid = (uint32_t)strtoul(name, NULL, 10);
    int fd = source_open_file_for(place->folder, name, O_RDONLY);
    if (fd < 0)
        return add_casualty(remains, pid, "its buffer cannot be opened", false);
    if (source_open(&source, fd, name, &error) < 0)
        return error.system_code != ENOMEM &&
               add_casualty(remains, pid, "its buffer was overwritten or truncated", true);

    const struct buffer_header *header = &source->file->header;
    bool is_ours = held ? header->claims == held->claims : was_awaited(leftover, header);
    source->place = place;
    if (is_ours && array_push(&remains->sources, source))
        return take_in(remains, source);
    source_close(source);
    return !is_ours && (!held || add_casualty(remains, pid, TAKEN, false));
}

static void search_place(struct search *search, const struct place *place)
{
    DIR *listing = open_listing(place->folder, ".");
    if (!listing)
        return;
    for (const struct dirent *entry; !search->lacks_memory && (entry = readdir(listing));)
        if (is_buffer_name(entry->d_name))
            search->lacks_memory = !consider(search, place, entry->d_name);
    closedir(listing);
}

/* Only root's own ledger may lead to other users' folders. */
static void search_other_users(struct search *search)
{
    struct remains *remains = search->remains;
    struct watch *others = &remains->others;
    if (!remains->leftover->header.serves_all || remains->leftover->status.st_uid != 0)
        return;
    search->lacks_memory |= !watch_open(others, remains->home.folder) || !watch_other_users(others);
    for (size_t i = 0; i < others->places.count; i++)
        if (!others->places.items[i]->is_own)
            search_place(search, others->places.items[i]);
}

int remains_open(struct remains *remains, const struct leftover *leftover, struct error *error)
{
    *remains = (struct remains){leftover, .others.notifier = -1};
    remains->home.folder = open(leftover->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (remains->home.folder < 0)
        return error_from_errno(error, "cannot open the runtime folder %s", leftover->folder);
    struct search search = {remains, calloc(leftover->entries.count + 1, sizeof(bool))};
    if (!search.is_found)
        return error_no_memory(error);

    search_place(&search, &remains->home);
    search_other_users(&search);
    for (size_t i = 0; i < leftover->entries.count; i++) {
        const struct ledger_entry *entry = &leftover->entries.items[i];
        if (entry->subject == ENTRY_HELD && !search.is_found[i])
            search.lacks_memory |=
                !add_casualty(remains, entry->number, "its buffer has been removed", false);
    }
    free(search.is_found);
    return search.lacks_memory ? error_no_memory(error) : 0;
}

bool remains_review(struct remains *remains)
{
    for (size_t i = 0; i < remains->sources.count; i++) {
        struct source *source = remains->sources.items[i];
        uint32_t holder = source->file->header.collector_pid;
        source_check(source);
        if (source->damage
                ? !add_casualty(remains, source->identity.pid, source->damage, true)
                : source->file->header.claims && holder != remains->leftover->header.pid &&
                      !add_casualty(remains, source->identity.pid, TAKEN, false))
            return false;
    }
    return true;
}

void remains_close(struct remains *remains)
{
    /* Mappings are listed from the newest. */
    for (size_t i = remains->sources.count; i-- > 0;) {
        runs_forget(remains->sources.items[i]);
        source_close(remains->sources.items[i]);
    }
    free(remains->sources.items);
    free(remains->casualties.items);
    kinds_free(&remains->kinds);
    watch_close(&remains->others);
    if (remains->home.folder >= 0)
        close(remains->home.folder);
}
