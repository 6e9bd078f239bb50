#include "analysis/flow/queueing.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Lengths in random order need about the logarithm of their number. */
    MOST_TURNS = 48
};

struct work {
    struct chain *chain; /* or NULL */
    size_t stage;
};

struct busy_thread {
    /* An event may make several chains, and each asks whose turn it was before that event. */
    struct work latest, current;
    int64_t first_time; /* of the turn's first event */
    /* Each is at least as long as all that followed it, so the longest since any time is here. */
    ARRAY(struct turn *) turns;
    struct key_entry entry;
};

_Static_assert(WHY_UNKNOWN - WHY_RUNNING == TASK_UNKNOWN, "the two lists of states agree");

void hop_split(const struct chain *chain, int64_t parts[WHY_STATES])
{
    const struct hop_wait *wait = hop_wait_of(chain);
    parts[WHY_QUEUED] = wait ? wait->queued : 0;
    if (wait && wait->has_account) {
        memcpy(parts + WHY_RUNNING, wait->account->durations, sizeof(wait->account->durations));
        return;
    }
    memset(parts + WHY_RUNNING, 0, TASK_UNKNOWN * sizeof(*parts));
    parts[WHY_UNKNOWN] = time_between(chain->previous->time, chain->time) - parts[WHY_QUEUED];
}

void hop_explain(const struct chain *chain, struct why_part *part)
{
    const struct hop_wait *wait = hop_wait_of(chain);
    if (!wait || !wait->has_account || part->state == WHY_QUEUED)
        return;
    part->culprit = wait->account->culprits[part->state - WHY_RUNNING];
    if (part->state == (wait->account->durations[TASK_FAULT] ? WHY_FAULT : WHY_RUNNING))
        part->faults = wait->account->faults;
}

static struct turn *hold_turn(struct turn *turn)
{
    turn->holders++;
    return turn;
}

static void release_turn(struct queueing *queueing, struct turn *turn)
{
    if (!turn || --turn->holders)
        return;
    release_turn(queueing, turn->origin);
    release_turn(queueing, turn->rival);
    event_release(turn_event(turn));
    pool_give_back(&queueing->turns, turn, turn->grade);
}

/* The new turn has one holder, and holds no other. */
static struct turn *make_turn(struct queueing *queueing, const struct turn *like,
                              const struct event *event)
{
    uint8_t grade;
    struct turn *turn = pool_take(&queueing->turns, sizeof(*turn) + event_copy_size(event), &grade);
    if (!turn)
        return NULL;
    *turn = *like;
    turn->grade = grade;
    turn->origin = turn->rival = NULL;
    turn->holders = 1;
    event_copy(turn_event(turn), event);
    return turn;
}

static enum why_state longest_state(const struct chain *hop, int64_t *duration)
{
    const struct hop_wait *wait = hop_wait_of(hop);
    enum why_state longest = WHY_QUEUED;
    *duration = wait ? wait->queued : 0;
    if (!wait || !wait->has_account) {
        int64_t rest = time_between(hop->previous->time, hop->time) - *duration;
        if (rest > *duration)
            longest = WHY_UNKNOWN, *duration = rest;
        return longest;
    }
    for (enum why_state state = WHY_RUNNING; state < WHY_STATES; state++)
        if (wait->account->durations[state - WHY_RUNNING] > *duration)
            longest = state, *duration = wait->account->durations[state - WHY_RUNNING];
    return longest;
}

/* Fills in the flow's beginning and main cause. An origin has no origin, so no list grows. */
static void describe_flow(struct turn *turn, const struct chain *chain)
{
    const struct chain *main_hop = NULL;
    for (size_t stage = turn->stage; stage > 0; stage--, chain = chain->previous) {
        struct why_part *cause = &turn->cause;
        int64_t duration;
        enum why_state state = longest_state(chain, &duration);
        if (duration > cause->duration) {
            cause->stage = stage;
            cause->state = state;
            cause->duration = duration;
            main_hop = chain;
        }
    }
    turn->flow_begin = chain->time;
    if (!main_hop)
        return;
    hop_explain(main_hop, &turn->cause);
    if (turn->cause.state == WHY_QUEUED) {
        struct turn *ahead = hop_wait_of(main_hop)->ahead;
        turn->origin = hold_turn(ahead->origin ? ahead->origin : ahead);
    }
}

