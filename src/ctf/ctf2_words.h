/* CTF 2's names for things, for its parser and its writer. Each list ends with NULL. */
#pragma once

extern const char *const ctf2_role_words[];     /* in the order of enum role's bits */
extern const char *const ctf2_origin_words[];   /* by enum scope */
extern const char *const ctf2_level_words[];    /* by LTTng's number for the log level */
extern const char *const ctf2_encoding_words[]; /* UTF-8; then by unit, less 1 if big-endian */
