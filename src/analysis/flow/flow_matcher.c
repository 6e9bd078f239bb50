/*
 * A chain is filed under the key that the next stage will ask for, which is known as soon as the
 * chain is made. So an event finds its chain with one look-up, however many are open.
 */
#include "analysis/flow/flow_matcher.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/kernel/implied_context.h"
#include "analysis/thread.h"

#define SINCE_1970_FROM INT64_C(1000000000000000000)

enum {
    STEPS_AHEAD = 8
};

struct key_readers {
    struct field_reader own, earlier;
};

struct stage {
    const struct flow_stage *definition;
    struct key_readers *keys;
    struct field_reader at;
    struct key_table open;    /* the chains that this stage's events may continue */
    struct key_table waiting; /* its events that found none, each as a chain of one */
    /* Once `open` is full: where its chains were put, by age. Only ever used to prefetch. */
    const struct chain **places;
    size_t next_place;
    bool waits;
    bool is_repeated;   /* the next stage is `itself` */
    bool passes_key_on; /* the next stage asks for the very fields of its own key */
    struct stage_counts counts;
    struct stage *unless; /* or NULL; only its definition and keys are used */
};

enum fit_role {
    FIT_CONTINUES,
    FIT_DROPS,      /* as the stage's `unless` */
    FIT_TELLS_TASK, /* it has no stage */
};

struct fit {
    enum fit_role role;
    struct stage *stage;
    struct condition condition; /* zeroed if there is none */
};

/* The stages that a class's events may fit, last first. */
struct class_fits {
    bool known;
    ARRAY(struct fit) fits;
};

struct flow_matcher {
    struct flow_limits limits;
    int64_t within, now;
    struct flow_observer observer;
    ARRAY(struct class_fits) classes; /* all of its capacity is in use */
    struct chain_store store;
    struct key key;
    struct thread_reader threads;
    bool implies_context;
    struct implied_context implied;
    struct stage *last;
    struct stage stages[];
};

static int reach(struct flow_matcher *matcher, struct stage *stage, struct chain *previous,
                 const struct event *event, int64_t time, bool has_own_key, struct error *error);

static struct chain *chain_of(struct key_entry *entry)
{
    return OWNER_OF(entry, struct chain);
}

static void drop(struct flow_matcher *matcher, struct key_table *table, struct key_entry *entry)
{
    key_table_remove(table, entry);
    chain_release(&matcher->store, chain_of(entry));
}

static bool is_too_old(const struct flow_matcher *matcher, struct key_entry *entry)
{
    return time_between(chain_of(entry)->started, matcher->now) > matcher->within;
}

/* One that is too old may stay behind a younger one for a while. find_chain() passes over it. */
static void drop_old_chains(struct flow_matcher *matcher, struct stage *stage)
{
    while (matcher->within < INT64_MAX && stage->open.oldest &&
           is_too_old(matcher, stage->open.oldest))
        drop(matcher, &stage->open, stage->open.oldest);
}

static void count_unmatched(struct stage *stage)
{
    stage->counts.unmatched++;
    stage->counts.unmatched_after_forgetting += stage[-1].counts.forgotten > 0;
}

static void end_waits(struct flow_matcher *matcher, struct stage *stage)
{
    for (struct key_entry *oldest; (oldest = stage->waiting.oldest);) {
        if (time_between(chain_of(oldest)->started, matcher->now) <= matcher->limits.skew &&
            matcher->now < INT64_MAX)
            return;
        drop(matcher, &stage->waiting, oldest);
        count_unmatched(stage);
    }
}

/* The field is absent from the event, but the kernel's other events may tell it. */
__attribute__((noinline, cold)) static bool read_implied(struct flow_matcher *matcher,
                                                         const struct reference *field,
                                                         const struct event *event,
                                                         struct value *value)
{
    return !context_may_be_implied(field) ||
           implied_context_read(&matcher->implied, field, event, value);
}

/*
 * Builds the stage's key in matcher->key: an event's own, or else that of the chain which the event
 * makes with `previous`. Returns 1, or 0 if a field is absent, or -1.
 */
