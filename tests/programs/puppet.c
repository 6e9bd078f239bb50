#include "puppet.h"

#include <string.h>

static void obey(const char *line)
{
    static const struct order *const tables[] = {event_orders, process_orders, vandal_orders};
    size_t length = strcspn(line, " \n");
    char *rest;
    long first = strtol(line + length, &rest, 10), second = strtol(rest, NULL, 10);

    for (size_t i = 0; i < sizeof(tables) / sizeof(tables[0]); i++) {
        for (const struct order *order = tables[i]; order->name; order++) {
            if (strlen(order->name) == length && strncmp(order->name, line, length) == 0) {
                order->obey(first, second);
                fflush(stdout);
                return;
            }
        }
    }
    REQUIRE(!"a known command");
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char line[100];
        if (strcmp(argv[i], "-") != 0)
            obey(argv[i]);
        else
            for (; fgets(line, sizeof(line), stdin); puts("done"), fflush(stdout))
                obey(line);
    }
    return 0;
}
