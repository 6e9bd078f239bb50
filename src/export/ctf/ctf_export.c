/*
 * Writes CTF again: a folder for each trace, and a file for each stream. Time must not go backwards
 * in a file, so events that do go to further files, and losses have one of their own.
 */
#include <stdlib.h>
#include <sys/stat.h>

#include "export/ctf/ctf_loss.h"
#include "export/ctf/ctf_remarks.h"
#include "export/exporter.h"

enum {
    ALL_PACKETS = 8 << 20, /* bytes, shared among the streams */
    LARGEST_PACKET = 192 << 10,
    SMALLEST_PACKET = 3 << 10,
    MOST_LANES = 256,
    NAME_SIZE = 200, /* leaves room for suffixes within the limit of file systems */
};

/* The files that come of one stream. It has several of these if its packets differ in class. */
struct outlet {
    const struct stream_plan *plan; /* NULL for losses before the stream's first good packet */
    struct ctf_trace *trace;
    ARRAY(struct ctf_stream) lanes;
    size_t lane; /* the one in use; no other holds a packet */
    struct ctf_stream losses;
    struct ctf_loss loss; /* waits, since the times that it needs may be yet to come */
    struct outlet *next;
};

struct ctf_exporter {
    struct exporter base;
    const struct cursor *cursor;
    ARRAY(struct ctf_trace) traces;
    ARRAY(struct outlet *) outlets; /* by stream */
    size_t packet_size;
    struct ctf_span span;
    struct ctf_changes changes;
    struct ctf_repairs repairs;
};

/* Returns how much of the traces' paths is the same folders. */
static size_t common_folders(const struct cursor *cursor)
{
    const char *first = cursor_trace_path(cursor, 0);
    size_t length = strlen(first);
    for (size_t i = 1; i < cursor_schema_count(cursor); i++)
        while (strncmp(first, cursor_trace_path(cursor, i), length) != 0)
            length--;
    while (length && first[length - 1] != '/')
        length--;
    return length;
}

/* A subfolder is named for the path of its trace, as in ust-uid-0-64-bit. */
static int make_subfolder(struct text *folder, struct distinct_names *names, const char *path,
                          struct error *error)
{
    char wanted[NAME_SIZE + 1] = "trace";
    path += strspn(path, "./");
    size_t length = strlen(path), kept = length < NAME_SIZE ? length : NAME_SIZE;
    if (kept)
        memcpy(wanted, path + length - kept, kept + 1);
    for (char *slash = wanted; (slash = strchr(slash, '/'));)
        *slash = '-';
    const char *name = distinct_name(names, wanted + strspn(wanted, "."));
    if (name)
        text_format(folder, "/%s", name);
    if (!name || folder->failed)
        return error_no_memory(error);
    if (mkdir(text_string(folder), 0777) < 0)
        return error_from_errno(error, "cannot make %s", text_string(folder));
    return 0;
}

static int describe_traces(struct ctf_exporter *exporter, const char *path, unsigned version,
                           struct error *error)
{
    const struct cursor *cursor = exporter->cursor;
    size_t count = cursor_schema_count(cursor), common = count > 1 ? common_folders(cursor) : 0;
    struct distinct_names names = {0};
    struct text folder = {0};
    int result = array_reserve(&exporter->traces, count) ? 0 : error_no_memory(error);
    for (size_t i = 0; result == 0 && i < count; i++) {
        struct ctf_trace *trace = &exporter->traces.items[exporter->traces.count++];
        trace->old = cursor_trace(cursor, i);
        folder.length = 0;
        text_add(&folder, path);
        if (folder.failed)
            result = error_no_memory(error);
        else if (count > 1)
            result = make_subfolder(&folder, &names, cursor_trace_path(cursor, i) + common, error);
        if (result == 0)
            result = ctf_trace_describe(trace, version, i, text_string(&folder), &exporter->changes,
                                        error);
    }
    text_free(&folder);
    distinct_names_free(&names);
    return result;
}

static void destroy(struct exporter *base)
{
    struct ctf_exporter *exporter = (struct ctf_exporter *)base;
    for (size_t i = 0; i < exporter->outlets.count; i++) {
        for (struct outlet *outlet = exporter->outlets.items[i], *next; outlet; outlet = next) {
            next = outlet->next;
            for (size_t lane = 0; lane < outlet->lanes.count; lane++)
                ctf_stream_free(&outlet->lanes.items[lane]);
            ctf_stream_free(&outlet->losses);
            free(outlet->lanes.items);
            free(outlet);
        }
    }
    for (size_t i = 0; i < exporter->traces.count; i++)
        ctf_trace_free(&exporter->traces.items[i]);
    free(exporter->outlets.items);
    free(exporter->traces.items);
    free(exporter);
}

