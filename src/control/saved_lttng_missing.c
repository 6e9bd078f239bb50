#include "control/saved.h"

int saved_lttng_read(const struct saved_file *file, struct json_object *found, struct error *error)
{
    (void)found;
    return error_fail(error,
                      "%s: reading LTTng's XML needs expat, which this build lacks\n"
                      "install libexpat1-dev and build Eosin again.",
                      file->path);
}
