#include "analysis/rule/rule_file.h"

#include <ctype.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/utf8.h"

enum {
    MOST_BYTES = 1 << 20
};

enum entry_kind {
    ENTRY_NONE,
    ENTRY_FLOW,
    ENTRY_RULE,
};

struct file_parser {
    struct rule_set *set;
    struct rule_origin line; /* the one being read */
    struct error *error;

    /* The entry so far. It keeps its line ends, by which a mistake's line is found. */
    enum entry_kind kind;
    struct rule_origin origin;
    struct text entry;
};

/* Returns NULL for UTF-8. An entry or a comment begins in ASCII, so a zero gives the order away. */
static const char *wide_encoding(const char *bytes, size_t size)
{
    if (size < 2)
        return NULL;
    if (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1]))
        return "UTF-16LE";
    return memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1]) ? "UTF-16BE" : NULL;
}

static int decode(struct text *out, const char *name, const char *bytes, size_t size,
                  struct error *error)
{
    const char *encoding = wide_encoding(bytes, size);
    size_t room = 2 * size;
    char *to = text_room(out, room), *from = (char *)bytes;
    if (!to)
        return error_no_memory(error);

    size_t left = 0;
    if (encoding) {
        iconv_t converter = iconv_open("UTF-8", encoding);
        if ((intptr_t)converter == -1)
            return error_from_errno(error, "cannot convert %s from %s", name, encoding);
        left = size;
        iconv(converter, &from, &left, &to, &room);
        iconv_close(converter);
        out->length = (size_t)(to - out->data);
    } else {
        text_add_bytes(out, bytes, size);
    }
    size_t good = strlen(text_string(out));
    if (!left && good == out->length)
        return 0;
    (void)error_usage(error, "%s; save the file as plain text in UTF-8",
                      good < out->length ? "there is a NUL here" : "this is not valid UTF-16");
    error->position = good;
    return rule_origin_blame((struct rule_origin){name, 1}, out->data, error);
}

/* Ends the line before its comment, and before any blanks at its end. */
static int cut_comment(char *line, struct error *error)
{
    struct scanner scanner = {.source = line, .error = error};
    struct span inside;
    size_t end = 0;
    for (; !strchr("#", *scanner_rest(&scanner)); end = scanner.at) {
        if (!scanner_at_string(&scanner))
            scanner.at++;
        else if (scanner_take_string(&scanner, &inside) < 0)
            return -1;
    }
    line[end] = '\0';
    return 0;
}

/* Comments may be in any encoding. Elsewhere a guess could make a string that never matches. */
static int check_utf8(char *line, struct error *error)
{
    uint32_t point;
    for (size_t at = 0, length = strlen(line), taken; at < length; at += taken) {
        taken = line[at] & 0x80 ? utf8_decode(line + at, length - at, &point) : 1;
        if (taken)
            continue;
        unsigned byte = (unsigned char)line[at];
        for (size_t rest = at; rest < length; rest++)
            if (line[rest] & 0x80)
                line[rest] = '?';
        return error_at(error, line, span_between(at, at + 1),
                        "the byte 0x%02x is not UTF-8; save the file as UTF-8", byte);
    }
    return 0;
}

static int end_entry(struct file_parser *parser)
{
    struct text *entry = &parser->entry;
    while (entry->length && entry->data[entry->length - 1] == '\n')
        entry->length--;
    const char *source = text_string(entry);
    entry->length = 0;
    if (entry->failed)
        return error_no_memory(parser->error);
    if (parser->kind == ENTRY_FLOW)
        return rule_set_add_flow(parser->set, source, parser->origin, parser->error);
    if (parser->kind == ENTRY_RULE)
        return rule_set_add_rule(parser->set, source, parser->origin, parser->error);
    return 0;
}

static enum entry_kind take_entry_word(struct scanner *scanner)
{
    if (scanner_take_word(scanner, "flow"))
        return ENTRY_FLOW;
    return scanner_take_word(scanner, "rule") ? ENTRY_RULE : ENTRY_NONE;
}

/*
 * A file that was pasted from a document or a CI script is indented as a whole. So "flow" or "rule"
 * and then a name begins an entry wherever it stands, unless it follows a rule's colon.
 */
