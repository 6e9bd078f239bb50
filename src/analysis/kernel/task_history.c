#include "analysis/kernel/task_history.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"

enum {
    FIRST_SPANS = 8,
    USUAL_SPANS = 512, /* for any task, since its first hop may begin before it is watched */
    MOST_SPANS = 1 << 18,
    MOST_SPANS_IN_ALL = 1 << 20,
    MOST_CULPRITS = 16 /* that are told apart in one state of one account */
};

struct tally {
    struct {
        const struct culprit *culprit;
        int64_t duration;
    } rows[MOST_CULPRITS];
    size_t count;
};

static struct task_span *span_at(const struct task_history *history, uint32_t index)
{
    return &history->spans[(history->first + index) & (history->capacity - 1)];
}

/* Half of the room is kept for the tasks that are known to matter. */
static bool should_grow(const struct task_history *history, uint64_t all_spans)
{
    if (!history->capacity)
        return true;
    if (all_spans >= (history->is_watched ? MOST_SPANS_IN_ALL : MOST_SPANS_IN_ALL / 2))
        return false;
    return history->capacity < USUAL_SPANS ||
           (history->is_watched && history->capacity < MOST_SPANS &&
            span_at(history, 1)->start > history->needed_since);
}

static bool grow(struct task_history *history, uint64_t *all_spans)
{
    uint32_t capacity = history->capacity ? 2 * history->capacity : FIRST_SPANS;
    struct task_span *spans = malloc(capacity * sizeof(*spans));
    if (!spans)
        return false;
    for (uint32_t i = 0; i < history->count; i++)
        spans[i] = *span_at(history, i);
    history_free(history, all_spans);
    *all_spans += capacity;
    history->spans = spans;
    history->capacity = capacity;
    history->first = 0;
    return true;
}

bool history_add(struct task_history *history, struct task_span span, uint64_t *all_spans)
{
    const struct task_span *latest = history_latest(history);
    if (latest && span.start < latest->start)
        span.start = latest->start; /* a damaged stream's time can go backwards */
    if (history->count == history->capacity) {
        if (!should_grow(history, *all_spans)) {
            history->first++;
            history->count--;
            history->has_forgotten = true;
        } else if (!grow(history, all_spans)) {
            return false;
        }
    }
    *span_at(history, history->count++) = span;
    return true;
}

void history_free(struct task_history *history, uint64_t *all_spans)
{
    *all_spans -= history->capacity;
    free(history->spans);
}

static bool is_same_culprit(const struct culprit *a, const struct culprit *b)
{
    return a->kind == b->kind && a->number == b->number && a->call == b->call;
}

/* When the rows are full, the least makes way for a greater. */
static void tally_add(struct tally *tally, const struct culprit *culprit, int64_t duration)
{
    size_t least = 0;
    for (size_t i = 0; i < tally->count; i++) {
        if (is_same_culprit(tally->rows[i].culprit, culprit)) {
            tally->rows[i].duration += duration;
            return;
        }
        if (tally->rows[i].duration < tally->rows[least].duration)
            least = i;
    }
    if (tally->count < MOST_CULPRITS)
        least = tally->count++;
    else if (tally->rows[least].duration >= duration)
        return;
    tally->rows[least].culprit = culprit;
    tally->rows[least].duration = duration;
}

static struct culprit tally_greatest(const struct tally *tally)
{
    size_t greatest = 0;
    for (size_t i = 1; i < tally->count; i++)
        if (tally->rows[i].duration > tally->rows[greatest].duration)
            greatest = i;
    return tally->count ? *tally->rows[greatest].culprit : (struct culprit){0};
}

void history_account(const struct task_history *history, int64_t begin, int64_t end,
                     struct task_account *account)
{
    struct tally tallies[TASK_STATES];
    for (size_t state = 0; state < TASK_STATES; state++)
        tallies[state].count = 0;
    *account = (struct task_account){0};

    for (uint32_t i = history->count; i-- && end > begin;) {
        const struct task_span *span = span_at(history, i);
        if (span->start > end)
            continue;
        int64_t start = span->start > begin ? span->start : begin;
        account->faults += span->begins_fault && span->start >= begin;
        account->durations[span->state] += time_between(start, end);
        if (end > start)
            tally_add(&tallies[span->state], &span->culprit, time_between(start, end));
        end = start;
    }
    struct culprit earlier = {.kind = history->has_forgotten ? LACKS_HISTORY : LACKS_FIRST_SWITCH};
    if (end > begin) {
        account->durations[TASK_UNKNOWN] += time_between(begin, end);
        tally_add(&tallies[TASK_UNKNOWN], &earlier, time_between(begin, end));
    }
    for (size_t state = 0; state < TASK_STATES; state++)
        account->culprits[state] = tally_greatest(&tallies[state]);
}
