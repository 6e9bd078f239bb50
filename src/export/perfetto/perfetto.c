/*
 * Perfetto's own format: a stream of protobuf packets. Each event becomes one track event, which is
 * an instant, or the begin or end of a slice.
 */
#include <stdlib.h>

#include "base/units.h"
#include "export/perfetto/perfetto_arguments.h"
#include "export/perfetto/perfetto_arrows.h"
#include "export/perfetto/perfetto_losses.h"
#include "export/perfetto/perfetto_placing.h"

enum {
    UNTIMED_STEP = 1000 /* ns between events that have no time */
};

struct shown_class {
    struct slice_role role;
    struct perfetto_placing placing;
    const struct scheduling_class *scheduling; /* or NULL */
    struct perfetto_arguments arguments;
    bool is_stage;
    bool is_prepared; /* all but the role and the scheduling wait for the class's first event */
};

struct perfetto {
    struct exporter exporter;
    const struct export_request *request;
    struct shown_class *classes;
    struct perfetto_clock clock;
    uint64_t untimed, too_early, too_large;

    struct perfetto_packets packets;
    struct perfetto_tracks tracks;
    struct perfetto_slices slices;
    struct perfetto_scheduling scheduling;
    struct perfetto_losses losses;
    struct perfetto_arrows arrows;
};

static void destroy(struct exporter *exporter)
{
    struct perfetto *perfetto = (struct perfetto *)exporter;
    perfetto_arrows_free(&perfetto->arrows);
    perfetto_slices_free(&perfetto->slices);
    perfetto_tracks_free(&perfetto->tracks);
    perfetto_packets_free(&perfetto->packets);
    free(perfetto->classes);
    free(perfetto);
}

static int learn_classes(struct perfetto *perfetto, struct error *error)
{
    const struct cursor *cursor = perfetto->request->cursor;
    perfetto->classes = calloc(cursor_class_count(cursor) + 1, sizeof(*perfetto->classes));
    if (!perfetto->classes)
        return error_no_memory(error);
    for (size_t i = 0; i < cursor_class_count(cursor); i++) {
        const struct event_class *class = cursor_class(cursor, i);
        struct shown_class *shown = &perfetto->classes[class->index];
        bool in_kernel = perfetto_is_kernel(class);
        perfetto_slices_learn(&perfetto->slices, &shown->role, class, in_kernel);
        if (in_kernel)
            shown->scheduling = perfetto_scheduling_learn(&perfetto->scheduling, class);
    }
    return buffered_file_flush_if_full(&perfetto->packets.file, error);
}

static int open_files(struct perfetto *perfetto, struct error *error)
{
    const struct export_request *request = perfetto->request;
    if (!request->flow_count)
        return buffered_file_open(&perfetto->packets.file, request->path, error);
    if (perfetto_arrows_open(&perfetto->arrows, request, error) < 0)
        return -1;
    return buffered_file_open_scratch(&perfetto->packets.file, request->path, error);
}

static int create(struct exporter **out, const struct export_request *request, struct error *error)
{
    struct perfetto *perfetto = calloc(1, sizeof(*perfetto));
    if (!perfetto)
        return error_no_memory(error);
    perfetto->request = request;
    perfetto->tracks.ids.packets = &perfetto->packets;
    perfetto->slices.packets = &perfetto->packets;
    perfetto->losses.packets = &perfetto->packets;
    perfetto->scheduling.tracks = &perfetto->tracks;
    perfetto->scheduling.slices = &perfetto->slices;
    if (open_files(perfetto, error) < 0 || learn_classes(perfetto, error) < 0) {
        destroy(&perfetto->exporter);
        return -1;
    }
    perfetto_packets_start(&perfetto->packets);
    *out = &perfetto->exporter;
    return 0;
}

static uint64_t advance_clock(struct perfetto *perfetto, const struct event *event)
{
    struct perfetto_clock *clock = &perfetto->clock;
    if (!event->class->has_time) {
        clock->now = ++perfetto->untimed * UNTIMED_STEP;
    } else {
        if (!clock->has_begun && event->time < 0)
            clock->shift = -(uint64_t)event->time;
        perfetto->too_early += event->time < 0 && -(uint64_t)event->time > clock->shift;
        clock->now = perfetto_clock_time(clock, event->time);
    }
    perfetto->packets.now = clock->now;
    if (!clock->has_begun) {
        clock->has_begun = true;
        clock->first = clock->now;
        perfetto_losses_catch_up(&perfetto->losses, clock);
    }
    return clock->now;
}

