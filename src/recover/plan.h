/* What a ledger says of one channel: which trace it wrote, and what belongs in that. */
#pragma once

#include "collector/channel.h"
#include "collector/ledger_layout.h"

struct plan {
    struct ledger_channel head;
    const char *stored_in; /* "" if it is not known */
    string_list env;       /* names and values in turn */
    ARRAY(struct context) contexts;
    struct tracker tracker;
    ARRAY(struct event_rule) rules;

    struct leftover *leftover;
    bool is_done; /* it has been recovered, or is about to be */
};

static inline uint64_t plan_key(const struct plan *plan)
{
    return ledger_key(plan->head.uuid, UUID_SIZE);
}

typedef ARRAY(struct plan) plan_list;

/* False if the bytes are malformed. The plans live in the arena, and point into the bytes. */
bool plans_parse(plan_list *plans, struct arena *arena, const char *bytes, size_t size);

/* Makes a channel that chooses and encodes as the dead one did. It borrows from both arguments. */
int plan_make_channel(struct channel **out, const struct plan *plan, struct selection *counters,
                      struct error *error);
