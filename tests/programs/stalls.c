/*
 * usage: stalls FLOWS STALLS MICROSECONDS
 *
 * Emits flows of three events, some of which stall for that long in their second hop, and prints
 * the ids of those. A fourth kind of event, which no flow uses, follows every hundredth.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <eosin.h>

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    long flows = strtol(argv[1], NULL, 10), stalls = strtol(argv[2], NULL, 10);
    long spacing = flows / stalls;
    eosin_state(work, venue, (id, 7), (name, "XNYS"));
    for (long id = 0; id < flows; id++) {
        long job = id + 1000000000;
        eosin_trace(work, accepted, id);
        eosin_trace(work, begun, id, job);
        if (id % spacing == spacing / 2) {
            printf("stalled %ld\n", id);
            usleep((useconds_t)strtol(argv[3], NULL, 10));
        }
        eosin_trace(work, done, job);
        if (id % 100 == 0)
            eosin_trace(work, progress, id);
    }
    return 0;
}
