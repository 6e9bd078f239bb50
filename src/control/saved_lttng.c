/* Sessions that `lttng save` wrote, as descriptions. What nothing here looks at is noted. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "control/names.h"
#include "control/xml.h"

/* The first error is kept, and the work goes on harmlessly, so that the steps need no checks. */
struct reader {
    const char *path;
    struct json_object *entry, *notes; /* of the session at hand */
    struct error *error;
    bool failed;
};

PRINTF_LIKE(4)
static void remark(struct reader *reader, bool is_error, const struct xml_element *element,
                   const char *format, ...)
{
    char message[1024];
    size_t length =
        (size_t)snprintf(message, sizeof(message), "%.700s:%lu: ", reader->path, element->line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof(message) - length, format, arguments);
    va_end(arguments);
    if (!is_error)
        ctl_put_string(reader->notes, NULL, message);
    else if (!reader->failed)
        error_fill(reader->error, ERROR_FAILED, 0, "%s", message);
    reader->failed |= is_error;
}

#define fail(reader, ...) remark(reader, true, __VA_ARGS__)
#define note(reader, ...) remark(reader, false, __VA_ARGS__)

static const char *required(struct reader *reader, struct xml_element *parent, const char *name)
{
    const char *text = xml_text(parent, name);
    if (!text || !*text)
        fail(reader, parent, "<%s> lacks its <%s>", parent->name, name);
    return text ? text : "";
}

static int64_t number_in(struct reader *reader, const struct xml_element *element, int64_t least,
                         int64_t most)
{
    char *end;
    errno = 0;
    long long number = strtoll(element->text, &end, 10);
    if (errno || end == element->text || *end || number < least || number > most)
        fail(reader, element, "<%s> is \"%s\", and must be a whole number from %lld to %lld",
             element->name, element->text, (long long)least, (long long)most);
    return number;
}

static void copy_count(struct reader *reader, struct json_object *to, const char *key,
                       struct xml_element *parent, const char *name)
{
    struct xml_element *element = xml_child(parent, name);
    if (element)
        ctl_put_signed(to, key, number_in(reader, element, 0, INT64_MAX));
}

static bool flag(struct reader *reader, struct xml_element *parent, const char *name, bool usual)
{
    struct xml_element *element = xml_child(parent, name);
    if (!element || !*element->text)
        return usual;
    bool value = !strcasecmp(element->text, "true") || !strcmp(element->text, "1");
    if (!value && strcasecmp(element->text, "false") != 0 && strcmp(element->text, "0") != 0)
        fail(reader, element, "<%s> is \"%s\", and must be true or false", name, element->text);
    return value;
}

/* Returns the place of the child's word among `words`, or 0 if there is no such child. */
static size_t choice(struct reader *reader, struct xml_element *parent, const char *name,
                     const char *const *words)
{
    struct xml_element *element = xml_child(parent, name);
    for (size_t i = 0; element && words[i]; i++)
        if (strcasecmp(element->text, words[i]) == 0)
            return i;
    if (element)
        fail(reader, element, "<%s> cannot be \"%s\"; give a word such as %s or %s", name,
             element->text, words[0], words[1]);
    return 0;
}

static void read_event(struct reader *reader, struct xml_element *element,
                       struct json_object *event)
{
    ctl_put_string(event, "pattern", required(reader, element, "name"));
    ctl_put_bool(event, "enabled", flag(reader, element, "enabled", true));
    choice(reader, element, "type", (const char *const[]){"TRACEPOINT", "ALL", NULL});
    const char *filter = xml_text(element, "filter");
    ctl_put_string(event, "filter", filter && *filter ? filter : NULL);
    struct json_object *exclusions = ctl_put(event, "exclusions", json_object_new_array());
    XML_EACH(exclusion, xml_child(element, "exclusions"), "exclusion")
        ctl_put_string(exclusions, NULL, exclusion->text);

    static const char *const ranges[] = {"ALL", "RANGE", "SINGLE", NULL};
    size_t levels = choice(reader, element, "loglevel_type", ranges);
    struct xml_element *level = xml_child(element, "loglevel");
    if (levels != EOSIN_CTL_ANY_LEVEL && *required(reader, element, "loglevel")) {
        int64_t number = number_in(reader, level, 0, 14);
        ctl_put_signed(event, "least_severe", number);
        ctl_put_signed(event, "most_severe", levels == EOSIN_CTL_EXACTLY ? number : 0);
    }
}

/* LTTng keeps a counter's name as the trace has it, with "_" for each ":" and "-". */
static void restore_counter(char *name)
{
    bool is_raw = strncmp(name, "perf_thread_raw_", strlen("perf_thread_raw_")) == 0;
    int colons = is_raw ? 4 : 2;
    for (char *at = name; (at = strchr(at, '_')) && (colons > 0 || !is_raw); colons--)
        *at = colons > 0 ? ':' : '-';
}

