#include "tracer/registry.h"

#include <errno.h>
#include <string.h>

#include <eosin/abi.h>

#include "buffer/selection.h"
#include "tracer/file.h"
#include "tracer/hash.h"
#include "tracer/process.h"

enum {
    BUCKETS = 2048
};

static struct {
    uint32_t count; /* the highest id */
    uint32_t size;
    bool changing; /* a signal handler must keep out */
    size_t reserved_descriptions, reserved_gates, reserved_losses;
    uint32_t selection_version;
    uint16_t buckets[BUCKETS]; /* by name: the newest id */
    struct {
        uint32_t offset;
        uint16_t older; /* in the same bucket */
        uint16_t namesake;
    } events[EVENTS_MAX];
    struct selection selection;
    _Alignas(struct description) char descriptions[DESCRIPTIONS_SIZE];
} registry;

static struct description *description_of(uint32_t id)
{
    return (struct description *)(registry.descriptions + registry.events[id].offset);
}

static const char *name_of(const struct description *description)
{
    return (const char *)(description + 1) + description->field_count * sizeof(uint16_t);
}

static uint16_t *bucket_of(const char *name)
{
    return &registry.buckets[hash_bytes(0, name, strlen(name)) % BUCKETS];
}

uint32_t registry_namesake(uint32_t id)
{
    return registry.events[id].namesake;
}

unsigned registry_first_type(uint32_t id)
{
    const struct description *description = description_of(id);
    uint16_t type = 0;
    if (description->field_count)
        memcpy(&type, description + 1, sizeof(type));
    return type;
}

static uint8_t gate_by_selection(const struct description *description)
{
    char name[EVENT_NAME_MAX];
    event_name(name, name_of(description), description->kind);
    return selection_gate(&registry.selection, name, description->level);
}

/* Sets the gates of all that share a name with `id`. A mere name is on if any of its events is. */
static void set_gates(uint32_t id)
{
    uint8_t any = 0;
    bool has_events = false;
    for (int names = 0; names < 2; names++) {
        for (uint32_t other = *bucket_of(name_of(description_of(id))); other;
             other = registry.events[other].older) {
            const struct description *description = description_of(other);
            if (registry_namesake(other) != registry_namesake(id) ||
                (description->kind == EOSIN_KIND_NAME) != names)
                continue;
            uint8_t gate = names && has_events ? any : gate_by_selection(description);
            atomic_store_explicit(&process.file->gates[other], gate, memory_order_relaxed);
            any |= gate;
            has_events |= !names;
        }
    }
}

/* Keeps the older copy if the collector is in mid-change: that will then set the gates itself. */
static bool selection_has_changed(void)
{
    struct buffer_header *header = &process.file->header;
    uint32_t version = atomic_load(&header->selection_version);
    if (version == registry.selection_version || version % 2)
        return false;
    selection_copy(&registry.selection, &header->selection);
    registry.selection_version = version;
    return true;
}

static void set_all_gates(void)
{
    process.file->gates[0] = selection_gate(&registry.selection, NULL, 0);
    for (uint32_t id = 1; id <= registry.count; id++)
        if (registry_namesake(id) == id)
            set_gates(id);
}

static bool reserve_in_file(uint32_t count, uint32_t size)
{
    struct buffer_file *file = process.file;
    return !process.has_file ||
           (file_grow(file->descriptions, &registry.reserved_descriptions, size) &&
            file_grow(file->gates, &registry.reserved_gates, count + 1) &&
            file_grow(file->losses, &registry.reserved_losses,
                      (count + 1) * sizeof(*file->losses)));
}

static void mirror_from(uint32_t offset)
{
    if (!process.has_file)
        return;
    memcpy(process.file->descriptions + offset, registry.descriptions + offset,
           registry.size - offset);
    /* Publishes the descriptions. Pairs with the acquire load in source_read_descriptions(). */
    atomic_store(&process.file->header.descriptions_size, registry.size);
}

void registry_publish(void)
{
    /* A new file has the first page of the gates and of the loss counts, and they are in use. */
    registry.reserved_descriptions = 0;
    registry.reserved_gates = registry.reserved_losses = FILE_FIRST_PAGE;
    if (!reserve_in_file(registry.count, registry.size))
        file_give_up(ENOSPC);
    registry.selection_version = 0;
    selection_copy(&registry.selection, &process.file->header.selection);
    mirror_from(0);
    if (registry.selection.size)
        set_all_gates();
}

