// From the shard that accepted a record to every reader that wants it, and what happens to readers
// that fall behind.
#pragma once

#include "relay/catch_up.h"

struct shard;

#define SUBSCRIBER_LAG_LIMIT (5 * SECOND)
#define LINK_LAG_LIMIT (30 * SECOND)

struct fanout {
    struct list sinks;
    atomic_uint interest;  // the streams that any of them reads
    _Atomic micros oldest; // of any of them, at the last tick; 0 for none
    micros shed_at;
};

// Takes over the references.
void fanout_broadcast(struct shard *shard, struct envelope *const *envelopes, size_t count);
void fanout_update_interest(struct shard *shard);
void fanout_tick(struct shard *shard);
// Dismisses one subscriber that the operator does not know, at most once a second.
void fanout_shed_unlisted(struct shard *shard);
