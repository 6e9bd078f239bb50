/*
 * The events that the process has. Sites with equal descriptions share one id and one gate.
 *
 * The descriptions are kept in private memory and mirrored in the file, so that a child inherits
 * them as they were at the fork. Callers hold the process's lock, or are setting the process up.
 */
#pragma once

#include <stdint.h>

/* Copies every description to a new file, and sets the gates there. */
void registry_publish(void);

/* The first id that was registered with the same name as this one. */
uint32_t registry_namesake(uint32_t id);

/* The type of the event's first field, or 0 if it has none. */
unsigned registry_first_type(uint32_t id);
