/*
 * Records a few events with a real collector, and reads them back. It writes the buffer's file
 * itself, as a program's library would, since there may be no traced program at hand.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"
#include "base/units.h"
#include "buffer/stamps.h"
#include "collector/collector.h"
#include "ctf/cursor.h"
#include "doctor/doctor.h"
#include "output/framer.h"

#define EVENT_NAME "doctor:trial"
#define BUFFER_NAME "1-0-0" BUFFER_SUFFIX

enum {
    EVENTS = 100,
    RECORD_SIZE = EOSIN_RECORD_HEADER + sizeof(uint32_t),
    TIME_SLACK_NS = NS_PER_MS,
};

struct trip {
    struct notes notes;
    struct runtime runtime;
    struct collector *collector;
    struct channel *channel;
    struct framer *framer;
    char trace[FOLDER_PATH_MAX + 8];
    int buffer;
    uint64_t began, ended;
    struct error heard; /* the collector's latest note */
};

static void keep_note(void *context, const char *message)
{
    error_fill(&((struct trip *)context)->heard, ERROR_FAILED, 0, "%s", message);
}

static bool write_events(int fd, enum clock_kind clock)
{
    struct {
        struct chunk head;
        char records[EVENTS][RECORD_SIZE];
    } chunk = {{sizeof(chunk), CHUNK_CLOSED, 1, .stored = sizeof(chunk.head), .tid = 1}};
    _Static_assert(sizeof(chunk) <= BLOCK_SIZE, "it takes one block");
    for (uint32_t seq = 0; seq < EVENTS; seq++) {
        eosin_stamp_(chunk.records[seq], stamp_now(clock), 1);
        memcpy(chunk.records[seq] + EOSIN_RECORD_HEADER, &seq, sizeof(seq));
    }
    return write_bytes_at(fd, &chunk, sizeof(chunk), POOL_OFFSET) &&
           write_bytes_at(fd, &(struct block_group){1, 1}, sizeof(struct block_group),
                          offsetof(struct buffer_file, groups));
}

static int write_buffer(struct trip *trip, struct error *error)
{
    static const struct {
        struct description head;
        uint16_t type;
        char names[sizeof(EVENT_NAME "\0seq")];
    } description = {{sizeof(description), EOSIN_KIND_EVENT, LEVEL_MAX, 1},
                     EOSIN_TYPE_UNSIGNED | sizeof(uint32_t),
                     EVENT_NAME "\0seq"};
    char source[32];
    struct buffer_header header = {
        BUFFER_MAGIC,
        BUFFER_VERSION,
        POOL_SIZE_MIN,
        programs_count_cycles(source) ? STAMPS_CYCLES : STAMPS_MONOTONIC,
        .born_selected = 1,
        .identity = {.name = "doctor", .pid = 1},
        .descriptions_size = sizeof(description),
        .announcements = 1,
    };
    int folder = trip->runtime.folder;
    int fd = trip->buffer =
        openat(folder, BUFFER_NAME DRAFT_SUFFIX, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 &&
        ftruncate(fd, POOL_OFFSET + POOL_SIZE_MIN) == 0 &&
        write_bytes_at(fd, &header, sizeof(header), 0) &&
        write_bytes_at(fd, &description, sizeof(description),
                       offsetof(struct buffer_file, descriptions)) &&
        write_events(fd, header.clock) &&
        renameat(folder, BUFFER_NAME DRAFT_SUFFIX, folder, BUFFER_NAME) == 0)
        return 0;
    (void)error_from_errno(error, "a program cannot make its buffer in %s", trip->runtime.path);
    return error_append(error, "\n%s", runtime_remedy(error->system_code));
}

static int record(struct trip *trip, struct error *error)
{
    struct sink *sink;
    snprintf(trip->trace, sizeof(trip->trace), "%s/trace", trip->runtime.path);
    if (folder_sink_open(&sink, trip->trace, error) < 0)
        return -1;
    if (!(trip->framer = framer_create(sink, &trip->notes)))
        return error_no_memory(error);
    if (collector_create(&trip->collector, &trip->runtime, &trip->notes, error) < 0 ||
        collector_add_channel(trip->collector, &(struct channel_config){0}, &trip->channel, error) <
            0 ||
        channel_add_rule(trip->channel, &(struct event_rule){.least_severe = LEVEL_MAX}, error) <
            0 ||
        channel_begin(trip->channel, &trip->framer->outlet, error) < 0 ||
        collector_switch(trip->collector, NULL, 0, &trip->channel, 1, error) < 0)
        return -1;
    trip->began = clock_ns(CLOCK_MONOTONIC);
    int result = write_buffer(trip, error);
    trip->ended = clock_ns(CLOCK_MONOTONIC);
    return result < 0 ? -1 : collector_stop(trip->collector, error);
}

static bool is_as_written(const struct trip *trip, const struct event *event, uint64_t seq)
{
    struct field field;
    struct value value = {0};
    if (event && field_find(&field, event->class, "seq", IN_PAYLOAD))
        field_read(&field, event, &value);
    return event && value.kind == VALUE_UNSIGNED && value.unsigned_integer == seq &&
           event->cycles + TIME_SLACK_NS >= trip->began &&
           event->cycles <= trip->ended + TIME_SLACK_NS;
}

static int read_back(const struct trip *trip, struct error *error)
{
    struct cursor *cursor;
    struct item item;
    uint64_t good = 0;
    int found;
    if (cursor_open(&cursor, &(const char *){trip->trace}, 1, error) < 0)
        return -1;
    while ((found = cursor_next(cursor, &item, error)) > 0)
        good += is_as_written(trip, item.event, good);
    cursor_close(cursor);
    if (found < 0 || good == EVENTS)
        return found;
    return error_fail(error, "%u of %d trial events came back with their values and times\n%s",
                      (unsigned)good, EVENTS,
                      trip->heard.kind ? trip->heard.message
                                       : "try EOSIN_CLOCK=monotonic, and another " RUNTIME_VARIABLE
                                         ".");
}

void examine_recording(struct examination *examination)
{
    struct trip trip = {.notes = {keep_note, &trip}, .buffer = -1};
    struct error error;
    int result = runtime_create_private(&trip.runtime, &trip.notes, &error);
    bool uses_spare = trip.heard.kind != 0;
    trip.heard.kind = 0;
    if (result < 0 || record(&trip, &error) < 0 || read_back(&trip, &error) < 0) {
        finding_add(examination, VERDICT_FAILED, "%s", error.message);
    } else if (uses_spare) {
        char spare[FOLDER_PATH_MAX];
        runtime_spare_path(spare);
        finding_add(examination, VERDICT_WARNING,
                    "only record -- COMMAND works, through %s\nmend the runtime folder.", spare);
    } else {
        finding_add(examination, VERDICT_OK,
                    "%d trial events went through a buffer, a collector and a trace", EVENTS);
    }

    collector_free(trip.collector);
    if (trip.framer)
        folder_sink_discard(trip.framer->sink);
    framer_free(trip.framer);
    if (trip.buffer >= 0)
        close(trip.buffer);
    runtime_close(&trip.runtime);
}
