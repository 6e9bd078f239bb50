/* Folders as users give them, made absolute for the daemon; and the default ones. */
#pragma once

#include <limits.h>

#include "base/error.h"
#include "control/tree.h"

/* `given` is a path or a file:// URL. Other URLs are refused, with the alternative. */
int ctl_absolute_path(char path[PATH_MAX], const char *given, struct error *error);

/* Puts that, unless `given` is NULL. */
int ctl_put_path(struct json_object *tree, const char *key, const char *given, struct error *error);

/* `rest` under $EOSIN_HOME, $LTTNG_HOME or $HOME. */
int ctl_home_path(char path[PATH_MAX], const char *rest, struct error *error);

/* The same where LTTng would have it. */
int ctl_lttng_home_path(char path[PATH_MAX], const char *rest, struct error *error);

struct ctl_stamp {
    char string[32];
};

/* The local time, as in 20261225-101509. */
struct ctl_stamp ctl_stamp_now(void);

/* eosin-traces/NAME-DATE-TIME in the home folder, or eosin-traces/NAME. It does not exist yet. */
int ctl_default_output(char path[PATH_MAX], const char *name, bool dated, struct error *error);

/* Gives a description its output, or its snapshot output if that is its mode. */
int ctl_set_output(struct json_object *description, const char *given, struct error *error);
