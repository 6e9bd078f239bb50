#include "export/perfetto/perfetto_tracks.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    KEY_WORDS = 4
};

static struct key track_key(uint64_t words[KEY_WORDS], enum track_kind kind,
                            const struct id_space *space, int64_t id, int64_t pid)
{
    struct key key = {.words = {words, 0, KEY_WORDS}};
    key_add_word(&key, kind);
    key_add_word(&key, (uintptr_t)space);
    key_add_word(&key, (uint64_t)pid);
    key_add_word(&key, (uint64_t)id);
    return key;
}

struct track *perfetto_track_find(struct perfetto_tracks *tracks, enum track_kind kind,
                                  const struct id_space *space, int64_t id, int64_t pid)
{
    uint64_t words[KEY_WORDS];
    struct key key = track_key(words, kind, space, id, pid);
    struct key_entry *entry = key_table_find(&tracks->table, &key);
    return entry ? OWNER_OF(entry, struct track) : NULL;
}

struct track *perfetto_track(struct perfetto_tracks *tracks, enum track_kind kind,
                             const struct id_space *space, int64_t id, int64_t pid)
{
    struct track *track = perfetto_track_find(tracks, kind, space, id, pid);
    if (track)
        return track;

    uint64_t words[KEY_WORDS];
    struct key key = track_key(words, kind, space, id, pid);
    track = malloc(sizeof(*track) + sizeof(words));
    if (track) {
        *track = (struct track){kind, space, id, pid, .running = NO_ID};
        key_entry_set(&track->entry, &key);
    }
    if (track && key_table_add(&tracks->table, &track->entry))
        return track;
    free(track);
    perfetto_no_memory(tracks->ids.packets);
    return NULL;
}

/* Adds where a track is from, if what came before it was from somewhere else. */
static void write_name(struct perfetto_tracks *tracks, unsigned field, const struct track *track)
{
    const struct id_space *space = track->space;
    const struct id_space *first = OWNER_OF(tracks->ids.spaces.oldest, struct id_space);
    struct text name = {0};
    if (track->kind == TRACK_STREAM)
        text_format(&name, "stream %" PRId64, track->id);
    else if (track->kind == TRACK_CPU)
        text_format(&name, "CPU %" PRId64 " events", track->id);
    else if (track->kind == TRACK_INTERRUPTS)
        text_format(&name, "CPU %" PRId64 " interrupts", track->id);
    else
        text_add(&name, track->name);

    if (space->host_length && strcmp(space->host, first->host) != 0)
        text_format(&name, "%son %s", name.length ? " " : "", space->host);
    else if (space->pid_ns && space->pid_ns != first->pid_ns)
        text_format(&name, "%sin pid namespace %" PRIu64, name.length ? " " : "", space->pid_ns);
    if (name.length)
        protobuf_string_bytes(&tracks->ids.packets->file.out, field, name.data, name.length);
    if (name.failed)
        perfetto_no_memory(tracks->ids.packets);
    text_free(&name);
}

/* A thread whose process is not known is shown as a process of its own. */
static int64_t process_of(const struct track *thread)
{
    return thread->pid == NO_ID ? thread->id : thread->pid;
}

/* A process has its leader's name, and until that is known, the name of any thread. */
static void describe_process_of(struct perfetto_tracks *tracks, const struct track *thread)
{
    struct track *process =
        perfetto_track(tracks, TRACK_PROCESS, thread->space, process_of(thread), NO_ID);
    if (!process)
        return;
    const struct track *leader =
        perfetto_track_find(tracks, TRACK_THREAD, process->space, process->id, NO_ID);
    if (leader && leader->name[0])
        thread = leader;
    if (thread == leader || !process->name[0])
        perfetto_track_set_name(
            tracks, process,
            &(struct value){VALUE_STRING, .string = {thread->name, strlen(thread->name)}});
    if (!process->uuid)
        perfetto_track_describe(tracks, process);
}

static struct text *begin_descriptor(struct perfetto_packets *packets, struct track *track)
{
    if (!track->uuid)
        track->uuid = ++packets->last_uuid;
    return perfetto_descriptor_begin(packets, track->uuid);
}

/*
 * Perfetto keeps the first name that a process is described with, so the name waits until it is
 * final. The home's processes have it at once, as ftrace events can rename them, and may end them.
 */
static void describe_process(struct perfetto_tracks *tracks, struct track *process, bool is_final)
{
    bool is_home = process->space == tracks->ids.home;
    if (process->uuid && is_home && is_final)
        return;
    struct text *out = begin_descriptor(tracks->ids.packets, process);
    size_t start = protobuf_begin(out, PF_TRACK_PROCESS);
    protobuf_signed(out, PF_PROCESS_PID,
                    perfetto_ids_number(&tracks->ids, process->space, process->id));
    if (is_final || is_home)
        write_name(tracks, PF_PROCESS_NAME, process);
    protobuf_end(out, start);
    perfetto_packet_end(tracks->ids.packets);
}

/*
 * A thread must be described before its first event, and cannot move to another process afterwards.
 * But a state dump may tell its process only later. So the pid comes last, at a fixed size, where
 * it can be replaced.
 */
