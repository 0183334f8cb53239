#include "visitors.h"

#include <h3api.h>

#include "base/memory.h"

enum { REGION_RESOLUTION = 4 };

static void publish_and_leave(struct crowd *crowd, size_t index)
{
    struct peer *peer = &crowd->peers[index];
    struct receiver_info info = {.issued_ms = (uint64_t)(clock_unix() / MILLISECOND)};
    struct chain chain = chain_new();
    struct buffer records = {0};
    receiver_info_encode(&records, &info, peer->identity);
    batch_encode(&records, RECORD_BATCH, &(struct batch){0}, &chain, peer->identity);
    peer_send(peer, buffer_span(&records));
    peer_leave(peer);
    buffer_free(&records);
}

static void feeder_closed(struct crowd *crowd, size_t index, enum peer_state was, const char *why)
{
    struct visitors *visitors = CONTAINER_OF(crowd, struct visitors, feeders);
    (void)index;
    (void)was;
    visitors->present--;
    if (why && !*visitors->error->text)
        error_format(visitors->error, "a visiting feeder failed: %s", why);
}

bool visitors_init(struct visitors *visitors, uint64_t rate, const struct contact *relay,
                   const struct fleet *fleet, struct error *error)
{
    // A relay that is full of subscribers may turn these away.
    static const struct crowd_handlers READING = {0};
    static const struct crowd_handlers FEEDING = {.welcomed = publish_and_leave,
                                                  .closed = feeder_closed};
    *visitors = (struct visitors){.fleet = fleet, .rate = rate, .error = error};
    return crowd_init(&visitors->feeders, relay, ROLE_FEEDER, VISITING_FEEDERS, &FEEDING, error) &&
           crowd_init(&visitors->subscribers, relay, ROLE_SUBSCRIBER, VISITING_SUBSCRIBERS,
                      &READING, error);
}

void visitors_free(struct visitors *visitors)
{
    crowd_free(&visitors->feeders);
    crowd_free(&visitors->subscribers);
}

static void admit_feeder(struct visitors *visitors)
{
    size_t index = visitors->came % VISITING_FEEDERS;
    struct peer *peer = &visitors->feeders.peers[index];
    if (peer->state != PEER_CLOSED)
        return;
    identity_generate(&visitors->identities[index]);
    peer->identity = &visitors->identities[index];
    visitors->came++;
    visitors->present++;
    peer_dial(peer, &(struct opening){0});
}

// It takes the place of the one that has stayed longest, which goes without a word.
static void admit_subscriber(struct visitors *visitors)
{
    const struct fleet *fleet = visitors->fleet;
    uint64_t number = visitors->subscribed++;
    struct peer *peer = &visitors->subscribers.peers[number % VISITING_SUBSCRIBERS];
    struct subscribe *subscribe = &visitors->subscriptions[number % VISITING_SUBSCRIBERS];
    peer_drop(peer);
    subscribe->streams = number % 2 ? STREAM_DEDUP : STREAM_RAW;
    subscribe->count = cellToParent(fleet->members[number % fleet->senders].place,
                                    REGION_RESOLUTION, subscribe->cells) == E_SUCCESS;
    peer->identity = &fleet->own;
    peer->subscribe = subscribe;
    peer_dial(peer, &(struct opening){0});
}

void visitors_admit(struct visitors *visitors, micros elapsed)
{
    if (visitors->came < visitors->rate * (uint64_t)elapsed / SECOND)
        admit_feeder(visitors);
    if (visitors->rate && visitors->subscribed < (uint64_t)(elapsed / SECOND))
        admit_subscriber(visitors);
}
