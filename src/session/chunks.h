/*
 * A session's folders, and the work on them, which its worker does in order with the packets.
 *
 *     OUTPUT/ust/CHANNEL/                        the chunk that is being written
 *     OUTPUT/archives/BEGIN-END-N/ust/CHANNEL/   those that are complete
 */
#pragma once

#include "base/units.h"
#include "session/session.h"

#define USER_FOLDER "ust"

struct formatted chunk_folder(unsigned claim);

/* The local time, as in 20261225-101509. */
struct formatted format_stamp(int64_t seconds);

enum chunk_work {
    CHUNK_PREPARE, /* claims a folder, having archived what an earlier daemon left in it */
    CHUNK_FLUSH,
    CHUNK_ROTATE,
    CHUNK_CLEAR,
    CHUNK_LEAVE,
    CHUNK_FINISH,
};

struct chunk_task;

/* Apart from its start, so that a caller finds out that memory is short before changing anything.
 */
struct chunk_task *chunk_task_create(struct session *session, enum chunk_work work,
                                     struct session_done done, struct error *error);

/* It comes after all that the channels have given so far. The last two kinds free the session. */
void chunk_task_start(struct chunk_task *task);
