#include "ctf/cursor.h"

#include <stdlib.h>

#include "ctf/snapshot_overlap.h"
#include "ctf/stream.h"

enum {
    ALL_BUFFERS = 16 << 20,
    LARGEST_READ = 128 << 10, /* stays in the processor's cache until it has been decoded */
    SMALLEST_READ = 4 << 10,
    MOST_DESCRIPTORS = 200,
};

/* The time is copied here, so that ordering the streams touches none of them. */
struct place {
    int64_t time;
    struct stream *stream;
};

struct cursor {
    /* A binary heap of the streams that have an item. The top one's is the last that was given. */
    ARRAY(struct place) heap;
    int64_t begin, end;
    /* The stream of the last event, whose events before `lead_until` need no ordering; or NULL. */
    struct stream *leader;
    int64_t lead_until;
    bool has_started, is_past_range;

    struct catalogue catalogue;
    ARRAY(const char *) paths;
    ARRAY(struct stream *) streams;
    struct stream_settings settings;

    size_t unreadable_given;
    struct notice unreadable;
    struct text message;
};

#define ORDER_BY(a, b) \
    if ((a) != (b))    \
    return (a) < (b) ? -1 : 1

/* Streams are numbered in this order, which settles ties between their events. */
static int compare_files(const void *left, const void *right)
{
    const struct stream_file *a = *(struct stream_file *const *)left;
    const struct stream_file *b = *(struct stream_file *const *)right;
    int uuids = memcmp(a->folder->trace->schema->uuid, b->folder->trace->schema->uuid, UUID_SIZE);
    ORDER_BY(uuids, 0);
    ORDER_BY(a->stream_class, b->stream_class);
    ORDER_BY(a->has_instance, b->has_instance);
    if (a->has_instance) {
        ORDER_BY(a->instance, b->instance);
        ORDER_BY(a->begin, b->begin);
        ORDER_BY(a->sequence, b->sequence);
    }
    return strverscmp(a->path, b->path);
}

/* One stream may go on over several files of a folder, and over the chunks of a rotated trace. */
static bool continues(const struct stream *stream, const struct stream_file *file)
{
    const struct stream_file *last = stream->files.items[stream->files.count - 1];
    const struct schema *ours = file->folder->trace->schema, *its = last->folder->trace->schema;
    if (!last->has_instance || last->instance != file->instance ||
        last->stream_class != file->stream_class)
        return false;
    if (last->folder == file->folder)
        return file->has_sequence ? file->sequence != last->sequence : file->begin > last->begin;
    return ours->has_uuid && its->has_uuid && memcmp(ours->uuid, its->uuid, UUID_SIZE) == 0;
}

static int assign_file(struct cursor *cursor, struct stream_file *file, struct error *error)
{
    struct stream *stream = NULL;
    for (size_t i = cursor->streams.count; file->has_instance && !stream && i-- > 0;)
        if (continues(cursor->streams.items[i], file))
            stream = cursor->streams.items[i];
    if (!stream) {
        if (!array_reserve(&cursor->streams, cursor->streams.count + 1))
            return error_no_memory(error);
        if (stream_create(&stream, cursor->streams.count, &cursor->settings, error) < 0)
            return -1;
        cursor->streams.items[cursor->streams.count++] = stream;
        stream->repeats_until = snapshot_repeats_until(&cursor->catalogue, file->folder->trace);
    }
    file->is_in_stream = true;
    return array_push(&stream->files, file) ? 0 : error_no_memory(error);
}

static int assign_new_files(struct cursor *cursor, struct error *error)
{
    ARRAY(struct stream_file *) fresh = {0};
    int result = 0;
    for (size_t i = 0; i < cursor->catalogue.folders.count; i++) {
        const struct trace_folder *folder = cursor->catalogue.folders.items[i];
        for (size_t j = 0; result >= 0 && folder->trace && j < folder->files.count; j++) {
            struct stream_file *file = folder->files.items[j];
            if (file->is_in_stream || !file->size)
                continue;
            result = stream_file_probe(file, error);
            bool is_ready = result > 0 || (result == 0 && !cursor->settings.follows);
            if (is_ready && !array_push(&fresh, file))
                result = error_no_memory(error);
        }
    }
    if (fresh.count)
        qsort(fresh.items, fresh.count, sizeof(*fresh.items), compare_files);
    for (size_t i = 0; result >= 0 && i < fresh.count; i++)
        result = assign_file(cursor, fresh.items[i], error);
    free(fresh.items);
    return result < 0 ? -1 : 0;
}

int cursor_refresh(struct cursor *cursor, struct error *error)
{
    if (catalogue_scan(&cursor->catalogue, cursor->paths.items, cursor->paths.count, error) < 0 ||
        assign_new_files(cursor, error) < 0)
        return -1;
    size_t count = cursor->streams.count;
    size_t share = count > ALL_BUFFERS / LARGEST_READ ? ALL_BUFFERS / count : LARGEST_READ;
    cursor->settings.read_size = share > SMALLEST_READ ? share : SMALLEST_READ;
    cursor->settings.holds_descriptors = count <= MOST_DESCRIPTORS;
    cursor->has_started = false;
    cursor->leader = NULL;
    cursor->heap.count = 0;
    return array_reserve(&cursor->heap, count) ? 0 : error_no_memory(error);
}