static int create(struct exporter **out, const struct export_request *request, unsigned version,
                  struct error *error)
{
    struct ctf_exporter *exporter = calloc(1, sizeof(*exporter));
    if (!exporter)
        return error_no_memory(error);
    size_t streams = cursor_totals(request->cursor).streams;
    size_t share = streams > ALL_PACKETS / LARGEST_PACKET ? ALL_PACKETS / streams : LARGEST_PACKET;
    exporter->packet_size = share > SMALLEST_PACKET ? share : SMALLEST_PACKET;
    exporter->cursor = request->cursor;
    exporter->span = (struct ctf_span){INT64_MAX, INT64_MIN};

    int result = array_reserve(&exporter->outlets, streams) ? 0 : error_no_memory(error);
    if (result < 0 || describe_traces(exporter, request->path, version, error) < 0) {
        destroy(&exporter->base);
        return -1;
    }
    exporter->outlets.count = streams;
    *out = &exporter->base;
    return 0;
}

static struct outlet *find_outlet(struct ctf_exporter *exporter, size_t stream,
                                  const struct stream_plan *plan, const struct trace *trace)
{
    struct outlet **link = &exporter->outlets.items[stream];
    while (*link && (*link)->plan != plan)
        link = &(*link)->next;
    if (*link || !(*link = calloc(1, sizeof(**link))))
        return *link;
    **link = (struct outlet){plan, exporter->traces.items};
    while ((*link)->trace->old != trace)
        (*link)->trace++;
    return *link;
}

/* `old` is NULL only for an outlet without a plan. */
static int open_stream(struct ctf_exporter *exporter, struct outlet *outlet,
                       struct ctf_stream *file, size_t stream, const struct packet *old,
                       struct error *error)
{
    struct ctf_trace *trace = outlet->trace;
    const struct ctf_stream_class *class =
        old ? &trace->streams[old->plan - trace->old->streams] : ctf_trace_spare_class(trace);
    const char *stem = strrchr(cursor_stream_path(exporter->cursor, stream), '/') + 1;
    uint64_t instance = old && old->roles & ROLE_STREAM_INSTANCE ? old->instance : stream;

    /* Eosin's own file of losses keeps its name and number. */
    bool is_extra = file == &outlet->losses && !strstr(stem, "losses");
    struct text name = {0};
    text_format(&name, "%.*s%s", NAME_SIZE, stem, is_extra ? "_losses" : "");
    int result = !class || name.failed
                     ? error_no_memory(error)
                     : ctf_stream_init(file, trace, class, text_string(&name),
                                       instance + ((uint64_t)is_extra << 32), error);
    text_free(&name);
    return result;
}

/* Moves to the first lane that has not passed `cycles`, or else to the one that is nearest. */
static int change_lane(struct ctf_exporter *exporter, struct outlet *outlet,
                       const struct packet *old, uint64_t cycles, struct error *error)
{
    struct ctf_stream *lanes = outlet->lanes.items;
    size_t count = outlet->lanes.count, nearest = 0;
    if (count) {
        if (ctf_stream_flush(&lanes[outlet->lane], error) < 0)
            return -1;
        text_free(&lanes[outlet->lane].packet.bytes);
    }
    for (outlet->lane = 0; outlet->lane < count; outlet->lane++) {
        if (lanes[outlet->lane].end <= cycles)
            return 0;
        if (lanes[outlet->lane].end < lanes[nearest].end)
            nearest = outlet->lane;
    }
    if (count == MOST_LANES) {
        outlet->lane = nearest;
        return 0;
    }
    if (!array_reserve(&outlet->lanes, count + 1))
        return error_no_memory(error);
    exporter->repairs.extra_streams += count > 0;
    return open_stream(exporter, outlet, &outlet->lanes.items[outlet->lanes.count++], old->stream,
                       old, error);
}