__attribute__((always_inline)) static inline int
build_key(struct flow_matcher *matcher, struct stage *stage, bool own, const struct event *event,
          const struct chain *previous, struct error *error)
{
    key_clear(&matcher->key);
    for (size_t i = 0; i < stage->definition->keys.count; i++) {
        struct value value;
        if (!(own ? field_reader_read(&stage->keys[i].own, event, &value)
                  : chain_read_latest(&stage->keys[i].earlier, event, previous, &value)))
            return error_no_memory(error);
        if (value.kind == VALUE_ABSENT) {
            const struct flow_key *key = &stage->definition->keys.items[i];
            if (!read_implied(matcher, own ? &key->own : &key->earlier, event, &value))
                return error_no_memory(error);
            if (value.kind == VALUE_ABSENT)
                return 0;
        }
        if (!key_add(&matcher->key, &value))
            return error_no_memory(error);
    }
    return 1;
}

int flow_read_time(struct field_reader *at, const struct event *event, int64_t *time,
                   struct error *error)
{
    *time = event->time;
    struct value value;
    if (!at->reference)
        return 0;
    if (!field_reader_read(at, event, &value))
        return error_no_memory(error);

    int64_t ns;
    if (value.kind == VALUE_SIGNED || (value.kind == VALUE_UNSIGNED && value.signed_integer >= 0))
        ns = value.signed_integer;
    else if (value.kind == VALUE_REAL && fabs(value.real) < 0x1p63)
        ns = llround(value.real);
    else
        return 0;
    if (__builtin_add_overflow(ns, ns >= SINCE_1970_FROM ? 0 : event->class->clock_offset, time))
        *time = event->time;
    return 0;
}

/*
 * A thread's own order is never in doubt. So an event may not follow a chain in which its own
 * thread emitted something after it. Returns 1 if it may, 0 or -1.
 */
static int may_follow(struct flow_matcher *matcher, const struct event *waiter,
                      const struct chain *chain)
{
    for (; chain; chain = chain->previous) {
        const struct event *event = chain_event(chain);
        int same =
            event->time < waiter->time ? 0 : thread_is_same(&matcher->threads, waiter, event);
        if (same)
            return same < 0 ? -1 : 0;
    }
    return 1;
}

/* Lets the events that were waiting for this chain continue it, oldest first. */
static int serve_waiters(struct flow_matcher *matcher, struct stage *stage, struct chain *chain,
                         struct error *error)
{
    end_waits(matcher, stage);
    struct key_entry *newest = key_table_find_like(&stage->waiting, &chain->entry);
    for (struct key_entry *next = newest ? newest->next_equal : NULL; next;) {
        struct key_entry *entry = next;
        next = entry == newest ? NULL : entry->next_equal;

        const struct event *waiter = chain_event(chain_of(entry));
        int follows = may_follow(matcher, waiter, chain);
        if (follows < 0)
            return error_no_memory(error);
        if (!follows)
            continue;
        if (reach(matcher, stage, chain, waiter, chain->time, false, error) < 0)
            return -1;
        stage->counts.skewed++;
        drop(matcher, &stage->waiting, entry);
    }
    return 0;
}

/* The next chains to be forgotten left the cache long ago. Each call looks one link further. */
__attribute__((always_inline)) static inline void prefetch_oldest(const struct key_table *table)
{
    const struct key_entry *second = table->oldest->newer;
    if (!second || !second->newer)
        return;
    chain_prefetch(chain_of(second->newer));
    if (chain_of(table->oldest)->previous)
        chain_prefetch(chain_of(table->oldest)->previous);
}

/*
 * Following the links takes a cache miss each, which is too slow for a burst at one stage. But
 * while the stage stays full, a chain is forgotten exactly `max_open` steps after it was opened.
 */
static void prefetch_by_age(struct stage *stage, const struct chain *newest, size_t max_open)
{
    if (!stage->places && !(stage->places = calloc(max_open + STEPS_AHEAD, sizeof(void *))))
        return;
    stage->places[stage->next_place] = newest;
    if (stage->places[stage->next_place + STEPS_AHEAD])
        chain_prefetch(stage->places[stage->next_place + STEPS_AHEAD]);
    if (++stage->next_place == max_open)
        stage->next_place = 0;
}

