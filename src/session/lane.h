/* Makes the collector's channels behind a session's channel, and connects each to its outlet. */
#pragma once

#include "output/framer.h"
#include "output/queue.h"
#include "session/session.h"

/* A lane that ends in a folder. It lasts as long as the session, and its framer is the worker's. */
struct file_lane {
    struct file_lane *older;
    const struct session_channel *channel;
    enum lane_kind kind;
    const char *path;
    struct file_limits limits;
    struct queue *queue;
    struct framer *framer;
    bool is_replaced; /* by the channel's next trace */
};

/* Fills `lanes`, with these contexts and the rules that the channel has so far. They are off. */
int lanes_create(struct session *session, const struct session_channel *channel,
                 const string_list *contexts, struct channel *lanes[LANE_COUNT],
                 struct error *error);
void lanes_remove(struct session *session, struct channel *lanes[LANE_COUNT]);

/* Begins the channel's next trace in these lanes: its own, or those that are about to be. */
int lanes_begin(struct session *session, struct session_channel *channel,
                struct channel *lanes[LANE_COUNT], struct error *error);

/* Switches them on and off at one moment. Either may be NULL. */
void lanes_switch(struct session *session, struct channel *const off[LANE_COUNT],
                  struct channel *const on[LANE_COUNT]);

/* Replays facts into the lanes in which events that stated some may soon be overwritten. */
void lanes_refresh_facts(struct session *session, struct session_channel *channel);

/* Once the worker has ended. */
void file_lanes_free(struct session *session);
