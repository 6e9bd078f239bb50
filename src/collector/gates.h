/* What the channels, taken together, ask of programs. */
#pragma once

#include "collector/collector.h"

/* Rebuilds `collector->selection`, by which programs set the gates of events that they register. */
void gates_select(struct collector *collector);

/* The collector's own setting, which also knows who is tracked and whose writers must wait. */
void gates_set(const struct collector *collector, struct source *source);

/* Makes the writers of blocking channels wait, or go on, as their outlets require. */
void gates_follow_congestion(struct collector *collector);

/* Whether the channel records now, and from that process. */
bool channel_follows(const struct channel *channel, const struct source *source);