static void write_event(struct perfetto *perfetto, const struct shown_class *shown,
                        const struct placed_event *placed, const struct track *track,
                        enum perfetto_event_type type)
{
    struct perfetto_packets *packets = &perfetto->packets;
    const struct event_class *class = placed->event->class;
    const char *name = type == PF_SLICE_END     ? NULL
                       : type == PF_SLICE_BEGIN ? shown->role.name
                       : *class->name           ? class->name
                                                : "<unknown>";
    struct text *out = perfetto_event_begin(packets, type, track->uuid, name);
    if (class->replayed)
        protobuf_string(out, PF_EVENT_CATEGORIES, "replayed");
    /* A slice has one set of arguments, in which the end's would replace the begin's. */
    perfetto->too_large += !perfetto_arguments_write(&shown->arguments, packets, placed->event,
                                                     type == PF_SLICE_END ? "end" : NULL);
    perfetto_packet_end_at(packets, placed->time);
}

static int offer_event(struct perfetto *perfetto, const struct event *event, struct error *error)
{
    struct shown_class *shown = &perfetto->classes[event->class->index];
    if (!shown->is_prepared) {
        perfetto_placing_prepare(&shown->placing, event->class);
        perfetto_arguments_prepare(&shown->arguments, &perfetto->packets, event->class);
        shown->is_stage = perfetto_arrows_may_touch(&perfetto->arrows, event->class);
        shown->is_prepared = true;
    }
    struct placed_event placed = {event, .time = advance_clock(perfetto, event)};
    struct track *track =
        perfetto_place(&shown->placing, &shown->role, &perfetto->scheduling, &placed);
    if (!track)
        return error_no_memory(error);

    enum perfetto_event_type type =
        perfetto_slices_admit(&perfetto->slices, track, &shown->role, placed.time);
    uint64_t packet = buffered_file_size(&perfetto->packets.file);
    /* Perfetto takes an arrow at a slice's end to be at its begin, and may turn it round to suit.
     */
    if (shown->is_stage && type == PF_SLICE_END)
        write_event(perfetto, shown, &placed, track, PF_INSTANT);
    write_event(perfetto, shown, &placed, track, type);

    if (shown->scheduling)
        perfetto_scheduling_offer(&perfetto->scheduling, shown->scheduling, &placed);
    return shown->is_stage ? perfetto_arrows_offer(&perfetto->arrows, event, packet, error) : 0;
}

static int offer(struct exporter *exporter, const struct item *item, struct error *error)
{
    struct perfetto *perfetto = (struct perfetto *)exporter;
    if (item->notice) {
        perfetto->scheduling.losses += item->notice->is_loss;
        perfetto_losses_offer(&perfetto->losses, item->notice, &perfetto->clock);
    } else if (offer_event(perfetto, item->event, error) < 0) {
        return -1;
    }
    return buffered_file_flush_if_full(&perfetto->packets.file, error);
}

static void add_remarks(const struct perfetto *perfetto, struct text *remarks)
{
    if (perfetto->untimed)
        text_add(remarks, "events with no clock are shown in their order, a microsecond apart\n");
    if (perfetto->clock.shift)
        text_format(remarks, "Perfetto has no times before 0, so %s ns were added to each\n",
                    format_count(perfetto->clock.shift).string);
    if (perfetto->scheduling.skipped_a_host)
        text_format(remarks, "only the CPUs of the first host have scheduling tracks; export the "
                             "other hosts' traces on their own to see theirs\n");
    remark_count(remarks, "events before time 0, which are shown at 0", perfetto->too_early);
    remark_count(remarks, "ends with no begin, which are shown as instants",
                 perfetto->slices.lone_ends);
    remark_count(remarks, "slices that were cut short, as their argument cut_short explains",
                 perfetto->slices.cut_short);
    remark_count(remarks, "events whose arguments were cut at 16 MiB", perfetto->too_large);
}

static int finish(struct exporter *exporter, struct error *error)
{
    struct perfetto *perfetto = (struct perfetto *)exporter;
    perfetto_losses_catch_up(&perfetto->losses, &perfetto->clock);
    add_remarks(perfetto, &exporter->remarks);
    if (perfetto_tracks_finish(&perfetto->tracks, error) < 0 ||
        buffered_file_flush(&perfetto->packets.file, error) < 0)
        return -1;
    if (!perfetto->request->flow_count)
        return 0;
    return perfetto_arrows_finish(&perfetto->arrows, &perfetto->packets.file,
                                  perfetto->request->path, &exporter->remarks, error);
}

const struct export_format perfetto_format = {
    .name = "perfetto",
    .draws_flows = true,
    .next_step = "next: open %s at https://ui.perfetto.dev",
    .create = create,
    .offer = offer,
    .finish = finish,
    .destroy = destroy,
};
