/* Eosin's own saved sessions. One table says what is written, and what may be read. */
#include <stdio.h>
#include <string.h>

#include "base/nearest.h"
#include "control/saved.h"

#define FORMAT_NAME "eosin-session"

enum {
    FORMAT_VERSION = 1
};

struct member {
    const char *name; /* NULL ends a table */
    enum json_type type;
    bool is_list; /* of that type */
    const struct member *members;
    bool is_required, is_signed;
};

static const struct member event_members[] = {
    {"pattern", json_type_string, .is_required = true},
    {"enabled", json_type_boolean},
    {"exclusions", json_type_string, .is_list = true},
    {"filter", json_type_string},
    {"most_severe", json_type_int},
    {"least_severe", json_type_int},
    {0},
};

static const struct member channel_members[] = {
    {"name", json_type_string, .is_required = true},
    {"domain", json_type_string},
    {"enabled", json_type_boolean},
    {"overwrite", json_type_boolean},
    {"blocking_timeout_us", json_type_int, .is_signed = true},
    {"subbuf_size", json_type_int},
    {"num_subbuf", json_type_int},
    {"tracefile_size", json_type_int},
    {"tracefile_count", json_type_int},
    {"switch_timer_us", json_type_int},
    {"contexts", json_type_string, .is_list = true},
    {"events", json_type_object, .is_list = true, .members = event_members},
    {0},
};

static const struct member snapshot_members[] = {
    {"name", json_type_string},
    {"path", json_type_string, .is_required = true},
    {"max_size", json_type_int},
    {0},
};

static const struct member rotation_members[] = {
    {"timer_us", json_type_int},
    {"size", json_type_int},
    {0},
};

static const struct member tracked_members[] = {
    {"vpid", json_type_int, .is_list = true},
    {"vuid", json_type_int, .is_list = true},
    {"vgid", json_type_int, .is_list = true},
    {0},
};

static const struct member session_members[] = {
    {"name", json_type_string, .is_required = true},
    {"mode", json_type_string},
    {"active", json_type_boolean},
    {"output", json_type_string},
    {"snapshot_output", json_type_object, .members = snapshot_members},
    {"shm_path", json_type_string},
    {"trace_format", json_type_string},
    {"live_timer_us", json_type_int},
    {"live_listen", json_type_string},
    {"flows", json_type_string, .is_list = true},
    {"rules", json_type_string, .is_list = true},
    {"rotation", json_type_object, .members = rotation_members},
    {"tracked", json_type_object, .members = tracked_members},
    {"channels", json_type_object, .is_list = true, .members = channel_members},
    {0},
};

static const struct member file_members[] = {
    {"format", json_type_string},
    {"version", json_type_int, .is_required = true},
    {"session", json_type_object, .members = session_members, .is_required = true},
    {0},
};

static struct json_object *copy_members(struct json_object *object, const struct member *member)
{
    struct json_object *copy = json_object_new_object();
    for (; member->name; member++) {
        struct json_object *value = ctl_get(object, member->name);
        if (!value)
            continue;
        if (!member->members) {
            ctl_put(copy, member->name, json_object_get(value));
        } else if (!member->is_list) {
            ctl_put(copy, member->name, copy_members(value, member->members));
        } else {
            struct json_object *list = ctl_put(copy, member->name, json_object_new_array());
            for (size_t i = 0; i < ctl_count(value); i++)
                ctl_put(list, NULL, copy_members(ctl_item(value, i), member->members));
        }
    }
    return copy;
}

struct json_object *saved_json_make(struct json_object *description)
{
    struct json_object *file = json_object_new_object();
    ctl_put_string(file, "format", FORMAT_NAME);
    ctl_put_signed(file, "version", FORMAT_VERSION);
    ctl_put(file, "session", copy_members(description, session_members));
    return file;
}

/* json-c keeps no positions, but it keeps the keys' order, so the text is followed key by key. */
struct checker {
    const struct saved_file *file;
    size_t next, key; /* offsets: where to look for a key, and of the latest one's first letter */
    struct error *error;
};

static int blame(const struct checker *checker, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && i < checker->file->size; i++)
        line += checker->file->bytes[i] == '\n';
    return error_prefix(checker->error, "%s:%zu: ", checker->file->path, line);
}

static bool find_next_key(struct checker *checker)
{
    const char *bytes = checker->file->bytes;
    bool in_string = false;
    for (size_t start = 0; checker->next < checker->file->size;) {
        char byte = bytes[checker->next++];
        if (byte == ':' && !in_string) {
            checker->key = start;
            return true;
        }
        if (byte == '"' && (in_string = !in_string))
            start = checker->next;
        checker->next += byte == '\\';
    }
    return false;
}

/* Of a repeated key json-c keeps only the last value, which could undo an edit in silence. */
static int refuse_repeat(struct checker *checker)
{
    error_fill(checker->error, ERROR_FAILED, 0, "a member is repeated here or nearby; remove one");
    return blame(checker, checker->key);
}