static void describe_thread(struct perfetto_tracks *tracks, struct track *thread)
{
    struct perfetto_ids *ids = &tracks->ids;
    bool is_guess = thread->pid == NO_ID && thread->space == ids->home;
    if (!is_guess)
        describe_process_of(tracks, thread);

    char pid[1 + PROTOBUF_PADDED_SIZE] = {PF_THREAD_PID << 3 | WIRE_VARINT};
    protobuf_put_padded(pid + 1,
                        (uint32_t)perfetto_ids_number(ids, thread->space, process_of(thread)));
    struct text *out = begin_descriptor(ids->packets, thread);
    size_t start = protobuf_begin(out, PF_TRACK_THREAD);
    protobuf_signed(out, PF_THREAD_TID, perfetto_ids_number(ids, thread->space, thread->id));
    if (thread->name[0])
        protobuf_string(out, PF_THREAD_NAME, thread->name);
    text_add_bytes(out, pid, sizeof(pid));
    protobuf_end(out, start);
    perfetto_packet_end(ids->packets);
    if (is_guess)
        thread->guessed_pid_at =
            buffered_file_size(&ids->packets->file) - PERFETTO_UNTIMED_TAIL - PROTOBUF_PADDED_SIZE;
}

static void describe_other(struct perfetto_tracks *tracks, struct track *track)
{
    struct track *process = track->pid == NO_ID ? NULL
                                                : perfetto_track(tracks, TRACK_PROCESS,
                                                                 track->space, track->pid, NO_ID);
    if (process && !process->uuid)
        describe_process(tracks, process, false);
    struct text *out = begin_descriptor(tracks->ids.packets, track);
    if (process)
        protobuf_unsigned(out, PF_TRACK_PARENT_UUID, process->uuid);
    write_name(tracks, PF_TRACK_NAME, track);
    perfetto_packet_end(tracks->ids.packets);
}

void perfetto_track_describe(struct perfetto_tracks *tracks, struct track *track)
{
    if (track->kind == TRACK_PROCESS)
        describe_process(tracks, track, false);
    else if (track->kind == TRACK_THREAD)
        describe_thread(tracks, track);
    else
        describe_other(tracks, track);
}

void perfetto_track_set_name(struct perfetto_tracks *tracks, struct track *track,
                             const struct value *name)
{
    if (name->kind != VALUE_STRING || !name->string.length)
        return;
    size_t length =
        name->string.length < sizeof(track->name) ? name->string.length : sizeof(track->name) - 1;
    if (!track->name[length] && memcmp(track->name, name->string.bytes, length) == 0)
        return;
    track->is_renamed = track->name[0] != '\0';
    memset(track->name, 0, sizeof(track->name));
    memcpy(track->name, name->string.bytes, length);
    if (track->kind == TRACK_THREAD && track->uuid && !track->guessed_pid_at)
        perfetto_track_describe(tracks, track);
}

void perfetto_track_set_process(struct perfetto_tracks *tracks, struct track *thread, int64_t pid)
{
    thread->pid = pid;
    if (!thread->guessed_pid_at)
        return;
    char number[PROTOBUF_PADDED_SIZE];
    protobuf_put_padded(number, (uint32_t)perfetto_ids_number(&tracks->ids, thread->space, pid));
    buffered_file_replace(&tracks->ids.packets->file, thread->guessed_pid_at, number,
                          sizeof(number));
    thread->guessed_pid_at = 0;
    describe_thread(tracks, thread);
}

/* Writes what was waiting for better knowledge. */
static void settle(struct perfetto_tracks *tracks, struct track *track)
{
    if (track->kind == TRACK_PROCESS && track->uuid)
        describe_process(tracks, track, true);
    if (track->guessed_pid_at)
        perfetto_track_set_process(tracks, track, track->id);
}

static void remove_track(struct perfetto_tracks *tracks, struct track *track)
{
    settle(tracks, track);
    key_table_remove(&tracks->table, &track->entry);
    free(track->open.items);
    free(track);
}

void perfetto_track_retire(struct perfetto_tracks *tracks, struct track *thread)
{
    const struct id_space *space = thread->space;
    int64_t id = thread->id;
    remove_track(tracks, thread);
    struct track *process = perfetto_track_find(tracks, TRACK_PROCESS, space, id, NO_ID);
    if (process)
        remove_track(tracks, process);
}

int perfetto_tracks_finish(struct perfetto_tracks *tracks, struct error *error)
{
    for (struct key_entry *entry = tracks->table.oldest; entry; entry = entry->newer) {
        settle(tracks, OWNER_OF(entry, struct track));
        if (buffered_file_flush_if_full(&tracks->ids.packets->file, error) < 0)
            return -1;
    }
    return 0;
}

void perfetto_tracks_free(struct perfetto_tracks *tracks)
{
    for (struct key_entry *entry = tracks->table.oldest, *next; entry; entry = next) {
        next = entry->newer;
        free(OWNER_OF(entry, struct track)->open.items);
        free(OWNER_OF(entry, struct track));
    }
    key_table_free(&tracks->table);
    perfetto_ids_free(&tracks->ids);
}
