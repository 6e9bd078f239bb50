#include "export/perfetto/perfetto_ids.h"

/* Linux gives its first pid namespace this inode on every machine. */
#define FIRST_PID_NAMESPACE UINT64_C(0xeffffffc)

enum {
    STRIDE = 10000000, /* more than any pid of Linux's */
    STRIDED_MAX = 2000000000,
};

struct numbered {
    int32_t number;
    struct key_entry entry;
};

static bool set_key(struct key *key, const struct value *first, int64_t second)
{
    key_clear(key);
    return key_add(key, first) &&
           key_add(key, &(struct value){VALUE_SIGNED, .signed_integer = second});
}

static struct id_space *add_space(struct perfetto_ids *ids, const struct value *host,
                                  uint64_t pid_ns)
{
    struct perfetto_packets *packets = ids->packets;
    struct id_space *space =
        arena_allocate(&packets->arena, sizeof(*space) + key_size(&packets->key));
    if (!space)
        return NULL;
    space->host = arena_string_bytes(&packets->arena, host->string.bytes, host->string.length);
    space->host_length = host->string.length;
    space->pid_ns = pid_ns;
    key_entry_set(&space->entry, &packets->key);
    return space->host && key_table_add(&ids->spaces, &space->entry) ? space : NULL;
}

const struct id_space *perfetto_ids_space(struct perfetto_ids *ids, const struct value *host,
                                          uint64_t pid_ns)
{
    static const struct value unknown = {VALUE_STRING, .string = {"", 0}};
    if (host->kind != VALUE_STRING || !host->string.length)
        host = &unknown;
    if (pid_ns == FIRST_PID_NAMESPACE)
        pid_ns = 0;
    const struct id_space *recent = ids->recent;
    if (recent && recent->pid_ns == pid_ns && recent->host_length == host->string.length &&
        memcmp(recent->host, host->string.bytes, recent->host_length) == 0)
        return recent;

    if (!set_key(&ids->packets->key, host, (int64_t)pid_ns))
        return NULL;
    struct key_entry *known = key_table_find(&ids->spaces, &ids->packets->key);
    return ids->recent = known ? OWNER_OF(known, struct id_space) : add_space(ids, host, pid_ns);
}

/* Leaves the key in the packets', for add_number(). */
static struct key_entry *find_number(struct perfetto_ids *ids, const struct key_table *table,
                                     const struct id_space *space, int64_t id)
{
    struct value address = {VALUE_UNSIGNED, .unsigned_integer = (uintptr_t)space};
    if (!set_key(&ids->packets->key, &address, id))
        perfetto_no_memory(ids->packets);
    return key_table_find(table, &ids->packets->key);
}

static struct numbered *add_number(struct perfetto_ids *ids, struct key_table *table)
{
    struct perfetto_packets *packets = ids->packets;
    struct numbered *added =
        arena_allocate(&packets->arena, sizeof(*added) + key_size(&packets->key));
    if (added)
        key_entry_set(&added->entry, &packets->key);
    if (added && key_table_add(table, &added->entry))
        return added;
    perfetto_no_memory(packets);
    return NULL;
}

static int32_t take_number(struct perfetto_ids *ids, int64_t id)
{
    /* To Perfetto, 0 is the idle task. */
    for (int64_t number = id; number >= 0 && number < STRIDED_MAX; number += STRIDE) {
        if (number >= (ids->home ? STRIDE : 1) && !find_number(ids, &ids->taken, NULL, number)) {
            add_number(ids, &ids->taken);
            return (int32_t)number;
        }
    }
    return STRIDED_MAX + ids->spares_used++;
}

int32_t perfetto_ids_number(struct perfetto_ids *ids, const struct id_space *space, int64_t id)
{
    if (space == ids->home && id >= 0 && id < STRIDE)
        return (int32_t)id;
    struct key_entry *known = find_number(ids, &ids->numbers, space, id);
    if (known)
        return OWNER_OF(known, struct numbered)->number;
    struct numbered *added = add_number(ids, &ids->numbers);
    return added ? added->number = take_number(ids, id) : 0;
}

void perfetto_ids_free(struct perfetto_ids *ids)
{
    key_table_free(&ids->spaces);
    key_table_free(&ids->numbers);
    key_table_free(&ids->taken);
}
