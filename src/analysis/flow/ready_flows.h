/*
 * The flows that come with Eosin, and are written @NAME. Each is in the flow language, so its
 * parsed definition names the events that it needs.
 */
#pragma once

#include "query/scanner.h"

struct ready_flow {
    const char *name; /* without the @ */
    const char *summary;
    const char *definition;
};

/* Reads the name after an @. If there is no such flow it returns NULL, and the error lists all. */
const struct ready_flow *ready_flow_scan(struct scanner *scanner);
