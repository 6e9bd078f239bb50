#include "daemon/members.h"

#include <inttypes.h>

#include "query/suggestion.h"

int member_tree(struct json_object *tree, const char *key, enum json_type type,
                struct json_object **member, struct error *error)
{
    static const char *const names[] = {
        [json_type_boolean] = "true or false", [json_type_int] = "a whole number",
        [json_type_object] = "an object",      [json_type_array] = "a list",
        [json_type_string] = "a string",
    };
    struct json_object *found = ctl_get(tree, key);
    if (found && !json_object_is_type(found, type))
        return error_usage(error, "\"%s\" must be %s", key, names[type]);
    if (found)
        *member = found;
    return 0;
}

static bool is_plain_string(struct json_object *value)
{
    return ctl_string(value) &&
           strlen(ctl_string(value)) == (size_t)json_object_get_string_len(value);
}

int member_string(struct json_object *tree, const char *key, const char **string,
                  struct error *error)
{
    struct json_object *member = ctl_get(tree, key);
    if (member && !is_plain_string(member))
        return error_usage(error, "\"%s\" must be a string, with no NUL", key);
    if (member)
        *string = ctl_string(member);
    return 0;
}

int member_bool(struct json_object *tree, const char *key, bool *truth, struct error *error)
{
    struct json_object *member = NULL;
    if (member_tree(tree, key, json_type_boolean, &member, error) < 0)
        return -1;
    if (member)
        *truth = json_object_get_boolean(member);
    return 0;
}

static int read_number(struct json_object *value, const char *key, uint64_t most, uint64_t *number,
                       struct error *error)
{
    if (!json_object_is_type(value, json_type_int) || json_object_get_int64(value) < 0 ||
        json_object_get_uint64(value) > most)
        return error_usage(error, "\"%s\" takes whole numbers from 0 to %" PRIu64, key, most);
    *number = json_object_get_uint64(value);
    return 0;
}

int member_number(struct json_object *tree, const char *key, uint64_t most, uint64_t *number,
                  struct error *error)
{
    struct json_object *member = ctl_get(tree, key);
    return member ? read_number(member, key, most, number, error) : 0;
}

int member_strings(struct json_object *tree, const char *key, struct arena *arena,
                   string_list *list, struct error *error)
{
    struct json_object *member = NULL;
    if (member_tree(tree, key, json_type_array, &member, error) < 0)
        return -1;
    for (size_t i = 0; i < ctl_count(member); i++) {
        if (!is_plain_string(ctl_item(member, i)))
            return error_usage(error, "\"%s\" must be a list of strings", key);
        if (!arena_push(arena, list, ctl_string(ctl_item(member, i))))
            return error_no_memory(error);
    }
    return 0;
}

int member_choice(struct json_object *tree, const char *key, const char *const *words,
                  unsigned *index, struct error *error)
{
    const char *given = NULL;
    if (member_string(tree, key, &given, error) < 0)
        return -1;
    if (!given)
        return 0;
    struct suggestion known = {.nearest.wanted = given};
    for (unsigned i = 0; words[i]; i++) {
        if (strcmp(words[i], given) == 0) {
            *index = i;
            return 0;
        }
        suggestion_offer(&known, words[i]);
    }
    error_fill(error, ERROR_USAGE, 0, "\"%s\" cannot be \"%s\"", key, given);
    error_add_suggestion(error, &known, "The choices are");
    return -1;
}

int member_domain(struct json_object *tree, struct error *error)
{
    static const char *const domains[] = {"user", "kernel", "jul", "log4j2", "python", NULL};
    unsigned domain = 0;
    if (member_choice(tree, "domain", domains, &domain, error) < 0)
        return -1;
    if (domain)
        return error_fail(error,
                          "this version of eosin does not record %s events\n"
                          "it records those of C and C++ programs, with --userspace.",
                          domains[domain]);
    return 0;
}

