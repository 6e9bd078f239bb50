/* The input is what a viewer sends to a live server, whose session grows between the requests. */
#include <unistd.h>

#include "fuzz.h"
#include "wire/live_viewer.h"

struct stage {
    struct live_session *session;
    struct outlet *feeds[2];
    unsigned turn;
};

static void open_feed(struct stage *stage, size_t index)
{
    struct outlet *feed = stage->feeds[index] = live_feed_open(stage->session, "channel");
    require(feed, "there is memory for a feed");
    feed->take(feed, &(struct parcel){PARCEL_METADATA, .body = "metadata", .body_size = 8});
}

static void close_session(struct stage *stage)
{
    live_feed_close(stage->feeds[0]);
    live_feed_close(stage->feeds[1]);
    live_session_close(stage->session);
    *stage = (struct stage){0};
}

static void move_on(struct stage *stage)
{
    uint64_t time = stage->session->opened + 5000 * (uint64_t)++stage->turn;
    const struct parcel parcels[] = {
        {PARCEL_EVENTS, .begin = time, .end = time + 5, .events = 2, .body = "ab", .body_size = 2},
        {PARCEL_PROGRESS, .end = time},
        {PARCEL_METADATA, .body = "metadata[of][sequences][that][grows]",
         .body_size = 8 + stage->turn},
        {PARCEL_LOSS, .loss = {time, time, 3, 1}},
    };
    struct outlet *feed = stage->feeds[stage->feeds[1] && stage->turn % 2];
    feed->take(feed, &parcels[stage->turn % COUNT_OF(parcels)]);
    if (stage->turn == 8)
        open_feed(stage, 1);
    if (stage->turn == 24)
        close_session(stage);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct live_servers servers;
    static struct live_session *other; /* another user's, which also keeps the server */
    struct error error;
    struct stage stage = {0};
    if (!other)
        require_success(live_session_open(&other, &servers,
                                          &(struct live_options){"secret", "127.0.0.1:0", 2001},
                                          &error),
                        &error);
    struct text address = {0};
    live_address_format(&other->server->address, &address);
    other->server->last_id = 1;
    require_success(live_session_open(&stage.session, &servers,
                                      &(struct live_options){"own", text_string(&address), 2002},
                                      &error),
                    &error);
    text_free(&address);
    open_feed(&stage, 0);

    struct live_viewer viewer = {other->server, {PEER_LOCAL, 2002}};
    struct live_request request;
    struct text reply = {0};
    for (int taken; (taken = live_request_parse(&request, (const char *)data, size)) > 0;) {
        require((size_t)taken <= size, "a request lies within the input");
        data += taken;
        size -= (size_t)taken;
        reply.length = 0;
        enum live_verdict verdict = live_viewer_answer(&viewer, &request, size % 2, &reply);
        if (verdict == LIVE_REFUSED)
            break;
        require((verdict == LIVE_HELD) == !reply.length, "a request is answered or held");
        require(!other->viewers && !memmem(text_string(&reply), reply.length, "secret", 6),
                "no viewer learns of another user's session");
        if (stage.session)
            move_on(&stage);
    }
    text_free(&reply);
    live_viewer_free(&viewer);
    close_session(&stage);
    return 0;
}
