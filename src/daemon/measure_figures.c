#include "daemon/measure_figures.h"

#include <stdlib.h>

#include "render/figures_view.h"

static size_t hop_count(const struct running_figures *figures)
{
    return figures->definition->stages.count - 1;
}

/* Part 0 is the total, and the hops follow. */
static struct figures *part_of(const struct flow_figures *figures, size_t part)
{
    return part ? &figures->hops[part - 1] : (struct figures *)&figures->total;
}

bool running_figures_start(struct running_figures *figures,
                           const struct flow_definition *definition, int64_t window)
{
    *figures = (struct running_figures){definition, window / WINDOW_SLICES};
    size_t hops = hop_count(figures);
    figures->older.hops = calloc((WINDOW_SLICES + 1) * hops, sizeof(struct figures));
    for (size_t i = 0; figures->older.hops && i < WINDOW_SLICES; i++)
        figures->recent[i].hops = figures->older.hops + (i + 1) * hops;
    return figures->older.hops;
}

static bool retire_slice(struct running_figures *figures, struct flow_figures *slice)
{
    bool has_memory = true;
    for (size_t part = 0; part <= hop_count(figures); part++) {
        has_memory &= figures_merge(part_of(&figures->older, part), part_of(slice, part));
        figures_free(part_of(slice, part));
        *part_of(slice, part) = (struct figures){0};
    }
    return has_memory;
}

bool running_figures_advance(struct running_figures *figures, int64_t time)
{
    if (time < (figures->slice + 1) * figures->slice_ns)
        return true;
    int64_t slice = time / figures->slice_ns;
    bool has_memory = true;
    if (slice - figures->slice > WINDOW_SLICES)
        figures->slice = slice - WINDOW_SLICES;
    while (figures->slice < slice)
        has_memory &= retire_slice(figures, &figures->recent[++figures->slice % WINDOW_SLICES]);
    return has_memory;
}

bool running_figures_add(struct running_figures *figures, const struct chain *complete)
{
    return running_figures_advance(figures, chain_event(complete)->time) &&
           flow_figures_add(&figures->recent[figures->slice % WINDOW_SLICES], hop_count(figures),
                            complete);
}

static void add_part(struct json *json, const struct running_figures *figures, size_t part)
{
    struct figures sum = {0};
    for (size_t i = 0; i < WINDOW_SLICES; i++)
        json->out->failed |= !figures_merge(&sum, part_of(&figures->recent[i], part));
    json_begin_object(json, "recent");
    figures_add_members(json, &sum);
    json_end_object(json);

    json->out->failed |= !figures_merge(&sum, part_of(&figures->older, part));
    json_begin_object(json, "all");
    figures_add_members(json, &sum);
    json_end_object(json);
    figures_free(&sum);
}

void running_figures_add_members(struct json *json, const struct running_figures *figures)
{
    const struct flow_stage *stages = figures->definition->stages.items;
    json_begin_object(json, "total");
    add_part(json, figures, 0);
    json_end_object(json);
    json_begin_array(json, "hops");
    for (size_t i = 0; i < hop_count(figures); i++) {
        json_begin_object(json, NULL);
        json_string(json, "from", stages[i].label);
        json_string(json, "to", stages[i + 1].label);
        add_part(json, figures, i + 1);
        json_end_object(json);
    }
    json_end_array(json);
}

void running_figures_free(struct running_figures *figures)
{
    if (!figures->older.hops)
        return;
    for (size_t i = 0; i < WINDOW_SLICES; i++)
        flow_figures_free(&figures->recent[i], hop_count(figures));
    flow_figures_free(&figures->older, hop_count(figures));
    free(figures->older.hops);
}