static void read_context(struct reader *reader, struct xml_element *element,
                         struct json_object *contexts)
{
    char name[256];
    struct xml_element *counter = xml_child(element, "perf");
    if (xml_child(element, "app")) {
        note(reader, element,
             "ignored a context of a Java program: this version does not record those");
        xml_skip(element);
        return;
    }
    snprintf(name, sizeof(name), "%s",
             counter ? required(reader, counter, "name") : required(reader, element, "type"));
    xml_skip(counter);
    if (counter)
        restore_counter(name);
    for (char *at = name; !counter && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    ctl_put_string(contexts, NULL, name);
}

static void read_channel(struct reader *reader, struct xml_element *element,
                         struct json_object *channel)
{
    static const char *const modes[] = {"DISCARD", "OVERWRITE", NULL};
    ctl_put_string(channel, "name", required(reader, element, "name"));
    ctl_put_bool(channel, "enabled", flag(reader, element, "enabled", true));
    ctl_put_bool(channel, "overwrite", choice(reader, element, "overwrite_mode", modes));
    copy_count(reader, channel, "subbuf_size", element, "subbuffer_size");
    copy_count(reader, channel, "num_subbuf", element, "subbuffer_count");
    copy_count(reader, channel, "switch_timer_us", element, "switch_timer_interval");
    copy_count(reader, channel, "tracefile_size", element, "tracefile_size");
    copy_count(reader, channel, "tracefile_count", element, "tracefile_count");
    struct xml_element *timeout = xml_child(element, "blocking_timeout");
    if (timeout)
        ctl_put_signed(channel, "blocking_timeout_us", number_in(reader, timeout, -1, INT64_MAX));

    /* Every file has these, and they do not change what is recorded. */
    xml_child(element, "read_timer_interval");
    xml_child(element, "monitor_timer_interval");
    xml_child(element, "live_timer_interval");
    xml_child(element, "output_type");

    struct json_object *events = ctl_put(channel, "events", json_object_new_array());
    XML_EACH(event, xml_child(element, "events"), "event")
        read_event(reader, event, ctl_put(events, NULL, json_object_new_object()));
    struct json_object *contexts = ctl_put(channel, "contexts", json_object_new_array());
    XML_EACH(context, xml_child(element, "contexts"), "context")
        read_context(reader, context, contexts);
}

static void read_id(struct reader *reader, struct xml_element *element,
                    enum eosin_ctl_attribute attribute, struct json_object *list)
{
    struct xml_element *number = xml_child(element, "id");
    const char *name = attribute == EOSIN_CTL_VPID ? NULL : xml_text(element, "name");
    uint32_t id;
    if (number)
        ctl_put_signed(list, NULL, number_in(reader, number, 0, UINT32_MAX));
    else if (!name)
        required(reader, element, "id");
    else if (ctl_find_id(attribute, name, &id))
        ctl_put_unsigned(list, NULL, id);
    else
        fail(reader, element, "this machine has no %s \"%s\"; give its number as <id>",
             attribute == EOSIN_CTL_VUID ? "user" : "group", name);
}

static void read_trackers(struct reader *reader, struct xml_element *domain,
                          struct json_object *tracked)
{
    for (unsigned i = 0; ctl_attribute_words[i]; i++) {
        char name[64];
        snprintf(name, sizeof(name), "%s_process_attr_tracker", ctl_attribute_words[i]);
        struct xml_element *tracker = xml_child(xml_child(domain, "process_attr_trackers"), name);
        struct json_object *list =
            tracker ? ctl_put(tracked, ctl_attribute_words[i], json_object_new_array()) : NULL;
        XML_EACH(value, xml_child(tracker, "process_attr_values"), ctl_attribute_words[i])
            read_id(reader, value, i, list);
    }

