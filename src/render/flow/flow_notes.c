#include "render/flow/flow_notes.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/units.h"

struct notes {
    note_taker *take;
    void *context;
};

PRINTF_LIKE(2) static void note(const struct notes *notes, const char *format, ...)
{
    char sentence[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof(sentence), format, arguments);
    va_end(arguments);
    notes->take(notes->context, sentence);
}

static void note_stage(const struct notes *notes, const struct flow_results *results, size_t index)
{
    const struct flow_stage *stage = &results->definition->stages.items[index];
    const struct stage_counts *counts = &results->stages[index];
    struct formatted limit = format_count(results->limits.max_open);

    if (counts->unmatched_after_forgetting)
        note(notes,
             "Chains were forgotten at %s (%s), and events of %s then went unmatched (%s). "
             "Raise --max-open, now %s, if they belong together.",
             stage[-1].label, format_count(counts[-1].forgotten).string, stage->label,
             format_count(counts->unmatched_after_forgetting).string, limit.string);
    else if (counts[-1].forgotten && stage->use == FLOW_FIFO)
        note(notes,
             "Chains were forgotten at %s (%s), so the queue to %s may be paired wrongly. "
             "Raise --max-open, now %s.",
             stage[-1].label, format_count(counts[-1].forgotten).string, stage->label,
             limit.string);
    if (counts->impatient)
        note(notes,
             "Events of %s had no room to wait out the skew (%s). "
             "Raise --max-open, now %s, or lower --skew.",
             stage->label, format_count(counts->impatient).string, limit.string);

    const struct figures *hop = &results->figures.hops[index - 1];
    if (hop->count && hop->min < 0 && (stage->at.name || stage[-1].at.name))
        note(notes,
             "The hop to %s is as low as %s. An \"at\" field must hold ns of the trace's clock, "
             "or ns since 1970.",
             stage->label, format_duration((double)hop->min).string);
}

void flow_notes(const struct flow_results *results, note_taker *take, void *context)
{
    struct notes notes = {take, context};
    if (results->losses)
        note(&notes,
             "The trace lost events, so flows may be missing. Uncertain, as they overlap a loss: "
             "%s of the %s complete.",
             format_count(results->uncertain).string,
             format_count(results->figures.total.count).string);
    if (results->skewed)
        note(&notes,
             "Skewed events, stamped up to %s (--skew) before the event that they follow: %s. "
             "Their hops count as 0.",
             format_duration((double)results->limits.skew).string,
             format_count(results->skewed).string);
    for (size_t i = 1; i < results->definition->stages.count; i++)
        note_stage(&notes, results, i);
    if (results->groups.left_out)
        note(&notes,
             "Only the first %s groups were kept, which leaves some flows in none (%s). "
             "Group by a field with fewer values, or raise --max-open.",
             format_count(results->groups.list.count).string,
             format_count(results->groups.left_out).string);
}
