/*
 * The binary contract between instrumented code and libeosin. Programs have all of this compiled
 * into them, so it may grow but never change.
 */
#ifndef EOSIN_ABI_H
#define EOSIN_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A field's type: a class, the size of a number or an array's element in bytes, and flags. */
enum {
    EOSIN_TYPE_SIZE = 0x00f,
    EOSIN_TYPE_CLASS = 0x0f0,
    EOSIN_TYPE_UNSIGNED = 0x010,
    EOSIN_TYPE_SIGNED = 0x020,
    EOSIN_TYPE_REAL = 0x030,
    EOSIN_TYPE_STRING = 0x041,
    EOSIN_TYPE_HEX = 0x100,
    EOSIN_TYPE_SEQUENCE = 0x200, /* stored after a 32-bit count; strings are too */
    EOSIN_TYPE_LABELLED = 0x400
};

enum {
    EOSIN_KIND_EVENT,
    EOSIN_KIND_BEGIN, /* the name gains _begin */
    EOSIN_KIND_END,   /* the name gains _end */
    EOSIN_KIND_STATE,
    EOSIN_KIND_NAME /* only refers to the events of that name */
};

/* The bits of an event's gate, a byte that the collector sets. 0 is off. */
enum {
    EOSIN_GATE_ON = 0x01,
    EOSIN_GATE_BLOCKING = 0x02, /* wait for room, rather than drop */
    EOSIN_GATE_DETOUR = 0x7c,   /* any of these needs eosin_reserve() */
    EOSIN_GATE_UNBOUND = 0x80   /* the site is not registered yet */
};

enum {
    EOSIN_FIELDS_MAX = 32,
    EOSIN_RECORD_HEADER = 12, /* a 64-bit time stamp and a 32-bit id */
    EOSIN_CAPTURE_ROOM = 512
};

struct eosin_enumeration {
    const char *labels; /* as written, between commas */
    const int64_t *values;
    size_t count;
};

struct eosin_field {
    uint16_t type;
    const struct eosin_enumeration *enumeration;
};

/* One place in the program's source. The library keeps no pointer to it, so dlclose() is safe. */
struct eosin_site {
    const char *gate; /* at first a byte that says EOSIN_GATE_UNBOUND */
    uint32_t id;
    uint8_t kind, level, field_count, reserved;
    const char *text; /* "provider:name, field, field", as written */
    const struct eosin_field *fields;
};

/* The front of a thread's state. A chunk begins with a 32-bit count of its published bytes. */
struct eosin_writer {
    char *chunk;
    uint32_t used, room;
    uint32_t busy; /* in mid-record, so a signal handler must keep out */
};

/* Room for one record's fields, and how to publish them. */
struct eosin_slot {
    char *at;
    uint32_t *published, *busy;
    uint32_t end;
};

/* Initial-exec, because the other models may call malloc() on a thread's first access. */
extern __thread struct eosin_writer *eosin_thread __attribute__((tls_model("initial-exec")));

void eosin_register(struct eosin_site *first, struct eosin_site *end);

/* Registers a site that runs before its module's constructor. Returns its gate. */
unsigned eosin_bind(struct eosin_site *site);

/* Starts a record of `size` bytes of fields. Returns 0, and has counted the loss, if it cannot. */
int eosin_reserve(struct eosin_slot *slot, const struct eosin_site *site, uint64_t size);
void eosin_drop(const struct eosin_site *site);

/* Memory for fields larger than EOSIN_CAPTURE_ROOM, or NULL. */
char *eosin_spill(uint64_t size);
void eosin_unspill(char *bytes, uint64_t size);

/* `fields` is NULL if they could not be spilled. */
void eosin_state_keep(struct eosin_site *site, const char *fields, uint64_t size);
void eosin_state_withdraw(struct eosin_site *site, const char *fields, uint64_t size);

void eosin_write_formatted(const struct eosin_site *site, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

int eosin_prepare(void);

#ifdef __cplusplus
}
#endif

#endif