static bool continues_entry(const struct file_parser *parser, const char *line)
{
    struct scanner scanner = {.source = line};
    if (parser->kind == ENTRY_NONE || scanner_rest(&scanner) == line)
        return false;
    if (take_entry_word(&scanner) == ENTRY_NONE)
        return true;

    size_t end = parser->entry.length;
    while (end && parser->entry.data[end - 1] == '\n')
        end--;
    unsigned char next = (unsigned char)*scanner_rest(&scanner);
    return (end && parser->entry.data[end - 1] == ':') ||
           !(isalnum(next) || next == '_' || scanner_at_string(&scanner));
}

static int unknown_entry(const struct file_parser *parser, struct scanner *scanner)
{
    struct span word;
    (void)scanner_expected(scanner, "\"flow\" or \"rule\"");
    char *found = scanner_take_name(scanner, &word) ? scanner_copy(scanner, word) : NULL;
    if (found) {
        struct nearest nearest = {.wanted = found};
        nearest_offer(&nearest, "rule");
        nearest_offer(&nearest, "flow");
        /* What follows the word says more than its spelling does. */
        if (scanner_take(scanner, "=") || strstr(scanner->source, "->"))
            nearest.best = "flow";
        error_add_after(parser->error, "\ndid you mean \"%s\"?", nearest.best);
    }
    error_add_after(parser->error, "%cAn entry is \"flow NAME = ...\" or \"rule NAME: ...\".\n",
                    found ? ' ' : '\n');
    error_add_after(parser->error, "A line that continues one is indented, and a comment begins "
                                   "with #.");
    free(found);
    return rule_origin_blame(parser->line, "", parser->error);
}

static int parse_line(struct file_parser *parser, char *line)
{
    /* Files that were joined together have a byte-order mark on a later line too. */
    if (strncmp(line, "\ufeff", strlen("\ufeff")) == 0)
        line += strlen("\ufeff");
    if (cut_comment(line, parser->error) < 0 || check_utf8(line, parser->error) < 0)
        return rule_origin_blame(parser->line, "", parser->error);

    const char *content = line;
    if (*line && !continues_entry(parser, line)) {
        struct scanner scanner = {.source = line, .error = parser->error};
        enum entry_kind kind = take_entry_word(&scanner);
        if (kind == ENTRY_NONE)
            return unknown_entry(parser, &scanner);
        if (end_entry(parser) < 0)
            return -1;
        parser->kind = kind;
        parser->origin = parser->line;
        content = scanner_rest(&scanner);
    }
    text_format(&parser->entry, "%s\n", content);
    return 0;
}

int rule_file_parse(struct rule_set *set, const char *name, const char *bytes, size_t size,
                    struct error *error)
{
    struct file_parser parser = {set, {name}, error};
    struct text text = {0};
    int result = decode(&text, name, bytes, size, error);
    for (size_t at = 0; result == 0 && at < text.length;) {
        char *line = text.data + at;
        size_t length = strcspn(line, "\r\n");
        at += length + 1 + (line[length] == '\r' && line[length + 1] == '\n');
        line[length] = '\0';
        parser.line.line++;
        result = parse_line(&parser, line);
    }
    if (result == 0)
        result = end_entry(&parser);
    /* A file that a script left empty must not pass a check, even beside others. */
    if (result == 0 && parser.kind == ENTRY_NONE)
        result =
            error_usage(error, "%s has no rule or flow; \"eosin check --help\" has examples", name);
    text_free(&parser.entry);
    text_free(&text);
    return result;
}

int rule_file_read(struct rule_set *set, const char *path, struct error *error)
{
    bool is_input = strcmp(path, "-") == 0;
    const char *name = is_input ? "(standard input)" : path;
    char *bytes = malloc(MOST_BYTES + 1);
    if (!bytes)
        return error_no_memory(error);

    FILE *file = is_input ? stdin : fopen(path, "re");
    size_t size = file ? fread(bytes, 1, MOST_BYTES + 1, file) : 0;
    int result = -1;
    if (!file || ferror(file))
        error_fill(error, ERROR_USAGE, errno, "cannot read the rules file %s", name);
    else if (size > MOST_BYTES)
        error_fill(error, ERROR_USAGE, 0, "%s is over 1 MiB, too large for a rules file", name);
    else
        result = rule_file_parse(set, name, bytes, size, error);
    if (file && !is_input)
        fclose(file);
    free(bytes);
    return result;
}
