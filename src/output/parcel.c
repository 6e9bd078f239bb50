#include "output/parcel.h"

#include <stdlib.h>
#include <string.h>

#include "ctf/bits.h"
#include "ctf/trailer.h"

const struct parcel *parcel_keep(const struct parcel *parcel)
{
    if (parcel->references) {
        atomic_fetch_add(&((struct parcel *)parcel)->references, 1);
        return parcel;
    }
    struct parcel *kept = malloc(parcel_size(parcel) + READ_SLACK);
    if (!kept)
        return NULL;
    memcpy(kept, parcel, sizeof(*kept));
    atomic_init(&kept->references, 1);

    char *at = (char *)(kept + 1);
    kept->body = at;
    if (parcel->body_size)
        at = mempcpy(at, parcel->body, parcel->body_size);
    kept->threads = at;
    if (parcel->threads_size)
        at = mempcpy(at, parcel->threads, parcel->threads_size);
    memset(at, 0, READ_SLACK);
    return kept;
}

void parcel_release(const struct parcel *parcel)
{
    if (parcel && atomic_fetch_sub(&((struct parcel *)parcel)->references, 1) == 1)
        free((void *)parcel);
}

void loss_add(struct loss *sum, struct loss more)
{
    if (!loss_is_any(&more))
        return;
    if (!loss_is_any(sum) || more.begin < sum->begin)
        sum->begin = more.begin;
    if (more.end > sum->end)
        sum->end = more.end;
    sum->events += more.events;
    sum->gaps += more.gaps;
}

struct loss parcel_as_loss(const struct parcel *parcel)
{
    if (parcel->kind != PARCEL_EVENTS)
        return parcel->loss;
    return (struct loss){parcel->begin, parcel->end, parcel->events - parcel->replays};
}

struct packet_head parcel_head(const struct parcel *parcel, const uint8_t *uuid)
{
    uint64_t content = sizeof(struct packet_head) + parcel->body_size;
    struct packet_head head = {
        .magic = CTF_PACKET_MAGIC,
        .stream = parcel->stream,
        .begin = parcel->begin,
        .end = parcel->end,
        .content_bits = content * 8,
        .packet_bits = (content + parcel->threads_size + sizeof(struct packet_footer)) * 8,
    };
    memcpy(head.uuid, uuid, UUID_SIZE);
    return head;
}

void outlet_give_loss(struct outlet *outlet, struct loss *loss)
{
    struct parcel parcel = {PARCEL_LOSS, .loss = *loss};
    *loss = (struct loss){0};
    if (loss_is_any(&parcel.loss))
        outlet->take(outlet, &parcel);
}
