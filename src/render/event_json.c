#include "render/event_json.h"

#include "ctf/packet.h"

static void write_blob(struct json *json, const char *key, const struct view *view,
                       const struct node *node)
{
    struct text digits = {0};
    for (uint64_t i = 0; i < node_count(view, node); i++)
        text_format(&digits, "%02x", node_bytes(view, node)[i]);
    json_string(json, key, text_string(&digits));
    json->out->failed |= digits.failed;
    text_free(&digits);
}

static void write_struct(struct json *json, const char *key, const struct view *view,
                         const struct node *node)
{
    json_begin_object(json, key);
    for (uint32_t i = 0; node && i < node->child_count; i++)
        event_json_node(json, node->children[i].name, view, &node->children[i]);
    json_end_object(json);
}

void event_json_node(struct json *json, const char *key, const struct view *view,
                     const struct node *node)
{
    while (node && node_is_choice(node))
        node = node_option(view, node);
    if (!node) {
        json_null(json, key);
    } else if (node->type->kind == TYPE_STRUCT) {
        write_struct(json, key, view, node);
    } else if (node->type->kind == TYPE_ARRAY) {
        json_begin_array(json, key);
        for (struct element element = {0}; node_next_element(view, node, &element);)
            event_json_node(json, NULL, view, node->children);
        json_end_array(json);
    } else if (node->type->kind == TYPE_BLOB) {
        write_blob(json, key, view, node);
    } else if (node->type->kind == TYPE_BOOL) {
        json_bool(json, key, node_bits(view, node) != 0);
    } else {
        struct value value;
        node_value(view, node, &value);
        json_value(json, key, &value);
    }
}

void event_json_fields(struct json *json, const char *key, const struct event *event)
{
    struct view view = event_view(event, REGION_EVENT_BODY);
    write_struct(json, key, &view, event->class->plan->roots[SCOPE_PAYLOAD]);
}

/* A name may be in several scopes; as in a search for a field, the later scope has it. */
static bool is_hidden(const struct event *event, enum scope scope, const char *name)
{
    for (int later = SCOPE_STREAM_CONTEXT; later < SCOPE_PAYLOAD; later++)
        if (later > (int)scope && node_member(event->class->plan->roots[later], name))
            return true;
    return false;
}

static void write_context(struct json *json, const struct event *event, enum scope scope)
{
    const struct node *root = event->class->plan->roots[scope];
    if (!root)
        return;
    struct view view = event_view(event, root->region);
    for (uint32_t i = 0; i < root->child_count; i++) {
        const struct node *member = &root->children[i];
        if (!node_is_bookkeeping(member) && !is_hidden(event, scope, member->name))
            event_json_node(json, member->name, &view, member);
    }
}

void event_json_context(struct json *json, const char *key, const struct event *event)
{
    json_begin_object(json, key);
    write_context(json, event, SCOPE_PACKET_CONTEXT);
    write_context(json, event, SCOPE_STREAM_CONTEXT);
    write_context(json, event, SCOPE_EVENT_CONTEXT);
    for (int fact = 0; fact < THREAD_FACT_COUNT; fact++) {
        struct value value;
        if (event->class->plan->implied_facts & 1U << fact) {
            event_fact(event, fact, &value);
            json_value(json, thread_fact_names[fact], &value);
        }
    }
    json_end_object(json);
}

void event_json(struct json *json, const char *key, const struct event *event)
{
    json_begin_object(json, key);
    if (event->class->has_time)
        json_signed(json, "time", event->time);
    else
        json_null(json, "time");
    json_string(json, "name", event->class->name);
    event_json_fields(json, "fields", event);
    event_json_context(json, "context", event);
    json_end_object(json);
}
