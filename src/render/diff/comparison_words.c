#include "render/diff/comparison_words.h"

#include <math.h>
#include <stdio.h>

#include "render/figures_view.h"

const char *verdict_word(enum verdict verdict, enum figure figure)
{
    bool is_latency = figure != FIGURE_COUNT && figure != FIGURE_STDEV;
    if (verdict == VERDICT_HIGHER)
        return is_latency ? "slower" : "more";
    if (verdict == VERDICT_LOWER)
        return is_latency ? "faster" : "less";
    return verdict == VERDICT_NO_CHANGE ? "no change" : "too few flows";
}

static struct formatted format_figure(enum figure figure, double value)
{
    return figure == FIGURE_COUNT ? format_count((uint64_t)llround(value)) : figures_format(value);
}

struct formatted difference_format(const struct change *change, enum figure figure,
                                   double difference, bool relative)
{
    struct formatted result;
    const char *sign = difference > 0 ? "+" : difference < 0 ? "-" : "";
    double percent = 100 * fabs(change_relative(change, difference));
    if (relative && change->old > 0 && percent < 1e5)
        snprintf(result.string, sizeof(result.string), "%s%.*f%%", sign, percent < 99.95, percent);
    else
        snprintf(result.string, sizeof(result.string), "%s%.30s", sign,
                 format_figure(figure, fabs(difference)).string);
    return result;
}

void interval_describe(struct text *out, const struct change *change, enum figure figure,
                       bool relative)
{
    if (change->verdict == VERDICT_TOO_FEW)
        return;
    /* What was not negative cannot lose more than all of itself. */
    double low = change->new >= 0 ? fmax(change->low, -change->old) : change->low;
    if (isfinite(change->low))
        text_format(out, "%s %s", difference_format(change, figure, low, relative).string,
                    isfinite(change->high) ? "to " : "or more");
    if (isfinite(change->high))
        text_format(out, "%s%s", difference_format(change, figure, change->high, relative).string,
                    isfinite(change->low) ? "" : " or less");
}

void series_describe(struct text *out, const struct comparison *comparison, size_t series,
                     const char *arrow)
{
    const struct flow_stage *from = &comparison->definition->stages.items[series];
    if (series == comparison->hop_count)
        text_add(out, "total");
    else
        text_format(out, "%s %s %s", from->label, arrow, from[1].label);
}

static const char *empty_runs(const struct comparison *comparison)
{
    if (comparison->runs[RUN_OLD].blocks.flows)
        return "the new run has no complete flow";
    return comparison->runs[RUN_NEW].blocks.flows ? "the old run has no complete flow"
                                                  : "neither run has a complete flow";
}

const char *threshold_conclusion(const struct threshold *threshold)
{
    if (threshold->outcome == OUTCOME_EMPTY)
        return "Nothing could be compared, which counts as a failure.";
    if (threshold->outcome == OUTCOME_EXCEEDED)
        return "That passes the threshold and is beyond noise.";
    if (threshold->outcome == OUTCOME_NOISE)
        return threshold->change.verdict == VERDICT_TOO_FEW
                   ? "That passes the threshold but cannot be told from noise: there are too few "
                     "flows."
                   : "That passes the threshold but cannot be told from noise.";
    return threshold->change.verdict == VERDICT_TOO_FEW
               ? "That is within the threshold, though there are too few flows to be sure."
               : "That is within the threshold.";
}

void threshold_describe(struct text *out, const struct threshold *threshold, const char *arrow)
{
    const struct change *change = &threshold->change;
    enum figure figure = threshold->figure;
    text_format(out, "%s, ", threshold->comparison->definition->name);
    series_describe(out, threshold->comparison, threshold->series, arrow);
    if (threshold->outcome == OUTCOME_EMPTY) {
        text_format(out, ": %s.", empty_runs(threshold->comparison));
        return;
    }
    if (isnan(change->new - change->old)) {
        text_format(out, ": there are too few flows for a %s.", figure_names[figure]);
        return;
    }
    text_format(
        out, ": %s went from %s to %s, by %s", figure_names[figure],
        format_figure(figure, change->old).string, format_figure(figure, change->new).string,
        difference_format(change, figure, change->new - change->old, threshold->relative).string);
    if (change->verdict != VERDICT_TOO_FEW) {
        text_add(out, " (");
        interval_describe(out, change, figure, threshold->relative);
        text_add(out, ")");
    }
    text_add(out, ".");
}

struct run_notes {
    note_taker *take;
    void *context;
    size_t run;
};

static void note_of_run(void *context, const char *note)
{
    const struct run_notes *notes = context;
    char sentence[1100];
    snprintf(sentence, sizeof(sentence), "In the %s run: %s", run_names[notes->run], note);
    notes->take(notes->context, sentence);
}

void comparison_notes(const struct comparison *comparison, note_taker *take, void *context)
{
    for (struct run_notes notes = {take, context}; notes.run < RUNS; notes.run++) {
        if (!comparison->runs[notes.run].blocks.flows)
            note_of_run(&notes, "There is no complete flow, so nothing could be compared. "
                                "\"eosin flows\" on that trace shows where the chains stop.");
        flow_notes(comparison->runs[notes.run].results, note_of_run, &notes);
    }
}
