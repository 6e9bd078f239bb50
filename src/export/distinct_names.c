#include "export/distinct_names.h"

#include <search.h>
#include <strings.h>

#include "base/text.h"

struct taken {
    const char *name;
    size_t claims;
};

static int compare(const void *one, const void *other)
{
    return strcasecmp(((const struct taken *)one)->name, ((const struct taken *)other)->name);
}

/* Returns the entry for the name, new or not, or NULL. */
static struct taken *enter(struct distinct_names *names, const char *name)
{
    struct taken *entry = arena_allocate(&names->arena, sizeof(*entry));
    if (!entry || !(entry->name = arena_string(&names->arena, name)))
        return NULL;
    struct taken **found = tsearch(entry, &names->tree, compare);
    return found ? *found : NULL;
}

const char *distinct_name(struct distinct_names *names, const char *wanted)
{
    struct text numbered = {0};
    struct taken *plain = enter(names, wanted), *entry = plain;
    while (entry && entry->claims) {
        numbered.length = 0;
        text_format(&numbered, "%s_%zu", wanted, ++plain->claims);
        entry = numbered.failed ? NULL : enter(names, text_string(&numbered));
    }
    text_free(&numbered);
    if (!entry)
        return NULL;
    entry->claims = 1;
    return entry->name;
}

void distinct_names_free(struct distinct_names *names)
{
    tdestroy(names->tree, arena_keep);
    arena_free(&names->arena);
}
