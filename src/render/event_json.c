#include "render/event_json.h"

#include <stdlib.h>

#include "ctf/packet.h"

static void write_blob(struct json *json, const char *key, const struct view *view,
                       const struct node *node)
{
    struct text digits = {0};
    text_add_hex(&digits, node_bytes(view, node), (size_t)node_count(view, node));
    json_string(json, key, text_string(&digits));
    json->out->failed |= digits.failed;
    text_free(&digits);
}

static void write_struct(struct json *json, const char *key, const struct view *view,
                         const struct node *node)
{
    json_begin_object(json, key);
    for (uint32_t i = 0; i < node->child_count; i++)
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

/* It writes one event; or, with no event, a template that has a hole for each value. */
struct pen {
    struct json *json;
    const struct event_class *class;
    const struct event *event;
    struct json_template *template;
};

static void write_hole(struct json *json, const char *key, const struct event *event,
                       const struct json_hole *hole)
{
    if (hole->is_time) {
        json_signed(json, key, event->time);
    } else if (hole->node) {
        struct view view = event_view(event, hole->node->region);
        event_json_node(json, key, &view, hole->node);
    } else {
        struct value value;
        event_fact(event, hole->fact, &value);
        json_value(json, key, &value);
    }
}

static void write_varying(struct pen *pen, const char *key, struct json_hole hole)
{
    if (pen->event) {
        write_hole(pen->json, key, pen->event, &hole);
        return;
    }
    hole.at = json_begin_value(pen->json, key)->length;
    pen->json->out->failed |= !array_push(&pen->template->holes, hole);
}

static void write_members(struct pen *pen, enum scope scope)
{
    const struct node *root = pen->class->plan->roots[scope];
    for (uint32_t i = 0; root && i < root->child_count; i++) {
        const struct node *member = &root->children[i];
        if (!node_is_bookkeeping(member) &&
            !context_is_hidden(pen->class->plan->roots, scope, member->name))
            write_varying(pen, member->name, (struct json_hole){member});
    }
}

static void write_fields(struct pen *pen, const char *key)
{
    json_begin_object(pen->json, key);
    write_members(pen, SCOPE_PAYLOAD);
    json_end_object(pen->json);
}

static void write_context(struct pen *pen, const char *key)
{
    json_begin_object(pen->json, key);
    write_members(pen, SCOPE_PACKET_CONTEXT);
    write_members(pen, SCOPE_STREAM_CONTEXT);
    write_members(pen, SCOPE_EVENT_CONTEXT);
    for (int fact = 0; fact < THREAD_FACT_COUNT; fact++)
        if (pen->class->plan->implied_facts & 1U << fact)
            write_varying(pen, thread_fact_names[fact], (struct json_hole){.fact = (uint8_t)fact});
    json_end_object(pen->json);
}

static void write_event(struct pen *pen, const char *key)
{
    json_begin_object(pen->json, key);
    if (pen->class->has_time)
        write_varying(pen, "time", (struct json_hole){.is_time = true});
    else
        json_null(pen->json, "time");
    json_string(pen->json, "name", pen->class->name);
    write_fields(pen, "fields");
    write_context(pen, "context");
    json_end_object(pen->json);
}

void event_json_fields(struct json *json, const char *key, const struct event *event)
{
    write_fields(&(struct pen){json, event->class, event}, key);
}

void event_json_context(struct json *json, const char *key, const struct event *event)
{
    write_context(&(struct pen){json, event->class, event}, key);
}

static void write_labels(struct json *json, const struct event *event)
{
    const struct node *payload = event->class->plan->roots[SCOPE_PAYLOAD];
    struct view view = event_view(event, REGION_EVENT_BODY);
    json_begin_object(json, "labels");
    for (uint32_t i = 0; payload && i < payload->child_count; i++) {
        const struct node *member = &payload->children[i];
        const char *label = member->type->kind == TYPE_INTEGER
                                ? type_label_of(member->type, node_bits(&view, member))
                                : NULL;
        if (label)
            json_string(json, member->name, label);
    }
    json_end_object(json);
}

void event_json_step(struct json *json, const char *label, int64_t time, const struct event *event)
{
    json_begin_object(json, NULL);
    json_string(json, "label", label);
    json_signed(json, "time", time);
    json_string(json, "name", event->class->name);
    event_json_fields(json, "fields", event);
    write_labels(json, event);
    event_json_context(json, "context", event);
    json_end_object(json);
}

void event_json(struct json *json, const char *key, const struct event *event)
{
    write_event(&(struct pen){json, event->class, event}, key);
}

static const struct json_template *template_for(struct json_lines *lines,
                                                const struct event_class *class)
{
    if (!array_reserve(&lines->templates, class->index + 1))
        return NULL;
    struct json_template *template = &lines->templates.items[class->index];
    if (!template->constant.length) {
        struct json json = {.out = &template->constant};
        write_event(&(struct pen){&json, class, .template = template}, NULL);
        json_end_line(&json);
    }
    return template->constant.failed ? NULL : template;
}

void json_lines_add(struct json_lines *lines, struct text *out, const struct event *event)
{
    const struct json_template *template = template_for(lines, event->class);
    if (!template) {
        out->failed = true;
        return;
    }
    size_t done = 0;
    for (size_t i = 0; i < template->holes.count; i++) {
        const struct json_hole *hole = &template->holes.items[i];
        text_add_bytes(out, template->constant.data + done, hole->at - done);
        write_hole(&(struct json){.out = out}, NULL, event, hole);
        done = hole->at;
    }
    text_add_bytes(out, template->constant.data + done, template->constant.length - done);
}

void json_lines_free(struct json_lines *lines)
{
    for (size_t i = 0; i < lines->templates.capacity; i++) {
        text_free(&lines->templates.items[i].constant);
        free(lines->templates.items[i].holes.items);
    }
    free(lines->templates.items);
}
