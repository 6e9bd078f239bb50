/* The input is a session's description. One that is taken must describe itself as one that is. */
#include <unistd.h>

#include "daemon/description.h"
#include "fuzz.h"

static void ignore(__attribute__((unused)) void *context, __attribute__((unused)) const char *note)
{
}

/* Returns NULL if it is refused. The session is never opened, so no file is touched. */
static struct json_object *describe_again(struct session_host *host, struct json_object *given)
{
    struct owner owner = {geteuid(), getegid()};
    struct session *session;
    struct error error;
    bool is_active = false;
    if (description_read(&session, host, given, &owner, false, &is_active, &error) < 0)
        return NULL;
    struct json_object *described = json_object_new_object();
    describe_settings(described, session);
    session_free(session);
    return described;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct notes notes = {ignore};
    struct runtime runtime = {.folder = -1, .notice = -1};
    struct session_host host = {.notes = &notes};
    struct error error;
    require_success(collector_create(&host.collector, &runtime, &notes, &error), &error);

    char *text = input_string(data, size);
    struct json_object *given = json_tokener_parse(text);
    struct json_object *first = describe_again(&host, given);
    struct json_object *second = first ? describe_again(&host, first) : NULL;
    require(json_object_equal(first, second), "a session would not resume as it was");

    json_object_put(second);
    json_object_put(first);
    json_object_put(given);
    free(text);
    collector_free(host.collector);
    return 0;
}
