/*
 * One recording: which events it wants, and the trace that they go to. A collector feeds any number
 * of sessions the same records, and a program writes each event once for them all.
 */
#pragma once

#include "collector/filter.h"
#include "collector/trace_writer.h"

/* Its owner keeps it, and the strings, for as long as the session. */
struct session_config {
    ARRAY(const char *) events; /* patterns; none means all */
    ARRAY(const char *) exclusions;
    ARRAY(const char *) contexts;
    ARRAY(const char *) flows; /* definitions to store in the trace */
    ARRAY(const char *) rules; /* likewise */
    const char *filter;        /* or NULL */
    uint8_t most_severe, least_severe;
    bool blocking;
    bool writes_ctf2; /* rather than CTF 1.8 */
};

/* What a session does with one kind of event. */
struct kind_choice {
    const struct kind *kind;
    bool selected; /* by name and level */
    bool wanted;   /* and it has the filter's fields */
    uint32_t id;
    uint32_t replay_id; /* 0 until there is a replay */
    uint8_t *places;    /* for the filter */
    uint64_t lost;
};

struct session {
    const struct session_config *config;
    struct selection selection;
    struct filter filter;
    ARRAY(struct kind_choice) choices; /* by the kind's index */
    struct trace_writer writer;
    uint64_t filtered_out, undescribed;
};

/* Checks the configuration, and writes nothing. `counters` is as for context_find(). */
int session_create(struct session **out, const struct session_config *config,
                   struct selection *counters, const struct notes *notes, struct error *error);

/* Takes over the sink. */
int session_begin(struct session *session, struct sink *sink, struct error *error);
void session_free(struct session *session);

/* Decides about kinds that are new. It must precede their records. False if memory is short. */
bool session_meet(struct session *session, const struct kinds *kinds);

void session_take(struct session *session, const struct raw_event *records, size_t count);
void session_replay(struct session *session, const struct raw_event *record);

/* `kind` is NULL for events that their program had no room to describe. */
void session_lose(struct session *session, const struct kind *kind, uint64_t count, uint64_t begin,
                  uint64_t end);

/* Notes each pattern and field that fits none of the events met so far, with the nearest name. */
void session_review(const struct session *session);
