#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/general_options.h"

enum {
    HELP_COLUMN = 28,
    PAGE_WIDTH = 100
};

static void print_lines(const char *first_prefix, const char *prefix, const char *lines)
{
    for (const char *before = first_prefix; *lines; before = prefix) {
        int length = (int)strcspn(lines, "\n");
        printf("%s%.*s\n", before, length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void print_option(const struct option_spec *option)
{
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s", option->name);
    if (option->value && option->value[0] == '[')
        column += printf("[=%s", option->value + 1);
    else if (option->value)
        column += printf(" %s", option->value);

    if (column >= HELP_COLUMN)
        column = PAGE_WIDTH;
    for (const char *word = option->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length > PAGE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column + 1 : 1, "", length,
                         word);
        word += length;
    }
    putchar('\n');
}

void help_for_command(const struct command *command)
{
    print_lines("Usage: eosin ", "       eosin ", command->usage);
    putchar('\n');
    print_lines("", "", command->about);
    puts("\nOptions:");
    for (size_t i = 0; i < COMMAND_OPTION_TABLES && command->options[i]; i++)
        for (const struct option_spec *option = command->options[i]; option->name; option++)
            print_option(option);
    print_option(&(struct option_spec){"help", 'h', NULL, "show this page"});
    puts("\nExamples:");
    print_lines("  ", "  ", command->examples);
}

void help_list_options(const struct command *command)
{
    for (size_t i = 0; i < COMMAND_OPTION_TABLES && command->options[i]; i++) {
        for (const struct option_spec *option = command->options[i]; option->name; option++) {
            printf("--%s\n", option->name);
            if (option->letter)
                printf("-%c\n", option->letter);
        }
    }
    printf("--help\n-h\n--list-options\n%s", command->actions ? "--list-commands\n" : "");
}

void help_list_actions(const struct command *command)
{
    for (const char *const *action = command->actions; *action; action++)
        puts(*action);
}

void help_for_all(const struct listed_command *rows)
{
    puts("Usage: eosin [GENERAL OPTIONS] COMMAND [OPTIONS]\n\n"
         "Records a program's events, and shows where each message spent its time.");
    for (; rows->name || rows->heading; rows++) {
        if (rows->heading && rows[1].name)
            printf("\n%s:\n", rows->heading);
        else if (rows->name)
            printf("  %-18s%s\n", rows->name,
                   rows->command ? rows->command->summary : "(not in this build: needs json-c)");
    }
    puts("\nGeneral options, for the session commands:");
    for (const struct option_spec *option = general_option_specs; option->name; option++)
        print_option(option);
    puts("\nExample:\n"
         "  eosin record -o trace -- ./server\n"
         "  eosin flows trace --flow 'app:request -> app:reply(id)'\n\n"
         "\"eosin COMMAND --help\" describes a command; \"eosin --version\" gives the version.");
}