static int open_cursor(struct cursor **out, const char *const *paths, size_t path_count,
                       bool follows, struct error *error)
{
    struct cursor *cursor = calloc(1, sizeof(*cursor));
    if (!cursor)
        return error_no_memory(error);
    cursor_set_range(cursor, INT64_MIN, INT64_MAX);
    cursor->settings.follows = follows;

    struct arena *arena = &cursor->catalogue.arena;
    for (size_t i = 0; i < path_count; i++)
        (void)arena_push(arena, &cursor->paths, arena_string(arena, paths[i]));
    if ((arena->failed ? error_no_memory(error) : cursor_refresh(cursor, error)) < 0) {
        cursor_close(cursor);
        return -1;
    }
    *out = cursor;
    return 0;
}

int cursor_open(struct cursor **out, const char *const *paths, size_t path_count,
                struct error *error)
{
    return open_cursor(out, paths, path_count, false, error);
}

int cursor_open_growing(struct cursor **out, const char *const *paths, size_t path_count,
                        struct error *error)
{
    return open_cursor(out, paths, path_count, true, error);
}

void cursor_close(struct cursor *cursor)
{
    if (!cursor)
        return;
    for (size_t i = 0; i < cursor->streams.count; i++)
        stream_destroy(cursor->streams.items[i]);
    free(cursor->streams.items);
    free(cursor->heap.items);
    text_free(&cursor->message);
    catalogue_free(&cursor->catalogue);
    free(cursor);
}

void cursor_set_range(struct cursor *cursor, int64_t begin, int64_t end)
{
    cursor->begin = cursor->settings.begin = begin;
    cursor->end = end;
}

int64_t cursor_range_begin(const struct cursor *cursor)
{
    return cursor->begin;
}

static inline bool comes_first(struct place a, struct place b)
{
    return __builtin_expect(a.time == b.time, 0) ? a.stream->index < b.stream->index
                                                 : a.time < b.time;
}