/* Adds to the description being built at the end. `*size` is 0 once there is no room. */
static void append(uint32_t *size, const void *bytes, size_t more)
{
    if (!*size || more > DESCRIPTIONS_SIZE - *size) {
        *size = 0;
        return;
    }
    memcpy(registry.descriptions + *size, bytes, more);
    *size += (uint32_t)more;
}

/* Writes the site's description after the others. Returns it, or NULL if it does not fit. */
static struct description *build_description(const struct eosin_site *site)
{
    if (DESCRIPTIONS_SIZE - registry.size < sizeof(struct description))
        return NULL;
    /* A name has no fields of its own, though eosin_state_clear() gives it a key. */
    uint8_t field_count = site->kind == EOSIN_KIND_NAME ? 0 : site->field_count;
    uint32_t end = registry.size + sizeof(struct description);

    for (int i = 0; i < field_count; i++)
        append(&end, &site->fields[i].type, sizeof(uint16_t));
    append(&end, site->text, strcspn(site->text, ", "));
    append(&end, "", 1);
    const char *fields = field_count ? strchr(site->text, ',') + 1 : "";
    append(&end, fields, strlen(fields) + 1);
    for (int i = 0; i < field_count; i++) {
        const struct eosin_enumeration *enumeration = site->fields[i].enumeration;
        if (!(site->fields[i].type & EOSIN_TYPE_LABELLED))
            continue;
        append(&end, &(uint32_t){(uint32_t)enumeration->count}, sizeof(uint32_t));
        append(&end, enumeration->values, enumeration->count * sizeof(int64_t));
        append(&end, enumeration->labels, strlen(enumeration->labels) + 1);
    }
    append(&end, "\0\0\0", -end % 4);
    if (!end)
        return NULL;

    struct description *description = (struct description *)(registry.descriptions + registry.size);
    *description =
        (struct description){end - registry.size, site->kind, site->level, field_count, 0};
    return description;
}

/* Returns the site's id, or 0 if there is no room to describe it. */
static uint32_t find_or_add(const struct eosin_site *site)
{
    const struct description *description = build_description(site);
    if (!description)
        return 0;

    uint16_t *bucket = bucket_of(name_of(description));
    uint32_t id = registry.count + 1, namesake = id, offset = registry.size;
    for (uint32_t other = *bucket; other; other = registry.events[other].older) {
        if (memcmp(description_of(other), description, description->size) == 0)
            return other;
        if (strcmp(name_of(description_of(other)), name_of(description)) == 0)
            namesake = other;
    }
    if (id == EVENTS_MAX || !reserve_in_file(id, offset + description->size))
        return 0;

    registry.events[id].offset = offset;
    registry.events[id].older = *bucket;
    registry.events[id].namesake = (uint16_t)namesake;
    *bucket = (uint16_t)id;
    registry.count = id;
    registry.size += description->size;

    /*
     * The gate first, then the description, then another look at the selection. A collector changes
     * the selection and then looks for descriptions, so the newer selection always wins.
     */
    if (selection_has_changed())
        set_all_gates();
    else if (registry.selection.size)
        set_gates(id);
    mirror_from(offset);
    while (selection_has_changed())
        set_all_gates();
    return id;
}

static bool is_bound(const struct eosin_site *site)
{
    const char *gate = __atomic_load_n(&site->gate, __ATOMIC_ACQUIRE);
    return process.file && (uintptr_t)gate - (uintptr_t)process.file->gates < EVENTS_MAX;
}

static void register_sites(struct eosin_site *site, struct eosin_site *end)
{
    bool taken = process_lock();
    if (!registry.changing) {
        registry.changing = true;
        atomic_signal_fence(memory_order_seq_cst);
        for (; site < end; site++) {
            if (is_bound(site))
                continue;
            site->id = find_or_add(site);
            /* Publishes the id. Pairs with the acquire load in eosin_gate_(). */
            __atomic_store_n(&site->gate, (const char *)&process.file->gates[site->id],
                             __ATOMIC_RELEASE);
        }
        atomic_signal_fence(memory_order_seq_cst);
        registry.changing = false;
    }
    process_unlock(taken);
}

EXPORT void eosin_register(struct eosin_site *first, struct eosin_site *end)
{
    int saved = errno;
    if (process_ready())
        register_sites(first, end);
    else
        for (struct eosin_site *site = first; site < end; site++)
            __atomic_store_n(&site->gate, "", __ATOMIC_RELAXED);
    errno = saved;
}

EXPORT unsigned eosin_bind(struct eosin_site *site)
{
    eosin_register(site, site + 1);
    /* If a signal handler broke into a registration the id is still 0, and the event is counted. */
    return process.file ? process.file->gates[site->id] & ~EOSIN_GATE_UNBOUND : 0;
}
