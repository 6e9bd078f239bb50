/* What a command declares. Parsing and --help both come from this one description. */
#pragma once

#include <stdbool.h>

struct arguments;

struct option_spec {
    const char *name; /* without the dashes; NULL ends a table */
    char letter;      /* or 0 */
    /* What help calls the value; NULL for a flag. In brackets if optional, and then given with `=`.
     */
    const char *value;
    const char *help;
    /* For an optional value: whether the next word is it. NULL if it never is. */
    bool (*takes_word)(const char *word);
};

enum {
    COMMAND_OPTION_TABLES = 4
};

struct command {
    const char *name;
    const char *summary;  /* one line, for the list of commands */
    const char *usage;    /* one form a line, each without "eosin " */
    const char *about;    /* paragraphs, already wrapped */
    const char *examples; /* one a line */
    const struct option_spec *options[COMMAND_OPTION_TABLES];
    /* Options that any unambiguous beginning may stand for. It ends with NULL, or is NULL. */
    const char *const *shortened;
    const char *const *actions;                    /* what its first operand may be; the same */
    bool runs_program;                             /* the first operand ends the options */
    int (*run)(const struct arguments *arguments); /* returns the exit status */
};

/* A row of the list of commands: a command, or the heading of those that follow. */
struct listed_command {
    const char *name;
    const struct command *command; /* NULL if this build lacks the library that it needs */
    const char *heading;
};

void help_for_command(const struct command *command);
/* Bare lists, one word a line, for a shell's completion. */
void help_list_options(const struct command *command);
void help_list_actions(const struct command *command);
void help_for_all(const struct listed_command *rows);