static int64_t length_of(const struct turn *turn)
{
    return time_between(turn->start, turn->end);
}

static uint64_t stage_bit(size_t stage)
{
    return stage < 64 ? UINT64_C(1) << stage : 0;
}

static bool end_turn(struct queueing *queueing, struct busy_thread *thread)
{
    size_t count = thread->turns.count;
    if (!array_reserve(&thread->turns, count + 1))
        return false;
    struct turn **turns = thread->turns.items, *before = count ? turns[count - 1] : NULL;
    const struct event *event = chain_event(thread->current.chain);
    struct turn *turn = make_turn(queueing,
                                  &(struct turn){.start = before ? before->end : INT64_MIN,
                                                 .end = event->time,
                                                 .stage = thread->current.stage},
                                  event);
    if (!turn)
        return false;
    describe_flow(turn, thread->current.chain);

    if (before && queueing->staying_stages & stage_bit(before->stage) &&
        time_between(turn->start, thread->first_time) > length_of(turn) / 2 &&
        !(turn->rival = make_turn(queueing, before, turn_event(before)))) {
        release_turn(queueing, turn);
        return false;
    }
    while (count == MOST_TURNS || (count && length_of(turns[count - 1]) < length_of(turn)))
        release_turn(queueing, turns[--count]);
    turns[count] = turn;
    thread->turns.count = count + 1;
    return true;
}

/* Returns how much of the hop lies between `start` and `end`, which is within it. */
static int64_t overlap(int64_t start, int64_t end, const struct chain *hop)
{
    return time_between(start > hop->previous->time ? start : hop->previous->time, end);
}

/* With `at`, a hop can begin before the events that it follows, and so hold their turns. */
static bool is_own(const struct turn *turn, const struct chain *chain)
{
    for (; chain && chain_event(chain)->time >= turn->end; chain = chain->previous)
        if (event_is_same(chain_event(chain), turn_event(turn)))
            return true;
    return false;
}

static struct hop_wait find_wait(const struct busy_thread *thread, const struct chain *chain)
{
    struct hop_wait found = {0};
    for (size_t i = thread->turns.count;
         i-- && thread->turns.items[i]->end > chain->previous->time;) {
        struct turn *turn = thread->turns.items[i];
        /* With `at`, a hop can end before its event, and so before the thread's latest turns. */
        if (turn->end > chain->time || is_own(turn, chain))
            continue;
        int64_t held = overlap(turn->start, turn->end, chain);
        if (!found.ahead)
            found.queued = overlap(INT64_MIN, turn->end, chain);
        if (!found.ahead || held >= found.held)
            found.ahead = turn, found.held = held;
    }
    return found.queued > 0 ? found : (struct hop_wait){0};
}

/* Keeps in the chain's annex how long its hop was queued, and what its thread did after that. */
static bool note_hop(struct queueing *queueing, struct chain *chain, struct hop_wait found,
                     struct subject subject)
{
    int64_t begin = chain->previous->time + found.queued;
    found.has_account = subject.lacks != LACKS_KERNEL && begin < chain->time;
    if (!found.ahead && !found.has_account)
        return true;
    size_t size = sizeof(found) + (found.has_account ? sizeof(struct task_account) : 0);
    struct hop_wait *wait = pool_take(&queueing->waits, size, &found.grade);
    if (!wait)
        return false;
    *wait = found;
    if (wait->ahead)
        hold_turn(wait->ahead);
    if (wait->has_account) {
        subject_account(subject, begin, chain->time, wait->account);
        subject_watch(subject, begin);
    }
    chain->annex = wait;
    return true;
}

static void forget_thread(struct queueing *queueing, struct busy_thread *thread)
{
    key_table_remove(&queueing->threads, &thread->entry);
    flow_matcher_release(queueing->matcher, thread->latest.chain);
    flow_matcher_release(queueing->matcher, thread->current.chain);
    for (size_t i = 0; i < thread->turns.count; i++)
        release_turn(queueing, thread->turns.items[i]);
    free(thread->turns.items);
    free(thread);
}

static struct busy_thread *find_thread(struct queueing *queueing)
{
    struct key_entry *entry = key_table_find(&queueing->threads, &queueing->key);
    if (entry)
        return OWNER_OF(entry, struct busy_thread);
    if (queueing->threads.count >= queueing->most_threads)
        forget_thread(queueing, OWNER_OF(queueing->threads.oldest, struct busy_thread));