static int take_event(struct ctf_exporter *exporter, const struct event *event, struct error *error)
{
    const struct packet *old = event->packet;
    struct outlet *outlet = find_outlet(exporter, old->stream, old->plan, old->plan->trace);
    if (!outlet)
        return error_no_memory(error);

    /* No reader can show a time that 64 bits of nanoseconds do not hold. */
    bool is_absurd = event->time == INT64_MAX;
    bool is_backwards =
        outlet->lanes.count && event->cycles < outlet->lanes.items[outlet->lane].end;
    if ((!outlet->lanes.count || is_backwards) &&
        change_lane(exporter, outlet, old, event->cycles, error) < 0)
        return -1;
    struct ctf_stream *lane = &outlet->lanes.items[outlet->lane];
    bool is_moved = is_absurd || event->cycles < lane->end;
    exporter->repairs.moved_events += is_moved;
    if (event->class->has_time && !is_absurd) {
        struct ctf_span *span = &exporter->span;
        span->first = event->time < span->first ? event->time : span->first;
        span->last = event->time > span->last ? event->time : span->last;
    }
    return ctf_stream_add(lane, event, is_moved ? lane->end : event->cycles, exporter->packet_size,
                          error);
}

/* Without a clock, only its place among the stream's events says when a loss happened. */
static int take_untimed_loss(struct ctf_exporter *exporter, struct outlet *outlet,
                             const struct notice *notice, struct error *error)
{
    if (!outlet->lanes.count && change_lane(exporter, outlet, notice->packet, 0, error) < 0)
        return -1;
    struct ctf_stream *lane = outlet->lanes.items;
    if (ctf_stream_adopt(lane, notice->packet, error) < 0)
        return -1;
    ctf_loss_add(&outlet->loss, notice);
    return ctf_loss_write(&outlet->loss, lane, exporter->span, error);
}

static int take_loss(struct ctf_exporter *exporter, const struct notice *notice,
                     struct error *error)
{
    const struct packet *old = notice->packet;
    if (notice->has_time && notice->end < cursor_range_begin(exporter->cursor))
        return 0;
    struct outlet *outlet = find_outlet(exporter, notice->stream, old ? old->plan : NULL,
                                        old ? old->plan->trace : notice->trace);
    if (!outlet)
        return error_no_memory(error);
    exporter->repairs.damage_losses += notice->kind == NOTICE_DAMAGE;
    if (old && !notice->has_time)
        return take_untimed_loss(exporter, outlet, notice, error);

    struct ctf_stream *file = &outlet->losses;
    if (!file->name && open_stream(exporter, outlet, file, notice->stream, old, error) < 0)
        return -1;
    /* A loss that had no known end is over by the time that its stream's next one begins. */
    struct ctf_span span = exporter->span;
    span.last = notice->begin > span.last ? notice->begin : span.last;
    if (!ctf_loss_goes_on(&outlet->loss, notice) &&
        ctf_loss_write(&outlet->loss, file, span, error) < 0)
        return -1;
    ctf_loss_add(&outlet->loss, notice);
    return old ? ctf_stream_adopt(file, old, error) : 0;
}

static int offer(struct exporter *base, const struct item *item, struct error *error)
{
    struct ctf_exporter *exporter = (struct ctf_exporter *)base;
    if (item->event)
        return take_event(exporter, item->event, error);
    return item->notice->is_loss ? take_loss(exporter, item->notice, error) : 0;
}

static int finish(struct exporter *base, struct error *error)
{
    struct ctf_exporter *exporter = (struct ctf_exporter *)base;
    for (size_t i = 0; i < exporter->outlets.count; i++)
        for (struct outlet *outlet = exporter->outlets.items[i]; outlet; outlet = outlet->next)
            if (ctf_loss_write(&outlet->loss, &outlet->losses, exporter->span, error) < 0 ||
                (outlet->lanes.count &&
                 ctf_stream_flush(&outlet->lanes.items[outlet->lane], error) < 0))
                return -1;
    for (size_t i = 0; i < exporter->traces.count; i++)
        if (ctf_trace_write_metadata(&exporter->traces.items[i], error) < 0)
            return -1;
    ctf_remarks(&base->remarks, &exporter->changes, &exporter->repairs);
    return base->remarks.failed ? error_no_memory(error) : 0;
}

static int create_ctf1(struct exporter **out, const struct export_request *request,
                       struct error *error)
{
    return create(out, request, 1, error);
}

static int create_ctf2(struct exporter **out, const struct export_request *request,
                       struct error *error)
{
    return create(out, request, 2, error);
}

const struct export_format ctf_format = {
    .name = "ctf",
    .writes_folder = true,
    .next_step = "next: eosin info %s, or open it with babeltrace2 or Trace Compass",
    .create = create_ctf1,
    .offer = offer,
    .finish = finish,
    .destroy = destroy,
};

const struct export_format ctf2_format = {
    .name = "ctf2",
    .writes_folder = true,
    .next_step = "next: eosin info %s, or open it with babeltrace2 2.1 or later",
    .create = create_ctf2,
    .offer = offer,
    .finish = finish,
    .destroy = destroy,
};