/* Takes over the chain, for the events of `stage` to continue. */
static int open_chain(struct flow_matcher *matcher, struct stage *stage, struct chain *chain,
                      struct error *error)
{
    if (!key_table_add(&stage->open, &chain->entry)) {
        chain_release(&matcher->store, chain);
        return error_no_memory(error);
    }
    if (stage->definition->use != FLOW_FIFO && chain->entry.next_equal != &chain->entry)
        drop(matcher, &stage->open, chain->entry.next_equal);
    if (stage->waiting.count && !is_too_old(matcher, &chain->entry) &&
        serve_waiters(matcher, stage, chain, error) < 0)
        return -1;

    drop_old_chains(matcher, stage);
    if (stage->open.count > matcher->limits.max_open) {
        stage[-1].counts.forgotten++;
        drop(matcher, &stage->open, stage->open.oldest);
        prefetch_oldest(&stage->open);
        prefetch_by_age(stage, chain, (size_t)matcher->limits.max_open);
    }
    return 0;
}

/* The chain's last event is also that of `stage`. */
__attribute__((noinline)) static int reach_by_itself(struct flow_matcher *matcher,
                                                     struct stage *stage, struct chain *chain,
                                                     struct error *error)
{
    int64_t time;
    if (flow_read_time(&stage->at, chain_event(chain), &time, error) < 0)
        return -1;
    return reach(matcher, stage, chain, chain_event(chain), time, false, error);
}

/* The event has been accepted for the stage, after `previous`. `has_own_key`: matcher->key is its.
 */
static int reach(struct flow_matcher *matcher, struct stage *stage, struct chain *previous,
                 const struct event *event, int64_t time, bool has_own_key, struct error *error)
{
    bool complete = stage == matcher->last;
    stage->counts.reached++;
    stage->counts.stopped += !complete;
    if (previous && !previous->continued) {
        previous->continued = true;
        stage[-1].counts.stopped--;
    }

    int keyed = 1;
    if (complete)
        key_clear(&matcher->key);
    else if (!(has_own_key && stage->passes_key_on))
        keyed = build_key(matcher, stage + 1, false, event, previous, error);
    const struct flow_observer *observer = &matcher->observer;
    if (keyed < 0 || (!keyed && !observer->reached))
        return keyed;
    struct chain *chain = chain_create(&matcher->store, previous, event, time, &matcher->key);
    if (!chain)
        return error_no_memory(error);

    int result = 0;
    if (observer->reached)
        result =
            observer->reached(observer->context, chain, (size_t)(stage - matcher->stages), error);
    if (result == 0 && stage->is_repeated)
        result = reach_by_itself(matcher, stage + 1, chain, error);
    else if (result == 0 && keyed && !complete)
        return open_chain(matcher, stage + 1, chain, error);
    if (result == 0 && complete)
        result = observer->completed(observer->context, chain, error);
    chain_release(&matcher->store, chain);
    return result;
}

/* Returns the oldest chain with matcher->key that is not too old, or NULL. */
static inline struct key_entry *find_chain(struct flow_matcher *matcher, struct stage *stage)
{
    for (struct key_entry *newest; (newest = key_table_find(&stage->open, &matcher->key));) {
        if (!is_too_old(matcher, newest->next_equal))
            return newest->next_equal;
        drop(matcher, &stage->open, newest->next_equal);
    }
    return NULL;
}

static int wait_for_chain(struct flow_matcher *matcher, struct stage *stage,
                          const struct event *event, struct error *error)
{
    end_waits(matcher, stage);
    struct chain *waiter = chain_create(&matcher->store, NULL, event, event->time, &matcher->key);
    if (!waiter || !key_table_add(&stage->waiting, &waiter->entry)) {
        chain_release(&matcher->store, waiter);
        return error_no_memory(error);
    }
    if (stage->waiting.count > matcher->limits.max_open) {
        drop(matcher, &stage->waiting, stage->waiting.oldest);
        count_unmatched(stage);
        stage->counts.impatient++;
    }
    return 0;
}

static int try_stage(struct flow_matcher *matcher, struct stage *stage, const struct event *event,
                     struct error *error)
{
    int64_t time = event->time;
    if (stage->at.reference && flow_read_time(&stage->at, event, &time, error) < 0)
        return -1;
    if (stage == matcher->stages)
        return reach(matcher, stage, NULL, event, time, false, error);

