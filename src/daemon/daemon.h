/*
 * The daemon: one collector, its sessions, and the clients of its socket, all on one thread.
 * docs/control-protocol.md says what they say.
 *
 * A request is a row of the table in request.c. What has a life of its own beside the sessions is a
 * `daemon_part`, in the table in daemon.c. What lasts as long as a connection is a
 * `peer_attachment`.
 */
#pragma once

#include "daemon/listener.h"
#include "daemon/request.h"
#include "session/session.h"

struct daemon_session {
    struct daemon *daemon;
    struct session *session;
    bool is_current;          /* for its owner */
    bool is_current_for_root; /* who may choose anyone's */
    bool is_transient;
    struct peer *transient_for; /* once it is open */
    struct peer_attachment attachment;

    /* While it is being opened. */
    struct request *request; /* NULL if it is being resumed */
    bool wants_start, wants_current;
};

struct daemon {
    struct session_host host; /* first, so that its callback can find the rest */
    struct runtime runtime;
    struct listener listener;
    struct mailbox mailbox;
    struct notes collector_notes; /* these go to the sessions and the present request too */
    struct note_log news;         /* of trouble in resuming, for whoever misses a session */
    size_t open_parts;
    struct request *present; /* whose handler is running, or NULL */

    ARRAY(struct peer *) peers;
    ARRAY(struct daemon_session *) sessions;
    struct daemon_triggers *triggers;
    /* Set if standard output is a log in memory, which triggers' lines and commands add to. */
    bool (*trim_log)(void);
    size_t pending; /* things that it may not end before: sessions that open or end, and the like */
    size_t resuming; /* sessions; clients wait for those, for a while */

    struct json_object *saved; /* by an earlier daemon, until all of it has been resumed */
    uint64_t absent_since;     /* CLOCK_MONOTONIC: when that one was last known to run */
    bool state_has_changed;    /* set it, and the state is saved before anyone gets an answer */
    bool state_is_unsaved;
    ARRAY(struct request *) farewells; /* that asked it to end */
    bool is_asked_to_end, is_ending;
    bool has_failed; /* to finish some trace as it ended */
};

/* Any member may be NULL. */
struct daemon_part {
    const char *name; /* of its member in the saved state */
    int (*open)(struct daemon *daemon, struct error *error);
    /* Once the sessions have been resumed, with what `save` gave in an earlier daemon. */
    void (*resume)(struct daemon *daemon, struct json_object *saved);
    struct json_object *(*save)(struct daemon *daemon);
    /* After each pass. Returns in how many nanoseconds it is to be called again at the latest. */
    int64_t (*step)(struct daemon *daemon);
    void (*on_rotation)(struct daemon *daemon, struct session *session, const char *path);
    /* Before the sessions end. What takes longer counts in `pending`. */
    void (*end)(struct daemon *daemon);
    void (*close)(struct daemon *daemon);
};

/* It ends with NULL. */
extern const struct daemon_part *const daemon_parts[];

/*
 * Returns 1, having made nothing, if another daemon serves the folder. `group`, which may be NULL,
 * is as for listener_open(). Any thread may call the notes.
 */
int daemon_open(struct daemon **out, const char *group, const struct notes *notes,
                struct error *error);

/*
 * Serves until it is asked to end, or `signals`, a signalfd, is readable; and then ends every
 * trace. A second signal cuts that short, and it then fails, after which the daemon cannot be
 * closed.
 */
int daemon_run(struct daemon *daemon, int signals, struct error *error);
void daemon_close(struct daemon *daemon);

/* Root may use every session, and another user only their own. */
bool daemon_may_use(uid_t user, const struct session *session);

/* Returns an open session that the user may use, or NULL. A NULL name means their current one. */
struct daemon_session *daemon_find_session(const struct daemon *daemon, uid_t user,
                                           const char *name);

struct session_origin {
    struct owner owner;
    struct request *request; /* to answer once it is open; NULL if it is being resumed */
    struct chunk_place chunk;
    bool is_flat, replaces;
};

/* Makes a session from its description, and starts opening it. */
int daemon_add_session(struct daemon *daemon, struct json_object *description,
                       const struct session_origin *origin, struct daemon_session **out,
                       struct error *error);

/* Takes it off the list at once, and frees the entry. */
int daemon_end_session(struct daemon_session *entry, enum session_ending ending,
                       struct session_done done, struct error *error);

void daemon_choose_session(struct daemon_session *entry, uid_t user);

/* Reads what an earlier daemon left, and sets about resuming it. */
void daemon_resume(struct daemon *daemon);
/* The same for the parts, once `resuming` is 0. */
void daemon_resume_parts(struct daemon *daemon);
/* So that the next daemon knows since when there has been none. Call it every second. */
void daemon_mark_alive(const struct daemon *daemon);
/* Does nothing unless the state has changed. */
void daemon_save(struct daemon *daemon);
