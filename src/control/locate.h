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
