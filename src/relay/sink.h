// What one reader has asked for, and the records that wait for it.
#pragma once

#include "base/list.h"
#include "region/region.h"
#include "relay/envelope.h"

struct connection;

struct subscription {
    uint8_t streams;
    struct region region;
};

struct sink {
    struct connection *connection;
    struct link in_shard;
    uint8_t streams;
    uint64_t region_set; // its salt, if it reads the deduplicated stream
    struct envelope_queue queue;

    // While it is sent the known descriptions, live records are held back.
    bool catching_up, awaits_step;
    struct envelope_queue held;
    size_t next_owner;
    uint64_t cursor, serial;
    micros catch_up_began;
    micros excused; // how far its catch-up left it behind, until it has made that up

    struct subscription *requested; // a later Subscribe, not yet applied
    micros resubscribed_at;
    struct region region;
};

// Gives the connection a sink that is subscribed to nothing.
void sink_new(struct connection *connection);
// Takes NULL too.
void sink_free(struct sink *sink);

// It holds on every shard once this returns. Fails if every region set is taken.
bool sink_subscribe(struct sink *sink, const struct subscription *subscription);
// Nothing more is queued.
void sink_unsubscribe(struct sink *sink);
// Queues a reference if it wants the record, which the shard `owner` accepted.
void sink_offer(struct sink *sink, struct envelope *envelope, size_t owner);
// Lets the held records follow the descriptions.
void sink_end_catch_up(struct sink *sink);

// When the oldest record that it holds in memory was accepted, or INT64_MAX.
micros sink_oldest(const struct sink *sink);
// Call at each tick.
void sink_excuse_catch_up(struct sink *sink);
// How far behind it is. A catch-up does not count.
micros sink_lag(const struct sink *sink);

// The stream that carries a kind of record.
static inline uint8_t stream_of(uint8_t kind)
{
    if (kind == RECORD_RELAY_BATCH)
        return STREAM_DEDUP;
    return kind == RECORD_POSITIONS ? STREAM_POSITIONS : STREAM_RAW;
}
