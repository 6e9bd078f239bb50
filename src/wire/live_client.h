/*
 * Follows one of Eosin's live sessions by the live protocol, and gives its events as a cursor
 * would, in order of time. It is for one thread at a time.
 *
 *     while (live_client_wait(client, &error) > 0)
 *         while (live_client_next(client, &item, &error) > 0)
 *             use(&item);
 */
#pragma once

#include "query/binding.h"

struct live_client;

bool live_is_url(const char *string);

/* The URL is like net://127.0.0.1:5344/host/HOST/NAME. Only later events are given. */
int live_client_open(struct live_client **out, const char *url, struct error *error);
void live_client_close(struct live_client *client);

/* Returns 1 with an item, 0 if there is none without waiting, or -1. A loss's path is its channel.
 */
int live_client_next(struct live_client *client, struct item *item, struct error *error);

/* Call it once that has returned 0. Returns 1 within a second, 0 at the session's end, or -1. */
int live_client_wait(struct live_client *client, struct error *error);

/* All so far, in the order of their indexes. Only waiting adds to them. */
const struct class_list *live_client_classes(const struct live_client *client);
