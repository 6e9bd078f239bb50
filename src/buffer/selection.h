/*
 * Which events a collector wants. It and the program work out an event's gate with this same code,
 * so that a program that starts during a session need not wait to be told.
 *
 * A selection is a list of rules, each followed by its patterns. Nothing here allocates.
 */
#pragma once

#include <stdbool.h>

#include "buffer/layout.h"

/* Each of these is false when the selection is full. */
bool selection_add_rule(struct selection *selection, uint8_t gate, uint8_t most_severe,
                        uint8_t least_severe);
bool selection_add_pattern(struct selection *selection, const char *pattern, bool excludes);

/* Returns the gate of an event: the bits of every rule that takes it. NULL stands for id 0. */
uint8_t selection_gate(const struct selection *selection, const char *name, uint8_t level);

/* Copies the part in use, and makes the copy safe to read whatever the original held. */
void selection_copy(struct selection *to, const struct selection *from);

/* Writes an event's whole name, given the name in its description. */
void event_name(char name[EVENT_NAME_MAX], const char *described, unsigned kind);