/* Puts `moved` where it belongs, at or under the free slot `at`. */
static inline void sift_down(struct cursor *cursor, size_t at, struct place moved)
{
    struct place *heap = cursor->heap.items;
    size_t count = cursor->heap.count;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count)
            child += comes_first(heap[child + 1], heap[child]);
        if (comes_first(moved, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static struct trace *last_trace_of(const struct stream *stream)
{
    return stream->files.items[stream->files.count - 1]->folder->trace;
}

__attribute__((noinline)) static void note_stream_end(const struct stream *stream)
{
    if (stream->settings->follows)
        return;
    struct trace *trace = last_trace_of(stream);
    int64_t end = stream->event_time;
    if (stream->history.has_packet && stream->history.end != STREAM_END &&
        stream->history.end > end)
        end = stream->history.end;
    if (end > trace->covered_until)
        trace->covered_until = end;
    trace->has_ended = --trace->unfinished_streams == 0;
}

__attribute__((noinline)) static int start(struct cursor *cursor, struct error *error)
{
    cursor->has_started = true;
    for (size_t i = 0; i < cursor->streams.count; i++)
        last_trace_of(cursor->streams.items[i])->unfinished_streams++;
    for (size_t i = 0; i < cursor->streams.count; i++) {
        struct stream *stream = cursor->streams.items[i];
        int result = stream_advance_slowly(stream, error);
        if (result < 0)
            return -1;
        if (result > 0)
            cursor->heap.items[cursor->heap.count++] = (struct place){stream->time, stream};
        else
            note_stream_end(stream);
    }
    for (size_t i = cursor->heap.count / 2; i-- > 0;)
        sift_down(cursor, i, cursor->heap.items[i]);
    return cursor->heap.count > 0;
}

static inline int advance(struct cursor *cursor, struct error *error)
{
    if (!cursor->heap.count)
        return cursor->has_started ? 0 : start(cursor, error);
    struct stream *stream = cursor->heap.items[0].stream;
    int result = stream_advance(stream, error);
    if (result < 0)
        return -1;
    if (!result)
        note_stream_end(stream);
    sift_down(cursor, 0,
              result ? (struct place){stream->time, stream}
                     : cursor->heap.items[--cursor->heap.count]);
    return cursor->heap.count > 0;
}

__attribute__((noinline)) static int give_unreadable(struct cursor *cursor, struct item *item,
                                                     struct error *error)
{
    const struct unreadable_trace *trace =
        &cursor->catalogue.unreadable.items[cursor->unreadable_given++];
    cursor->message.length = 0;
    text_format(&cursor->message, "%s\nall of that trace is left out", trace->message);
    cursor->unreadable = (struct notice){
        .kind = NOTICE_DAMAGE, .path = trace->path, .message = text_string(&cursor->message)};
    *item = (struct item){.notice = &cursor->unreadable};
    return cursor->message.failed ? error_no_memory(error) : 1;
}

static void take_lead(struct cursor *cursor)
{
    const struct place *heap = cursor->heap.items;
    cursor->leader = heap[0].stream;
    cursor->lead_until = cursor->end;
    for (size_t i = 1; i < 3 && i < cursor->heap.count; i++)
        cursor->lead_until = heap[i].time < cursor->lead_until ? heap[i].time : cursor->lead_until;
}

static bool is_wanted(const struct cursor *cursor, const struct stream *stream, int64_t time)
{
    return time >= cursor->begin &&
           (time > stream->repeats_until || stream->repeats_until == INT64_MIN);
}

__attribute__((noinline)) static int next_of_all(struct cursor *cursor, struct item *item,
                                                 struct error *error)
{
    cursor->leader = NULL;
    if (!cursor->heap.count && cursor->unreadable_given < cursor->catalogue.unreadable.count)
        return give_unreadable(cursor, item, error);
    for (int result; (result = advance(cursor, error)) != 0;) {
        if (result < 0)
            return -1;
        const struct stream *stream = cursor->heap.items[0].stream;
        const struct notice *notice = stream->notice;
        if (stream->time > cursor->end) {
            cursor->is_past_range = true;
            stream_stop_if_past(cursor->heap.items[0].stream, cursor->end);
            continue;
        }
        if ((notice && notice->message) ||
            is_wanted(cursor, stream, notice ? notice->end : stream->time)) {
            *item = (struct item){notice ? NULL : stream->event, notice};
            if (!notice)
                take_lead(cursor);
            return 1;
        }
    }
    return 0;
}

int cursor_next(struct cursor *cursor, struct item *item, struct error *error)
{
    struct stream *stream = cursor->leader;
    if (!stream || stream->event + 1 >= stream->events_end ||
        stream->event[1].time >= cursor->lead_until)
        return next_of_all(cursor, item, error);
    stream->time = (++stream->event)->time;
    *item = (struct item){stream->event};
    return 1;
}

size_t cursor_take_following(struct cursor *cursor)
{
    struct stream *stream = cursor->heap.items[0].stream;
    const struct event *given = stream->event, *last = stream->events_end - 1;
    while (last->time > cursor->end)
        last--;
    stream->event = last;
    stream->time = last->time;
    return (size_t)(last - given);
}

bool cursor_is_past_range(const struct cursor *cursor)
{
    return cursor->is_past_range;
}

size_t cursor_class_count(const struct cursor *cursor)
{
    return cursor->catalogue.classes.count;
}

const struct event_class *cursor_class(const struct cursor *cursor, size_t index)
{
    return cursor->catalogue.classes.items[index];
}

size_t cursor_schema_count(const struct cursor *cursor)
{
    return cursor->catalogue.traces.count;
}

const struct schema *cursor_schema(const struct cursor *cursor, size_t index)
{
    return cursor->catalogue.traces.items[index]->schema;
}

const struct trace *cursor_trace(const struct cursor *cursor, size_t index)
{
    return cursor->catalogue.traces.items[index];
}

const char *cursor_trace_path(const struct cursor *cursor, size_t index)
{
    struct trace_folder *const *folder = cursor->catalogue.folders.items;
    while ((*folder)->trace != cursor_trace(cursor, index))
        folder++;
    return (*folder)->path;
}

const char *cursor_stream_path(const struct cursor *cursor, size_t stream)
{
    return cursor->streams.items[stream]->files.items[0]->path;
}

const struct value *cursor_env(const struct cursor *cursor, const char *name)
{
    const struct value *value = NULL;
    for (size_t i = 0; !value && i < cursor_schema_count(cursor); i++)
        value = schema_env(cursor_schema(cursor, i), name);
    return value;
}

size_t cursor_snapshot_count(const struct cursor *cursor)
{
    return snapshot_count(&cursor->catalogue);
}

struct cursor_totals cursor_totals(const struct cursor *cursor)
{
    struct cursor_totals totals = {.streams = cursor->streams.count};
    for (size_t i = 0; i < cursor->streams.count; i++) {
        const struct stream *stream = cursor->streams.items[i];
        totals.bytes_read += stream->finished_bytes + stream->window.offset;
        for (size_t j = 0; j < stream->files.count; j++)
            totals.bytes += stream->files.items[j]->size;
    }
    return totals;
}

struct coverage cursor_coverage(const struct cursor *cursor)
{
    struct coverage coverage = {INT64_MIN, INT64_MAX, cursor->streams.count > 0};
    for (size_t i = 0; i < cursor->streams.count; i++) {
        const struct stream *stream = cursor->streams.items[i];
        const struct stream_file *first = stream->files.items[0];
        coverage.begins_after_range &= first->begin > cursor->end;
        if (!first->begin || first->folder->trace->has_trailers)
            continue;
        if (first->begin > coverage.common_begin)
            coverage.common_begin = first->begin;
        if (stream->history.has_packet && stream->history.end < coverage.common_end)
            coverage.common_end = stream->history.end;
    }
    return coverage;
}
