#include "export/ctf/ctf_remarks.h"

#include "base/units.h"
#include "export/exporter.h"

static const char *const descriptions[CHANGE_COUNT] = {
    [CHANGE_BOOL] = "booleans become enumerations of false and true",
    [CHANGE_BITS] = "bit arrays and bit maps become integers, without the names of their flags",
    [CHANGE_BLOB] = "blobs become arrays of bytes",
    [CHANGE_OPTIONAL] = "optional fields become variants, which hold an empty structure if absent",
    [CHANGE_VARIABLE_INTEGER] = "variable-length integers become integers of 64 bits",
    [CHANGE_WIDE_TEXT] = "UTF-16 and UTF-32 strings become UTF-8",
    [CHANGE_HALF_REAL] = "reals of 16 bits become reals of 32",
    [CHANGE_NAME] = "names that are repeated, or that this version of CTF forbids, are changed",
    [CHANGE_LABELS] = "integers that select among options become enumerations",
    [CHANGE_ADDED_FIELD] = "a length or selector that cannot be named is repeated before its field",
    [CHANGE_HEADER_FIELD] = "the tracer's own fields in packet and event headers are left out",
    [CHANGE_LOG_LEVEL] = "log levels above 14 have no name in CTF 2, and are left out",
};

/* A name may hold any bytes, and a remark is one line for a terminal. */
static void add_name(struct text *out, const char *name)
{
    text_add_char(out, '"');
    for (; *name; name++)
        text_add_char(out, (char)((unsigned char)*name < 0x20 || *name == 0x7f ? '?' : *name));
    text_add_char(out, '"');
}

void ctf_remarks(struct text *out, const struct ctf_changes *changes,
                 const struct ctf_repairs *repairs)
{
    for (int change = 0; change < CHANGE_COUNT; change++) {
        uint64_t count = changes->counts[change];
        if (!count)
            continue;
        text_format(out, "%s: ", descriptions[change]);
        add_name(out, changes->examples[change]);
        if (count > 1)
            text_format(out, " and %s more", format_count(count - 1).string);
        text_add_char(out, '\n');
    }
    remark_count(out, "places of damage that are now recorded as a lost packet each",
                 repairs->damage_losses);
    remark_count(out, "streams added for events whose time went backwards", repairs->extra_streams);
    remark_count(out,
                 "events moved to the time of the one before, as no stream could hold their own",
                 repairs->moved_events);
}