    int keyed = build_key(matcher, stage, true, event, NULL, error);
    if (keyed < 0)
        return -1;
    struct key_entry *found = keyed ? find_chain(matcher, stage) : NULL;
    if (!found && keyed && stage->waits)
        return wait_for_chain(matcher, stage, event, error);
    if (!found) {
        count_unmatched(stage);
        return 0;
    }
    int result = reach(matcher, stage, chain_of(found), event, time, true, error);
    if (stage->definition->use != FLOW_FAN_OUT)
        drop(matcher, &stage->open, found);
    return result;
}

__attribute__((noinline)) static int drop_chains(struct flow_matcher *matcher, struct stage *stage,
                                                 const struct event *event, struct error *error)
{
    int keyed = build_key(matcher, stage->unless, true, event, NULL, error);
    for (struct key_entry *found; keyed > 0 && (found = find_chain(matcher, stage));)
        drop(matcher, &stage->open, found);
    return keyed;
}

static int try_fit(struct flow_matcher *matcher, const struct fit *fit, const struct event *event,
                   struct error *error)
{
    if (fit->role == FIT_CONTINUES)
        return try_stage(matcher, fit->stage, event, error);
    if (fit->role == FIT_DROPS)
        return drop_chains(matcher, fit->stage, event, error);
    return implied_context_offer(&matcher->implied, event) ? 0 : error_no_memory(error);
}

static int add_if_fit(struct class_fits *known, struct fit fit, const struct flow_stage *definition,
                      const struct event_class *class, struct error *error)
{
    int fits = definition && !definition->is_itself && flow_stage_fits(definition, class);
    if (fits && definition->condition)
        fits = condition_bind(&fit.condition, definition->condition, class, error);
    if (fits > 0 && !array_push(&known->fits, fit)) {
        condition_free(&fit.condition);
        return error_no_memory(error);
    }
    return fits;
}

static bool is_known(const struct flow_matcher *matcher, size_t class_index)
{
    return class_index < matcher->classes.capacity && matcher->classes.items[class_index].known;
}

static int learn_class(struct flow_matcher *matcher, const struct event_class *class,
                       struct error *error)
{
    if (!array_reserve(&matcher->classes, class->index + 1))
        return error_no_memory(error);
    struct class_fits *known = &matcher->classes.items[class->index];
    known->known = true;

    for (struct stage *stage = matcher->last + 1; !class->replayed && stage > matcher->stages;) {
        const struct flow_stage *definition = (--stage)->definition;
        if (add_if_fit(known, (struct fit){FIT_CONTINUES, stage}, definition, class, error) < 0 ||
            add_if_fit(known, (struct fit){FIT_DROPS, stage}, definition->unless, class, error) < 0)
            return -1;
    }
    if (matcher->implies_context && implied_context_learns_from(class) &&
        !array_push(&known->fits, (struct fit){FIT_TELLS_TASK}))
        return error_no_memory(error);
    return 0;
}

__attribute__((noinline)) static int try_stages(struct flow_matcher *matcher,
                                                const struct event *event, struct error *error)
{
    size_t index = event->class->index;
    if (!is_known(matcher, index) && learn_class(matcher, event->class, error) < 0)
        return -1;

    const struct class_fits *known = &matcher->classes.items[index];
    matcher->now = event->time;
    for (size_t i = 0; i < known->fits.count; i++) {
        const struct fit *fit = &known->fits.items[i];
        if ((!fit->condition.expression || condition_holds(&fit->condition, event)) &&
            try_fit(matcher, fit, event, error) < 0)
            return -1;
    }
    return 0;
}

/* Most events are none of this flow's business, and leave here before any register is saved. */
int flow_matcher_offer(struct flow_matcher *matcher, const struct event *event, struct error *error)
{
    size_t index = event->class->index;
    if (is_known(matcher, index) && !matcher->classes.items[index].fits.count)
        return 0;
    return try_stages(matcher, event, error);
}

void flow_matcher_advance(struct flow_matcher *matcher, int64_t time)
{
    matcher->now = time;
    for (struct stage *stage = matcher->stages + 1; stage <= matcher->last; stage++) {
        end_waits(matcher, stage);
        drop_old_chains(matcher, stage);
    }
}

const struct stage_counts *flow_matcher_counts(const struct flow_matcher *matcher, size_t stage)
{
    return &matcher->stages[stage].counts;
}

void flow_matcher_release(struct flow_matcher *matcher, struct chain *chain)
{
    chain_release(&matcher->store, chain);
}