    struct busy_thread *thread = calloc(1, sizeof(*thread) + key_size(&queueing->key));
    if (!thread)
        return NULL;
    key_entry_set(&thread->entry, &queueing->key);
    if (key_table_add(&queueing->threads, &thread->entry))
        return thread;
    free(thread);
    return NULL;
}

static bool continues(const struct chain *chain, const struct chain *earlier)
{
    while (chain && chain != earlier)
        chain = chain->previous;
    return chain != NULL;
}

static bool take_turn(struct queueing *queueing, struct chain *chain, size_t stage,
                      struct hop_wait *found)
{
    int known = thread_read_key(&queueing->reader, chain_event(chain), &queueing->key);
    if (known <= 0)
        return known == 0;
    struct busy_thread *thread = find_thread(queueing);
    if (!thread)
        return false;

    const struct event *event = chain_event(chain);
    /* An event that waited out the skew comes after its thread's later ones, and its hop is 0. */
    if (thread->latest.chain && event->time < chain_event(thread->latest.chain)->time)
        return true;
    /* Stages are tried from the last, so an event's turn goes to the chain that came furthest. */
    if (!thread->latest.chain || !event_is_same(event, chain_event(thread->latest.chain))) {
        flow_matcher_release(queueing->matcher, thread->current.chain);
        thread->current = thread->latest;
        thread->latest = (struct work){chain_hold(chain), stage};
    }

    struct work *current = &thread->current;
    if (current->chain && chain->previous == current->chain) {
        queueing->staying_stages |= stage_bit(current->stage);
    } else if (current->chain && !continues(chain, current->chain)) {
        if (!end_turn(queueing, thread))
            return false;
        flow_matcher_release(queueing->matcher, current->chain);
        current->chain = NULL;
        thread->first_time = event->time;
    }
    if (chain->previous)
        *found = find_wait(thread, chain);
    return true;
}

/* A switch that a chain finds by its next_tid is about that task, not the one that emitted it. */
static bool is_about_incoming_task(const struct flow_stage *stage)
{
    for (size_t i = 0; i < stage->keys.count; i++)
        if (strcmp(stage->keys.items[i].own.name, "next_tid") == 0)
            return true;
    return false;
}

/* Returns 1 if the event was the work of its thread, which may have been queued; 0 if not; or -1.
 */
__attribute__((noinline)) static int find_subject(struct queueing *queueing,
                                                  const struct chain *chain, size_t stage,
                                                  struct subject *subject)
{
    bool is_incoming = is_about_incoming_task(&queueing->definition->stages.items[stage]);
    if (!activity_find_subject(&queueing->activity, chain_event(chain), is_incoming, subject))
        return -1;
    if (!chain->previous)
        subject_watch(*subject, chain->time);
    return !is_incoming && subject->lacks != LACKS_THREAD;
}

bool queueing_add(struct queueing *queueing, struct chain *chain, size_t stage)
{
    struct subject subject = {.lacks = LACKS_KERNEL};
    struct hop_wait found = {0};
    int is_work =
        queueing->activity.machines.count ? find_subject(queueing, chain, stage, &subject) : 1;
    if (is_work < 0 || (is_work && !take_turn(queueing, chain, stage, &found)))
        return false;
    return !chain->previous || (!found.ahead && subject.lacks == LACKS_KERNEL) ||
           note_hop(queueing, chain, found, subject);
}

void queueing_drop_annex(struct queueing *queueing, void *annex)
{
    struct hop_wait *wait = annex;
    release_turn(queueing, wait->ahead);
    pool_give_back(&queueing->waits, wait, wait->grade);
}

static uint8_t finish_turn(void *block)
{
    struct turn *turn = block;
    if (turn->holders)
        event_release(turn_event(turn));
    return turn->grade;
}

void queueing_free(struct queueing *queueing)
{
    while (queueing->threads.oldest)
        forget_thread(queueing, OWNER_OF(queueing->threads.oldest, struct busy_thread));
    key_table_free(&queueing->threads);
    activity_free(&queueing->activity);
    key_free(&queueing->key);
    thread_reader_free(&queueing->reader);
    pool_free(&queueing->turns, finish_turn);
    pool_free(&queueing->waits, NULL);
}
