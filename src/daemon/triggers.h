/* The daemon's triggers: their requests, and their part in its loop. docs/triggers.md has more. */
#pragma once

#include "daemon/daemon.h"

extern const struct daemon_part triggers_part;

request_handler handle_add_trigger, handle_list_triggers, handle_remove_trigger, handle_subscribe,
    handle_unsubscribe;

/*
 * Calls the handler once the triggers that concern the request's session have acted on the events
 * so far, or have had some seconds for that. Returns as a handler does.
 */
int triggers_settle_for(struct request *request, request_handler *handle);
