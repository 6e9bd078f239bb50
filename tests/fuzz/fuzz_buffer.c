/*
 * The input is what a program does to its shared buffer, which starts out sound and empty. The real
 * collector drains it, and whatever it held, the traces that come of it must read without damage.
 *
 * A step is an action (u8), an offset (u16), a size (u8) and that many bytes.
 */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "buffer/record.h"
#include "collector/collector.h"
#include "ctf/cursor.h"
#include "fuzz.h"
#include "output/framer.h"

enum action {
    WRITE_HEADER,
    WRITE_LOSSES,
    WRITE_GROUPS,
    WRITE_DESCRIPTIONS,
    WRITE_FACTS,
    WRITE_POOL,
    WRITE_POOL_END,
    COLLECT,
    DIE,
    TRUNCATE,
    ACTION_COUNT
};

enum {
    STEP_HEAD = 4,
    MOST_PASSES = 8,
    CHANNELS = 2
};

static const off_t places[] = {
    [WRITE_HEADER] = 0,
    [WRITE_LOSSES] = offsetof(struct buffer_file, losses),
    [WRITE_GROUPS] = offsetof(struct buffer_file, groups),
    [WRITE_DESCRIPTIONS] = offsetof(struct buffer_file, descriptions),
    [WRITE_FACTS] = offsetof(struct buffer_file, facts),
    [WRITE_POOL] = POOL_OFFSET,
    [WRITE_POOL_END] = POOL_OFFSET + GROUP_SIZE,
};

/* Closing a real one takes milliseconds. Without it, the collector lists the folder. */
int inotify_init1(__attribute__((unused)) int flags)
{
    errno = ENOSYS;
    return -1;
}

static void ignore(__attribute__((unused)) void *context, __attribute__((unused)) const char *note)
{
}

static int create_buffer(int folder)
{
    static const struct buffer_header header = {
        BUFFER_MAGIC,     BUFFER_VERSION, POOL_SIZE_MIN,
        STAMPS_MONOTONIC, true,           .identity = {.name = "main", .hostname = "box", .pid = 7},
    };
    int fd = openat(folder, "7-1" BUFFER_SUFFIX, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    require(fd >= 0 && flock(fd, LOCK_SH) == 0 && ftruncate(fd, POOL_OFFSET + POOL_SIZE_MIN) == 0 &&
                write(fd, &header, offsetof(struct buffer_header, selection)) > 0,
            "cannot make the buffer");
    return fd;
}

static struct framer *begin_channel(struct collector *collector, size_t index)
{
    static const char *contexts[] = {"cpu_id", "ip", "vsgid", "procname", "pthread_id", "net_ns"};
    static const char *events[] = {"a:*"};
    static const struct channel_config configs[CHANNELS] = {
        {.has_facts_last = true},
        {.contexts = {contexts, COUNT_OF(contexts)}},
    };
    static const struct event_rule rules[CHANNELS] = {
        {.least_severe = LEVEL_MAX},
        {.patterns = {events, COUNT_OF(events)},
         .filter = "n > 1 || list[1] == $ctx.cpu_id || s == \"a*\" || px < 0.5",
         .least_severe = LEVEL_MAX},
    };
    char path[FOLDER_PATH_MAX + 8];
    struct channel *channel;
    struct sink *sink;
    struct error error;
    snprintf(path, sizeof(path), "%s/%zu", collector->runtime->path, index);
    require_success(collector_add_channel(collector, &configs[index], &channel, &error), &error);
    require_success(channel_add_rule(channel, &rules[index], &error), &error);
    require_success(folder_sink_open(&sink, path, &error), &error);
    struct framer *framer = framer_create(sink, NULL);
    require_success(channel_begin(channel, &framer->outlet, &error), &error);
    return framer;
}

static void act(struct collector *collector, int fd, const uint8_t *data, size_t size)
{
    struct error error;
    for (size_t at = 0, passes = 0, length; at + STEP_HEAD <= size; at += STEP_HEAD + length) {
        enum action action = data[at] % ACTION_COUNT;
        off_t offset = load_u16(data + at + 1);
        length = data[at + 3] < size - at - STEP_HEAD ? data[at + 3] : size - at - STEP_HEAD;
        if (action < COLLECT) {
            require(pwrite(fd, data + at + STEP_HEAD, length, places[action] + offset) >= 0,
                    "cannot write the buffer");
        } else if (action == DIE) {
            flock(fd, LOCK_UN);
        } else if (action == TRUNCATE) {
            require(ftruncate(fd, offset * 64) == 0, "cannot truncate the buffer");
        } else if (passes++ < MOST_PASSES) {
            /* As if the time for the occasional work had come. */
            if (offset % 2)
                collector->last_rounds = collector->last_commit = 0;
            require(collector_pass(collector, &error) >= 0, error.message);
        }
    }
}

static void check_traces(const char *folder, uint64_t written)
{
    struct cursor *cursor;
    struct error error;
    struct item item;
    uint64_t read = 0;
    require_success(cursor_open(&cursor, &folder, 1, &error), &error);
    while (cursor_next(cursor, &item, &error) > 0) {
        if (item.notice)
            require(item.notice->kind != NOTICE_DAMAGE, item.notice->message);
        else
            read += !item.event->class->replayed;
    }
    require(read == written, "the traces do not hold the events that the collector counted");
    cursor_close(cursor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct notes notes = {ignore};
    struct runtime runtime = {.notice = -1, .is_private = true};
    struct collector *collector;
    struct framer *framers[CHANNELS];
    struct error error;
    snprintf(runtime.path, sizeof(runtime.path), "%s", scratch_folder());
    runtime.folder = folder_open(runtime.path);

    require_success(collector_create(&collector, &runtime, &notes, &error), &error);
    for (size_t i = 0; i < CHANNELS; i++)
        framers[i] = begin_channel(collector, i);
    require_success(
        collector_switch(collector, NULL, 0, collector->channels.items, CHANNELS, &error), &error);
    collector->merge.earliest = 0; /* an input cannot know the time */

    int fd = create_buffer(runtime.folder);
    act(collector, fd, data, size);
    require_success(collector_stop(collector, &error), &error);

    uint64_t written = 0;
    for (size_t i = 0; i < CHANNELS; i++) {
        channel_review(collector->channels.items[i], &collector->kinds, &notes);
        written += framer_counts(framers[i]).events;
        framer_free(framers[i]);
    }
    collector_free(collector);
    close(fd);
    close(runtime.folder);
    check_traces(runtime.path, written);
    return 0;
}
