/*
 * Serves sessions to viewers by LTTng's live protocol. No viewer can hold up the collector, whose
 * thread alone calls these.
 */
#pragma once

#include <sys/types.h>

#include "base/array.h"
#include "base/notes.h"
#include "output/parcel.h"

struct live_server;
struct live_session;

/* One for each address in use. A zeroed list is empty, as it is again once no session is open. */
struct live_servers {
    ARRAY(struct live_server *) all;
};

struct live_options {
    const char *name;
    const char *listen; /* HOST:PORT, or NULL for the usual port on loopback */
    uid_t owner;        /* of this machine's users, only this one and root may view it */
    uint32_t timer_us;
    const struct notes *notes; /* borrowed until the session is closed; any thread may call it */
};

enum {
    LIVE_FLUSH_NS = 5000000 /* how often a feed is to get its parcels */
};

int live_session_open(struct live_session **out, struct live_servers *servers,
                      const struct live_options *options, struct error *error);

/* Its viewers get the rest, and are then told that it has ended. Close its feeds first. */
void live_session_close(struct live_session *session);

/* As in net://127.0.0.1:5344/host/HOST/NAME. It lasts as long as the session. */
const char *live_session_url(const struct live_session *session);

/*
 * Returns the outlet for one more trace, or NULL if memory is short. It is for a CTF 1.8 channel
 * with LATE_MOVED and `only_appends`, and gets progress even while that is off.
 */
struct outlet *live_feed_open(struct live_session *session, const char *name);
void live_feed_close(struct outlet *outlet);

/*
 * Returns true if viewers have attached that are now due their facts. Until the end of the welcome,
 * a parcel that has nothing but replayed facts goes to those viewers alone.
 */
bool live_welcome_begin(struct live_session *session);
void live_welcome_end(struct live_session *session);

/* Before the process ends: waits, at most so long, for closed sessions' viewers to get the rest. */
void live_await_viewers(uint64_t ns);