static bool is_plain(const struct reference *field, const char *name)
{
    return field->scope == REFERENCE_PLAIN && !field->path.count && strcmp(field->name, name) == 0;
}

static bool passes_key_on(const struct flow_stage *stage, const struct flow_stage *next)
{
    bool same = stage->keys.count == next->keys.count;
    for (size_t i = 0; same && i < stage->keys.count; i++) {
        const struct reference *own = &stage->keys.items[i].own,
                               *asked = &next->keys.items[i].earlier;
        same = is_plain(own, asked->name) && is_plain(asked, own->name);
    }
    return same;
}

static bool prepare_stage(struct stage *stage, const struct flow_stage *definition, int64_t skew)
{
    stage->definition = definition;
    stage->at.reference = definition->at.name ? &definition->at : NULL;
    stage->waits = skew > 0 && definition->keys.count && definition->use == FLOW_FAN_OUT;
    stage->keys = calloc(definition->keys.count + 1, sizeof(*stage->keys));
    for (size_t i = 0; stage->keys && i < definition->keys.count; i++) {
        stage->keys[i].own.reference = &definition->keys.items[i].own;
        stage->keys[i].earlier.reference = &definition->keys.items[i].earlier;
    }
    if (!stage->keys || !definition->unless)
        return stage->keys != NULL;
    stage->unless = calloc(1, sizeof(*stage->unless));
    return stage->unless && prepare_stage(stage->unless, definition->unless, 0);
}

static bool implies_context(const struct flow_stage *stage)
{
    for (size_t i = 0; i < stage->keys.count; i++)
        if (context_may_be_implied(&stage->keys.items[i].own) ||
            context_may_be_implied(&stage->keys.items[i].earlier))
            return true;
    return stage->unless && implies_context(stage->unless);
}

int flow_matcher_create(struct flow_matcher **out, const struct flow_definition *definition,
                        struct flow_limits limits, struct flow_observer observer,
                        struct error *error)
{
    size_t count = definition->stages.count;
    struct flow_matcher *matcher = calloc(1, sizeof(*matcher) + count * sizeof(struct stage));
    if (!matcher)
        return error_no_memory(error);
    matcher->limits = limits;
    matcher->within = definition->within;
    matcher->observer = observer;
    matcher->store.drop_annex = observer.drop_annex;
    matcher->store.context = observer.context;
    matcher->last = &matcher->stages[count - 1];

    for (size_t i = 0; i < count; i++) {
        matcher->stages[i].is_repeated = i + 1 < count && definition->stages.items[i + 1].is_itself;
        matcher->implies_context |= implies_context(&definition->stages.items[i]);
        matcher->stages[i].passes_key_on =
            i + 1 < count &&
            passes_key_on(&definition->stages.items[i], &definition->stages.items[i + 1]);
        if (!prepare_stage(&matcher->stages[i], &definition->stages.items[i], limits.skew)) {
            flow_matcher_free(matcher);
            return error_no_memory(error);
        }
    }
    *out = matcher;
    return 0;
}

static void free_stage(struct stage *stage)
{
    if (stage->unless)
        free_stage(stage->unless);
    free(stage->unless);
    free(stage->places);
    key_table_free(&stage->open);
    key_table_free(&stage->waiting);
    for (size_t i = 0; stage->keys && i < stage->definition->keys.count; i++) {
        field_reader_free(&stage->keys[i].own);
        field_reader_free(&stage->keys[i].earlier);
    }
    free(stage->keys);
    field_reader_free(&stage->at);
}

void flow_matcher_free(struct flow_matcher *matcher)
{
    if (!matcher)
        return;
    for (struct stage *stage = matcher->stages; stage <= matcher->last; stage++)
        free_stage(stage);
    for (size_t i = 0; i < matcher->classes.capacity; i++) {
        for (size_t j = 0; j < matcher->classes.items[i].fits.count; j++)
            condition_free(&matcher->classes.items[i].fits.items[j].condition);
        free(matcher->classes.items[i].fits.items);
    }
    free(matcher->classes.items);
    implied_context_free(&matcher->implied);
    thread_reader_free(&matcher->threads);
    key_free(&matcher->key);
    chain_free_all(&matcher->store);
    free(matcher);
}
