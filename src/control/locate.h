/* Finds the daemon that serves this user, and starts one if none runs. */
#pragma once

#include <eosin/ctl.h>

#include "base/error.h"

/*
 * Returns a connected socket whose peer is this user or root, or -1. `found_none` is set if the
 * cause is that no daemon runs.
 */
int ctl_locate_daemon(const struct eosin_ctl_options *options, bool *found_none,
                      struct error *error);

/* For root: returns a socket to the daemon that an open folder's owner runs there, or -1. */
int ctl_dial_owner(int folder, uint64_t timeout_ms);
