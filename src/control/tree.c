#include "control/tree.h"

#include <string.h>

static char lacks_member;

struct json_object *ctl_put(struct json_object *tree, const char *key, struct json_object *value)
{
    if (tree && value &&
        (key ? json_object_object_add(tree, key, value) : json_object_array_add(tree, value)) == 0)
        return value;
    json_object_put(value);
    if (tree)
        json_object_set_userdata(tree, &lacks_member, NULL);
    return NULL;
}

void ctl_put_string(struct json_object *tree, const char *key, const char *string)
{
    if (string)
        ctl_put(tree, key, json_object_new_string(string));
}

void ctl_put_bool(struct json_object *tree, const char *key, bool value)
{
    ctl_put(tree, key, json_object_new_boolean(value));
}

void ctl_put_signed(struct json_object *tree, const char *key, int64_t value)
{
    ctl_put(tree, key, json_object_new_int64(value));
}

void ctl_put_unsigned(struct json_object *tree, const char *key, uint64_t value)
{
    ctl_put(tree, key, json_object_new_uint64(value));
}

void ctl_put_strings(struct json_object *tree, const char *key, const char *const *strings)
{
    struct json_object *list = strings ? ctl_put(tree, key, json_object_new_array()) : NULL;
    for (; list && *strings; strings++)
        ctl_put_string(list, NULL, *strings);
}

static bool has_mark(struct json_object *tree)
{
    if (json_object_is_type(tree, json_type_object)) {
        for (struct lh_entry *entry = lh_table_head(json_object_get_object(tree)); entry;
             entry = lh_entry_next(entry))
            if (has_mark(lh_entry_v(entry)))
                return true;
    }
    for (size_t i = 0; i < ctl_count(tree); i++)
        if (has_mark(ctl_item(tree, i)))
            return true;
    return tree && json_object_get_userdata(tree) == &lacks_member;
}

bool ctl_tree_is_whole(struct json_object *tree)
{
    return tree && !has_mark(tree);
}

struct json_object *ctl_get(struct json_object *tree, const char *key)
{
    struct json_object *member = NULL;
    json_object_object_get_ex(tree, key, &member);
    return member;
}

const char *ctl_string(struct json_object *value)
{
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

const char *ctl_get_string(struct json_object *tree, const char *key)
{
    return ctl_string(ctl_get(tree, key));
}

bool ctl_get_bool(struct json_object *tree, const char *key)
{
    struct json_object *member = ctl_get(tree, key);
    return json_object_is_type(member, json_type_boolean) && json_object_get_boolean(member);
}

static struct json_object *get_number(struct json_object *tree, const char *key)
{
    struct json_object *member = ctl_get(tree, key);
    enum json_type type = json_object_get_type(member);
    return type == json_type_int || type == json_type_double ? member : NULL;
}

int64_t ctl_get_signed(struct json_object *tree, const char *key)
{
    return json_object_get_int64(get_number(tree, key));
}

uint64_t ctl_get_unsigned(struct json_object *tree, const char *key)
{
    return json_object_get_uint64(get_number(tree, key));
}

double ctl_get_real(struct json_object *tree, const char *key)
{
    return json_object_get_double(get_number(tree, key));
}

size_t ctl_count(struct json_object *list)
{
    return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;
}

struct json_object *ctl_item(struct json_object *list, size_t index)
{
    return index < ctl_count(list) ? json_object_array_get_idx(list, index) : NULL;
}

const char *ctl_tree_text(struct json_object *tree)
{
    return json_object_to_json_string_ext(tree,
                                          JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

struct json_object *ctl_find_named(struct json_object *list, const char *name)
{
    for (size_t i = 0; i < ctl_count(list); i++) {
        const char *other = ctl_get_string(ctl_item(list, i), "name");
        if (other && strcmp(other, name) == 0)
            return ctl_item(list, i);
    }
    return NULL;
}