static int follow_key(struct checker *checker, const char *name)
{
    size_t length = strlen(name);
    if (!find_next_key(checker))
        return 0;
    const char *key = checker->file->bytes + checker->key;
    size_t spelt = checker->next - checker->key;
    if (memchr(key, '\\', spelt) ||
        (spelt > length && !memcmp(key, name, length) && key[length] == '"'))
        return 0;
    return refuse_repeat(checker);
}

static int check_object(struct checker *checker, struct json_object *object,
                        const struct member *members);

static int refuse_type(struct checker *checker, const struct member *member)
{
    const char *wanted = "an object, in braces";
    if (member->type == json_type_string)
        wanted = "a string, in double quotes";
    else if (member->type == json_type_boolean)
        wanted = "true or false";
    else if (member->type == json_type_int)
        wanted = member->is_signed ? "a whole number" : "a whole number of 0 or more";
    error_fill(checker->error, ERROR_FAILED, 0, "\"%s\" must be %s%s", member->name,
               member->is_list ? "a list, each item " : "", wanted);
    return blame(checker, checker->key);
}

static int check_item(struct checker *checker, struct json_object *value,
                      const struct member *member)
{
    const char *string = ctl_string(value);
    if (!json_object_is_type(value, member->type) ||
        (member->type == json_type_int && !member->is_signed && json_object_get_int64(value) < 0) ||
        (string && strlen(string) != (size_t)json_object_get_string_len(value)))
        return refuse_type(checker, member);
    return member->members ? check_object(checker, value, member->members) : 0;
}

static int check_member(struct checker *checker, const char *name, struct json_object *value,
                        const struct member *member)
{
    struct nearest nearest = {.wanted = name};
    for (; member->name && strcmp(member->name, name) != 0; member++)
        nearest_offer(&nearest, member->name);
    if (!member->name) {
        error_fill(checker->error, ERROR_FAILED, 0,
                   "there is no member \"%s\" here\ndid you mean \"%s\"?", name, nearest.best);
        return blame(checker, checker->key);
    }
    if (!value)
        return 0;
    if (!member->is_list)
        return check_item(checker, value, member);
    if (!json_object_is_type(value, json_type_array))
        return refuse_type(checker, member);
    for (size_t i = 0; i < ctl_count(value); i++)
        if (check_item(checker, ctl_item(value, i), member) < 0)
            return -1;
    return 0;
}

static int check_object(struct checker *checker, struct json_object *object,
                        const struct member *members)
{
    struct json_object_iter each;
    json_object_object_foreachC(object, each) {
        if (follow_key(checker, each.key) < 0 ||
            check_member(checker, each.key, each.val, members) < 0)
            return -1;
    }
    for (; members->name; members++) {
        if (members->is_required && !ctl_get(object, members->name)) {
            error_fill(checker->error, ERROR_FAILED, 0, "an object here lacks its \"%s\"",
                       members->name);
            return blame(checker, checker->key);
        }
    }
    return 0;
}

static int parse(struct json_object **root, struct checker *checker)
{
    const struct saved_file *file = checker->file;
    size_t start = file->size >= 3 && !memcmp(file->bytes, "\xef\xbb\xbf", 3) ? 3 : 0;
    struct json_tokener *tokener = json_tokener_new();
    if (!tokener)
        return error_no_memory(checker->error);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    *root = json_tokener_parse_ex(tokener, file->bytes + start, (int)(file->size - start));
    enum json_tokener_error cause = json_tokener_get_error(tokener);
    size_t end = start + json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (cause == json_tokener_success)
        return 0;
    error_fill(checker->error, ERROR_FAILED, 0, "this is not JSON: %s",
               cause == json_tokener_continue ? "the file ends too soon"
                                              : json_tokener_error_desc(cause));
    return blame(checker, end);
}

static int check_file(struct checker *checker, struct json_object *root)
{
    const char *format = ctl_get_string(root, "format");
    if (!format || strcmp(format, FORMAT_NAME) != 0) {
        error_fill(checker->error, ERROR_FAILED, 0,
                   "this is no saved session: it lacks \"format\": \"" FORMAT_NAME "\"");
        return blame(checker, 0);
    }
    if (ctl_get_signed(root, "version") > FORMAT_VERSION) {
        error_fill(checker->error, ERROR_FAILED, 0,
                   "the file is of version %s, and this Eosin reads version %d; use a newer one",
                   ctl_tree_text(ctl_get(root, "version")), FORMAT_VERSION);
        return blame(checker, 0);
    }
    if (check_object(checker, root, file_members) < 0)
        return -1;
    return find_next_key(checker) ? refuse_repeat(checker) : 0;
}

int saved_json_read(const struct saved_file *file, struct json_object *found, struct error *error)
{
    struct checker checker = {.file = file, .error = error};
    struct json_object *root = NULL;
    int result = parse(&root, &checker) < 0 ? -1 : check_file(&checker, root);
    if (result == 0) {
        struct json_object *description = ctl_get(root, "session");
        struct json_object *entry = ctl_put(found, NULL, json_object_new_object());
        ctl_put_string(entry, "name", ctl_get_string(description, "name"));
        ctl_put(entry, "description", json_object_get(description));
    }
    json_object_put(root);
    return result;
}
