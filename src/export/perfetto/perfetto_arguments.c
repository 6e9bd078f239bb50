#include "export/perfetto/perfetto_arguments.h"

#include "ctf/packet.h"

struct walk {
    struct perfetto_packets *packets;
    struct text *out;
    struct view view;
    size_t limit; /* for the text's length */
    bool is_cut;
};

static bool is_shown_by_track(const char *name)
{
    static const char *const names[] = {"vtid", "vpid", "tid", "pid", "procname", "hostname"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

void perfetto_arguments_prepare(struct perfetto_arguments *arguments,
                                struct perfetto_packets *packets, const struct event_class *class)
{
    static const enum scope scopes[] = {SCOPE_PACKET_CONTEXT, SCOPE_STREAM_CONTEXT,
                                        SCOPE_EVENT_CONTEXT};
    const struct node *const *roots = class->plan->roots;
    arguments->payload = roots[SCOPE_PAYLOAD];
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        const struct node *root = roots[scopes[i]];
        for (uint32_t j = 0; root && j < root->child_count; j++) {
            const struct node *member = &root->children[j];
            if (node_is_bookkeeping(member) || is_shown_by_track(member->name) ||
                context_is_hidden(roots, scopes[i], member->name))
                continue;
            if (!arena_push(&packets->arena, &arguments->contexts, member))
                perfetto_no_memory(packets);
        }
    }
}

/* Returns how many of `wanted` more bytes there is room for. */
static size_t allow(struct walk *walk, size_t wanted)
{
    size_t room = walk->out->length < walk->limit ? walk->limit - walk->out->length : 0;
    walk->is_cut |= room < wanted;
    return room < wanted ? room : wanted;
}

static void write_blob(struct walk *walk, const struct node *node)
{
    const uint8_t *bytes = node_bytes(&walk->view, node);
    size_t count = allow(walk, 2 * node_count(&walk->view, node)) / 2;
    size_t start = protobuf_begin(walk->out, PF_ANNOTATION_STRING);
    text_add_hex(walk->out, bytes, count);
    protobuf_end(walk->out, start);
}

static void write_integer(struct walk *walk, const struct node *node)
{
    const struct field_type *type = node->type;
    uint64_t bits = node_bits(&walk->view, node);
    const char *label =
        type->kind == TYPE_INTEGER && type->labels.count ? type_label_of(type, bits) : NULL;
    if (label)
        protobuf_string(walk->out, PF_ANNOTATION_STRING, label);
    else if (type->is_signed)
        protobuf_unsigned(walk->out, PF_ANNOTATION_INT, bits);
    else if (type->base == 16) /* Perfetto shows pointers in hexadecimal */
        protobuf_unsigned(walk->out, PF_ANNOTATION_POINTER, bits);
    else
        protobuf_unsigned(walk->out, PF_ANNOTATION_UINT, bits);
}

static void write_annotation(struct walk *walk, unsigned field, const char *name,
                             const struct node *node);

static void write_members(struct walk *walk, unsigned field, const struct node *node)
{
    for (uint32_t i = 0; node && i < node->child_count; i++)
        write_annotation(walk, field, node->children[i].name, &node->children[i]);
}

static void write_value(struct walk *walk, const struct node *node)
{
    struct value value;
    switch (node->type->kind) {
    case TYPE_STRUCT:
        write_members(walk, PF_ANNOTATION_DICT_ENTRIES, node);
        break;
    case TYPE_ARRAY:
        for (struct element element = {0};
             node_next_element(&walk->view, node, &element) && allow(walk, 1);)
            write_annotation(walk, PF_ANNOTATION_ARRAY_VALUES, NULL, node->children);
        break;
    case TYPE_BLOB:
        write_blob(walk, node);
        break;
    case TYPE_BOOL:
        protobuf_unsigned(walk->out, PF_ANNOTATION_BOOL, node_bits(&walk->view, node) != 0);
        break;
    case TYPE_INTEGER:
    case TYPE_BITS:
        write_integer(walk, node);
        break;
    default:
        node_value(&walk->view, node, &value);
        if (value.kind == VALUE_REAL)
            protobuf_real(walk->out, PF_ANNOTATION_DOUBLE, value.real);
        else if (value.kind == VALUE_STRING)
            protobuf_string_bytes(walk->out, PF_ANNOTATION_STRING, value.string.bytes,
                                  allow(walk, value.string.length));
    }
}

static void write_annotation(struct walk *walk, unsigned field, const char *name,
                             const struct node *node)
{
    while (node && node_is_choice(node))
        node = node_option(&walk->view, node);
    size_t start = perfetto_annotation_begin(walk->packets, field, name);
    size_t before_value = walk->out->length;
    if (node)
        write_value(walk, node);
    /* Perfetto drops an annotation with no value, which would move the later elements up. */
    if (walk->out->length == before_value)
        protobuf_string(walk->out, PF_ANNOTATION_STRING,
                        !node                            ? "<none>"
                        : node->type->kind == TYPE_ARRAY ? "[]"
                                                         : "{}");
    protobuf_end(walk->out, start);
}

bool perfetto_arguments_write(const struct perfetto_arguments *arguments,
                              struct perfetto_packets *packets, const struct event *event,
                              const char *group)
{
    if (!arguments->contexts.count && !(arguments->payload && arguments->payload->child_count))
        return true;
    struct text *out = &packets->file.out;
    struct walk walk = {packets, out, event_view(event, REGION_EVENT_BODY),
                        out->length + PERFETTO_ARGUMENTS_MAX_BYTES, false};
    unsigned field = group ? PF_ANNOTATION_DICT_ENTRIES : PF_EVENT_ANNOTATIONS;
    size_t outer = group ? perfetto_annotation_begin(packets, PF_EVENT_ANNOTATIONS, group) : 0;

    write_members(&walk, field, arguments->payload);
    if (arguments->contexts.count) {
        size_t start = perfetto_annotation_begin(packets, field, "context");
        for (size_t i = 0; i < arguments->contexts.count; i++) {
            const struct node *context = arguments->contexts.items[i];
            walk.view = event_view(event, context->region);
            write_annotation(&walk, PF_ANNOTATION_DICT_ENTRIES, context->name, context);
        }
        protobuf_end(out, start);
    }
    if (group)
        protobuf_end(out, outer);
    return !walk.is_cut;
}
