/*
 * Measures one flow as it happens, through a channel of its own that is read on a worker. Only the
 * collector's thread calls these, but for meter_report().
 */
#pragma once

#include "base/text.h"
#include "collector/collector.h"
#include "output/worker.h"

struct meter;

struct meter_config {
    struct collector *collector;
    struct worker *worker;
    const char *definition;
    struct tracker tracker; /* it takes this over, even on failure */
    int64_t window;
};

/* It fails for a bad definition. One that this machine cannot measure has a problem instead. */
int meter_create(struct meter **out, struct meter_config *config, struct error *error);

/* It is off until the caller switches it on. NULL if the meter cannot have one. */
struct channel *meter_channel(const struct meter *meter);

/* Brings up to date what a report says of losses and misspelt names. None may be under way. */
void meter_review(struct meter *meter);

/* On the worker's thread: adds a JSON object, as docs/control-protocol.md describes it. */
void meter_report(struct meter *meter, struct text *out);

/* Removes the channel now, and has the rest freed after the worker's present jobs. */
void meter_retire(struct meter *meter);
