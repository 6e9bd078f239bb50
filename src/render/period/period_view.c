#include "render/period/period_view.h"

#include "base/json.h"
#include "base/units.h"

struct notes {
    const struct period_results *results;
    note_taker *take;
    void *context;
    struct text sentence;
};

static void end_note(struct notes *notes)
{
    if (notes->sentence.length)
        notes->take(notes->context, text_string(&notes->sentence));
    notes->sentence.length = 0;
}

static void note_losses(struct notes *notes)
{
    const struct period_results *results = notes->results;
    uint64_t uncertain = 0, counted = 0;
    for (size_t i = 0; i < results->set->periods.count; i++) {
        uncertain += results->periods[i].uncertain;
        counted += results->rows[i].durations.figures.count;
    }
    if (results->losses)
        text_format(&notes->sentence,
                    "The trace lost events, so instances may be missing or too long. Uncertain, as "
                    "they overlap a loss: %s of the %s complete.",
                    format_count(uncertain).string, format_count(counted).string);
    end_note(notes);
}

static void note_coverage(struct notes *notes, const struct period_view *view)
{
    const struct period_results *results = notes->results;
    const struct coverage *coverage = &view->coverage;
    if (!results->event_count || (results->first_time >= coverage->common_begin &&
                                  results->last_time <= coverage->common_end))
        return;
    struct time_style style = {.gmt = view->gmt};
    text_add(&notes->sentence, "The streams cover different spans: ");
    if (coverage->common_begin > coverage->common_end) {
        text_add(&notes->sentence, "no time is in all of them");
    } else {
        text_add(&notes->sentence, "all of them only from ");
        time_text_add(&notes->sentence, &style, coverage->common_begin);
        text_add(&notes->sentence, " to ");
        time_text_add(&notes->sentence, &style, coverage->common_end);
    }
    text_add(&notes->sentence, ". Everything was read, so an instance may lack an event that a "
                               "shorter stream would have held; --begin and --end narrow it.");
    end_note(notes);
}

static void note_limits(struct notes *notes, const struct period_view *view)
{
    const struct period_results *results = notes->results;
    struct formatted limit = format_count(results->options.max_open);
    for (size_t i = 0; i < results->set->periods.count; i++) {
        uint64_t forgotten = results->periods[i].counts.forgotten;
        if (forgotten)
            text_format(&notes->sentence,
                        "Open instances of %s were forgotten (%s), the oldest first. Raise "
                        "--max-open, now %s, if they might have ended.",
                        results->set->periods.items[i]->name, format_count(forgotten).string,
                        limit.string);
        end_note(notes);
    }
    if (results->shed)
        text_format(&notes->sentence,
                    "Too many complete instances waited for an ancestor to end, so some (%s) are "
                    "missing from the groups, the nested logs and the tables of what is inside "
                    "them. Raise --max-open, now %s.",
                    format_count(results->shed).string, limit.string);
    end_note(notes);
    if (results->rough_lines)
        text_format(&notes->sentence,
                    "Some lines of the log (%s) cover more instances than could be kept, so only "
                    "their count, mean and total are exact. Raise --max-open, now %s.",
                    format_count(results->rough_lines).string, limit.string);
    end_note(notes);
    if (results->groups.left_out)
        text_format(&notes->sentence,
                    "There was room for only %s groups, so some instances are in none. Group by a "
                    "capture with fewer values, or raise --max-open.",
                    format_count(results->groups.list.count).string);
    end_note(notes);
    if (view->freq && !results->has_all_values)
        text_format(
            &notes->sentence,
            "There were too many values to keep, so one within 0.1%% of a bin's edge may be "
            "in the next bin. Raise --max-open, now %s, for exact bins.",
            limit.string);
    end_note(notes);
}

void period_notes(const struct period_results *results, const struct period_view *view,
                  note_taker *take, void *context)
{
    struct notes notes = {results, take, context};
    note_losses(&notes);
    note_coverage(&notes, view);
    note_limits(&notes, view);
    text_free(&notes.sentence);
}

static void add_named_value(struct text *out, bool is_first, const char *name,
                            const struct value *value)
{
    text_add(out, is_first ? "" : ", ");
    text_add(out, name);
    text_add(out, " = ");
    if (value->kind == VALUE_ABSENT)
        text_add(out, "(none)");
    else
        json_value(&(struct json){.out = out}, NULL, value);
}

void period_group_label(struct text *out, const struct period_groups *groups,
                        const struct period_group *group)
{
    for (size_t i = 0, shown = 0; i < groups->captures.count; i++)
        if (group->has_value[i])
            add_named_value(out, !shown++, groups->captures.items[i].name, &group->values[i]);
}

void period_record_captures(struct text *out, const struct period_record *record)
{
    for (size_t i = 0; i < record->period->captures.count; i++)
        add_named_value(out, i == 0, record->period->captures.items[i]->name, &record->captures[i]);
}