int member_event_rule(struct json_object *tree, struct arena *arena, struct event_rule *rule,
                      struct error *error)
{
    const char *pattern = "*";
    uint64_t most = 0, least = LEVEL_MAX;
    *rule = (struct event_rule){0};
    if (member_string(tree, "pattern", &pattern, error) < 0 ||
        member_strings(tree, "exclusions", arena, &rule->exclusions, error) < 0 ||
        member_string(tree, "filter", &rule->filter, error) < 0 ||
        member_number(tree, "most_severe", LEVEL_MAX, &most, error) < 0 ||
        member_number(tree, "least_severe", LEVEL_MAX, &least, error) < 0)
        return -1;
    if (!*pattern)
        return error_usage(error, "an event's name is missing");
    if (most > least)
        return error_usage(error, "\"most_severe\" must not be above \"least_severe\"");
    rule->most_severe = (uint8_t)most;
    rule->least_severe = (uint8_t)least;
    return arena_push(arena, &rule->patterns, pattern) ? 0 : error_no_memory(error);
}

int member_tracked(struct json_object *tree, const char *key, struct tracked *tracked,
                   struct error *error)
{
    struct json_object *list = NULL;
    *tracked = (struct tracked){0};
    if (member_tree(tree, key, json_type_array, &list, error) < 0)
        return -1;
    if (ctl_count(list) > TRACKED_MAX)
        return error_usage(error, "\"%s\" may have %d values at most", key, TRACKED_MAX);
    tracked->is_limited = list != NULL;
    for (size_t i = 0; i < ctl_count(list); i++) {
        uint64_t value;
        if (read_number(ctl_item(list, i), key, UINT32_MAX, &value, error) < 0)
            return -1;
        if (tracked_find(tracked, (uint32_t)value) == tracked->values.count &&
            !array_push(&tracked->values, (uint32_t)value))
            return error_no_memory(error);
    }
    return 0;
}

void put_string_or_null(struct json_object *tree, const char *key, const char *string)
{
    if (string)
        ctl_put_string(tree, key, string);
    else if (tree)
        json_object_object_add(tree, key, NULL);
}

void put_strings(struct json_object *tree, const char *key, const string_list *list)
{
    struct json_object *strings = ctl_put(tree, key, json_object_new_array());
    for (size_t i = 0; i < list->count; i++)
        ctl_put_string(strings, NULL, list->items[i]);
}

void put_event_rule(struct json_object *tree, const struct event_rule *rule)
{
    ctl_put_string(tree, "pattern", rule->patterns.count ? rule->patterns.items[0] : "*");
    put_strings(tree, "exclusions", &rule->exclusions);
    put_string_or_null(tree, "filter", rule->filter);
    ctl_put_unsigned(tree, "most_severe", rule->most_severe);
    ctl_put_unsigned(tree, "least_severe", rule->least_severe);
}

/* The user, the group, and then the other groups. */
void put_owner(struct json_object *tree, const char *key, const struct owner *owner)
{
    struct json_object *ids = ctl_put(tree, key, json_object_new_array());
    ctl_put_unsigned(ids, NULL, owner->uid);
    ctl_put_unsigned(ids, NULL, owner->gid);
    for (size_t i = 0; i < owner->group_count; i++)
        ctl_put_unsigned(ids, NULL, owner->groups[i]);
}

int member_owner(struct json_object *tree, const char *key, struct owner *owner,
                 struct error *error)
{
    struct json_object *ids = ctl_get(tree, key);
    *owner = (struct owner){0};
    if (ctl_count(ids) < 2 || ctl_count(ids) > 2 + OWNER_GROUPS_MAX)
        return error_usage(error, "\"%s\" must list a user and groups", key);
    for (size_t i = 0; i < ctl_count(ids); i++) {
        uint64_t id;
        if (read_number(ctl_item(ids, i), key, UINT32_MAX - 1, &id, error) < 0)
            return -1;
        if (i == 0)
            owner->uid = (uid_t)id;
        else if (i == 1)
            owner->gid = (gid_t)id;
        else
            owner->groups[owner->group_count++] = (gid_t)id;
    }
    return 0;
}
