/* A command line, checked against its command's options. The strings are those of argv. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/error.h"
#include "cli/command.h"

struct given_option {
    const struct option_spec *spec;
    const char *value; /* "" for a flag, and for an optional value that was left out */
    size_t operands;   /* how many came before it */
};

struct arguments {
    ARRAY(struct given_option) options;
    char **operands; /* ends with NULL */
    size_t operand_count;
    bool wants_help, wants_options, wants_actions;
};

/* `words` are those after the command's name, and end with NULL. */
int arguments_parse(struct arguments *arguments, const struct command *command, char **words,
                    struct error *error);
void arguments_free(struct arguments *arguments);

bool option_given(const struct arguments *arguments, const char *name);

/* Returns the last value given, or NULL. */
const char *option_value(const struct arguments *arguments, const char *name);

/* Returns each value of a repeated option in turn, then NULL. `*position` starts at 0. */
const char *option_next(const struct arguments *arguments, const char *name, size_t *position);

/* These leave the result as it is when the option was not given. */
int option_count(const struct arguments *arguments, const char *name, uint64_t *count,
                 struct error *error);
int option_size(const struct arguments *arguments, const char *name, uint64_t *bytes,
                struct error *error);
int option_duration(const struct arguments *arguments, const char *name, int64_t *ns,
                    struct error *error);