    /* As LTTng wrote it before 2.12. */
    struct xml_element *older = xml_child(xml_child(domain, "trackers"), "pid_tracker");
    struct json_object *pids = older ? ctl_put(tracked, "vpid", json_object_new_array()) : NULL;
    XML_EACH(target, xml_child(older, "targets"), "pid_target")
        if (*required(reader, target, "pid"))
            ctl_put_signed(pids, NULL, number_in(reader, xml_child(target, "pid"), 0, UINT32_MAX));
}

static void read_domain(struct reader *reader, struct xml_element *element,
                        struct json_object *description)
{
    static const char *const types[] = {"UST", "KERNEL", "JUL", "LOG4J", "LOG4J2", "PYTHON", NULL};
    const char *type = required(reader, element, "type");
    bool is_user = choice(reader, element, "type", types) == 0;
    xml_child(element, "buffer_type");
    XML_EACH(channel, xml_child(element, "channels"), "channel") {
        if (is_user)
            read_channel(reader, channel,
                         ctl_put(ctl_get(description, "channels"), NULL, json_object_new_object()));
        else
            note(reader, channel,
                 "ignored the channel \"%s\": this version does not record the %s domain",
                 required(reader, channel, "name"), type);
    }
    if (is_user)
        read_trackers(reader, element, ctl_get(description, "tracked"));
    else
        xml_skip(element);
}

/* Returns the folder, or NULL if the output is off or on the network. */
static const char *read_destination(struct reader *reader, struct xml_element *output)
{
    struct xml_element *consumer = xml_child(output, "consumer_output");
    struct xml_element *destination = xml_child(consumer, "destination");
    struct xml_element *network = xml_child(destination, "net_output");
    const char *path = xml_text(destination, "path");
    xml_skip(network);
    if (!flag(reader, consumer, "enabled", true))
        return NULL;
    if (network)
        ctl_put_string(reader->entry, "url", required(reader, network, "control_uri"));
    return path && *path ? path : NULL;
}

static void read_outputs(struct reader *reader, struct xml_element *element,
                         struct json_object *description)
{
    ctl_put_string(description, "output", read_destination(reader, element));
    struct xml_element *first = xml_child(xml_child(element, "snapshot_outputs"), "output");
    const char *path = read_destination(reader, first);
    if (!first || (!path && !ctl_get(reader->entry, "url"))) {
        xml_skip(first);
        return;
    }
    struct json_object *output = ctl_put(description, "snapshot_output", json_object_new_object());
    ctl_put_string(output, "name", xml_text(first, "name"));
    ctl_put_string(output, "path", path);
    /* "No limit" may be saved as 2^64 - 1. */
    const char *limit = xml_text(first, "max_size");
    if (limit && strcmp(limit, "18446744073709551615") != 0)
        copy_count(reader, output, "max_size", first, "max_size");
}

static void read_attributes(struct reader *reader, struct xml_element *element,
                            struct json_object *description)
{
    copy_count(reader, description, "live_timer_us", element, "live_timer_interval");
    if (flag(reader, element, "snapshot_mode", false))
        ctl_put_string(description, "mode", "snapshot");
    else if (ctl_get_signed(description, "live_timer_us"))
        ctl_put_string(description, "mode", "live");

    struct xml_element *schedules = xml_child(element, "rotation_schedules");
    struct json_object *rotation = ctl_put(description, "rotation", json_object_new_object());
    copy_count(reader, rotation, "timer_us", xml_child(schedules, "periodic"), "time_us");
    copy_count(reader, rotation, "size", xml_child(schedules, "size_threshold"), "bytes");
}

static void note_unseen(struct reader *reader, const struct xml_element *parent)
{
    for (const struct xml_element *child = parent->first; child; child = child->next) {
        if (child->is_seen)
            note_unseen(reader, child);
        else
            note(reader, child, "ignored <%s>, which is unknown in <%s> or repeated", child->name,
                 parent->name);
    }
}

static void read_session(struct reader *reader, struct xml_element *element)
{
    struct json_object *description =
        ctl_put(reader->entry, "description", json_object_new_object());
    reader->notes = ctl_put(reader->entry, "notes", json_object_new_array());
    const char *name = required(reader, element, "name"),
               *shm_path = xml_text(element, "shared_memory_path");
    ctl_put_string(reader->entry, "name", name);
    ctl_put_string(description, "name", name);
    ctl_put_string(description, "shm_path", shm_path && *shm_path ? shm_path : NULL);
    ctl_put_bool(description, "active", flag(reader, element, "started", false));
    read_attributes(reader, xml_child(element, "attributes"), description);
    read_outputs(reader, xml_child(element, "output"), description);
    ctl_put(description, "channels", json_object_new_array());
    ctl_put(description, "tracked", json_object_new_object());
    XML_EACH(domain, xml_child(element, "domains"), "domain")
        read_domain(reader, domain, description);
    note_unseen(reader, element);
}

int saved_lttng_read(const struct saved_file *file, struct json_object *found, struct error *error)
{
    struct reader reader = {.path = file->path, .error = error};
    struct arena arena = {0};
    struct xml_element *root = NULL;
    reader.failed = xml_parse(&root, &arena, file, error) < 0;
    if (root && (strcmp(root->name, "sessions") != 0 || !xml_child(root, "session")))
        fail(&reader, root, "this is no saved session: it lacks <sessions> with a <session> in it");
    XML_EACH(session, root, "session") {
        reader.entry = ctl_put(found, NULL, json_object_new_object());
        read_session(&reader, session);
    }
    arena_free(&arena);
    return reader.failed ? -1 : 0;
}
