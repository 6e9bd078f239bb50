#include "analysis/flow/chain.h"

_Static_assert(offsetof(struct chain, entry) + sizeof(struct key_entry) == sizeof(struct chain),
               "the key follows the entry");

struct chain *chain_create(struct chain_store *store, struct chain *previous,
                           const struct event *event, int64_t time, const struct key *key)
{
    uint8_t grade;
    struct chain *chain =
        pool_take(&store->pool, sizeof(*chain) + key_size(key) + event_copy_size(event), &grade);
    if (!chain)
        return NULL;

    chain->previous = previous ? chain_hold(previous) : NULL;
    chain->time = time;
    chain->started = previous ? previous->started : event->time;
    chain->annex = NULL;
    chain->holders = 1;
    chain->grade = grade;
    chain->continued = false;
    key_entry_set(&chain->entry, key);
    event_copy(chain_event(chain), event);
    return chain;
}

void chain_release(struct chain_store *store, struct chain *chain)
{
    while (chain && --chain->holders == 0) {
        struct chain *previous = chain->previous;
        if (chain->annex && store->drop_annex)
            store->drop_annex(store->context, chain->annex);
        event_release(chain_event(chain));
        pool_give_back(&store->pool, chain, chain->grade);
        chain = previous;
    }
}

static uint8_t finish_chain(void *block)
{
    struct chain *chain = block;
    if (chain->holders)
        event_release(chain_event(chain));
    return chain->grade;
}

void chain_free_all(struct chain_store *store)
{
    pool_free(&store->pool, finish_chain);
}
