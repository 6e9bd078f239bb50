#include "ctf/ctf2_words.h"

#include <stddef.h>

const char *const ctf2_role_words[] = {
    "packet-magic-number",
    "metadata-stream-uuid",
    "data-stream-class-id",
    "data-stream-id",
    "packet-total-length",
    "packet-content-length",
    "default-clock-timestamp",
    "packet-end-default-clock-timestamp",
    "discarded-event-record-counter-snapshot",
    "packet-sequence-number",
    "event-record-class-id",
    NULL,
};

const char *const ctf2_origin_words[] = {
    "packet-header",
    "packet-context",
    "event-record-header",
    "event-record-common-context",
    "event-record-specific-context",
    "event-record-payload",
    NULL,
};

const char *const ctf2_level_words[] = {
    "emergency",      "alert",         "critical",     "error",
    "warning",        "notice",        "info",         "debug:system",
    "debug:program",  "debug:process", "debug:module", "debug:unit",
    "debug:function", "debug:line",    "debug",        NULL,
};

const char *const ctf2_encoding_words[] = {
    "utf-8", "utf-16be", "utf-16le", "utf-32be", "utf-32le", NULL,
};
