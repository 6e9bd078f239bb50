#include "tracer/facts.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include <eosin/write.h>

#include "buffer/record.h"
#include "tracer/file.h"
#include "tracer/hash.h"
#include "tracer/process.h"
#include "tracer/registry.h"

/* A slot has 64 bytes times a power of two. Links hold an offset plus one, so 0 is the end. */
enum {
    BUCKETS = 4096,
    SMALLEST_SLOT = 64,
    SLOT_SIZES = 15
};
_Static_assert(SMALLEST_SLOT << (SLOT_SIZES - 1) == FACTS_SIZE, "a list for every size");

static struct {
    uint32_t size, serial;
    size_t reserved;
    uint32_t unused[SLOT_SIZES];
    uint32_t buckets[BUCKETS];
    _Alignas(struct fact) char slots[FACTS_SIZE];
} facts;

/* A fact's name and first field. Numbers are widened, so that 7 is 7 whatever its type. */
struct key {
    uint32_t name;
    uint64_t number;
    const char *bytes;
    size_t size;
};

static struct key key_of(uint32_t id, unsigned type, const char *fields)
{
    struct key key = {.name = registry_namesake(id), .bytes = ""};
    unsigned size = type & EOSIN_TYPE_SIZE;
    if (type & EOSIN_TYPE_SEQUENCE) {
        uint32_t count = load_u32(fields);
        key.bytes = fields + sizeof(count);
        key.size = is_string_type(type) ? strnlen(key.bytes, count) : count * size;
    } else if ((type & EOSIN_TYPE_CLASS) == EOSIN_TYPE_REAL) {
        key.number = load_u64(&(double){load_real(fields, type)});
    } else if (size) {
        key.number = load_integer(fields, type);
    }
    return key;
}

static struct fact *slot_at(uint32_t link)
{
    return (struct fact *)(facts.slots + link - 1);
}

/* Returns the link that leads to the key's fact, or the empty one at the end of its bucket. */
static uint32_t *find_link(const struct key *key)
{
    uint32_t hash = hash_bytes(hash_bytes(key->name, &key->number, 8), key->bytes, key->size);
    uint32_t *link = &facts.buckets[hash % BUCKETS];
    for (; *link; link = &slot_at(*link)->next) {
        const struct fact *fact = slot_at(*link);
        struct key other =
            key_of(fact->id, registry_first_type(fact->id), (const char *)(fact + 1));
        if (other.name == key->name && other.number == key->number && other.size == key->size &&
            memcmp(other.bytes, key->bytes, key->size) == 0)
            break;
    }
    return link;
}

static void mirror(uint32_t link)
{
    if (!process.has_file)
        return;
    const struct fact *fact = slot_at(link);
    struct fact *shared = (struct fact *)(process.file->facts + link - 1);
    /* The odd version goes before the contents, and the even one after. See source_read_fact(). */
    atomic_fetch_add(&shared->version, 1);
    memcpy(&shared->capacity, &fact->capacity, sizeof(*fact) - sizeof(fact->version) + fact->size);
    atomic_fetch_add(&shared->version, 1);
    atomic_store(&process.file->header.facts_size, facts.size);
}

void facts_publish(void)
{
    facts.reserved = 0;
    if (process.has_file && !file_grow(process.file->facts, &facts.reserved, facts.size))
        file_give_up(ENOSPC);
    for (uint32_t offset = 0; offset < facts.size; offset += slot_at(offset + 1)->capacity)
        mirror(offset + 1);
}

static int size_class(uint64_t capacity)
{
    int size = 0;
    while (size < SLOT_SIZES && (uint64_t)SMALLEST_SLOT << size < capacity)
        size++;
    return size;
}

static void remove_fact(uint32_t *link)
{
    uint32_t removed = *link;
    struct fact *fact = slot_at(removed);
    uint32_t *unused = &facts.unused[size_class(fact->capacity)];
    *link = fact->next;
    fact->id = fact->size = 0;
    fact->next = *unused;
    *unused = removed;
    mirror(removed);
}

/* Returns a link to a slot with room for the fields, or 0. */
static uint32_t take_slot(uint64_t size)
{
    int wanted = size_class(sizeof(struct fact) + size);
    uint32_t capacity = (uint32_t)SMALLEST_SLOT << wanted, link = facts.size + 1;
    if (wanted < SLOT_SIZES && !facts.unused[wanted] && capacity <= FACTS_SIZE - facts.size &&
        (!process.has_file ||
         file_grow(process.file->facts, &facts.reserved, facts.size + capacity))) {
        slot_at(link)->capacity = capacity;
        facts.size += capacity;
        return link;
    }
    for (; wanted < SLOT_SIZES; wanted++) {
        if ((link = facts.unused[wanted])) {
            facts.unused[wanted] = slot_at(link)->next;
            return link;
        }
    }
    return 0;
}

/* An older fact goes even if there is no room for the new one, since it is no longer true. */
static bool change_fact(const struct eosin_site *site, const char *fields, uint64_t size, bool keep)
{
    struct key key = key_of(site->id, site->fields[0].type, fields);
    uint32_t *link = find_link(&key);
    if (*link && (!keep || slot_at(*link)->capacity < sizeof(struct fact) + size)) {
        remove_fact(link);
        link = find_link(&key);
    }
    if (!keep)
        return true;
    if (!*link) {
        if (!(*link = take_slot(size)))
            return false;
        slot_at(*link)->next = 0;
    }

    struct fact *fact = slot_at(*link);
    fact->id = site->id;
    fact->size = (uint32_t)size;
    fact->serial = facts.serial++;
    memcpy(fact + 1, fields, (size_t)size);
    mirror(*link);
    return true;
}

static void change(struct eosin_site *site, const char *fields, uint64_t size, bool keep)
{
    int saved = errno;
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);

    (void)eosin_gate_(site); /* registers it, if need be */
    if (process_ready()) {
        bool taken = process_lock();
        if (!site->id || !fields || !change_fact(site, fields, size, keep))
            atomic_fetch_add(&process.file->header.facts_refused, 1);
        process_unlock(taken);
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = saved;
}

/* A collector opens the gates and then reads the facts, so in this order it misses none. */
EXPORT void eosin_state_keep(struct eosin_site *site, const char *fields, uint64_t size)
{
    change(site, fields, size, true);
    eosin_write_(site, fields, size);
}

EXPORT void eosin_state_withdraw(struct eosin_site *site, const char *fields, uint64_t size)
{
    change(site, fields, size, false);
}
