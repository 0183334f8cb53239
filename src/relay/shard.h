// One thread's share of the relay: its connections, and the signers that it owns. Other threads
// touch only its atomic members; everything else reaches it as mail.
#pragma once

#include "base/log.h"
#include "relay/connection.h"
#include "relay/dedup.h"
#include "relay/fanout.h"
#include "relay/ingest.h"
#include "relay/mailbox.h"
#include "relay/ring.h"

#define SHARD_TICK (100 * MILLISECOND)

struct shard {
    struct hub *hub;
    size_t index;
    struct ring *ring;
    const struct policy *policy;
    uint64_t terms; // rises when what feeders are told changes
    micros now;

    struct table connections_by_id;
    struct list connections; // in the order in which they will next be swept
    struct list closed;
    uint64_t last_serial;
    struct intake intake;
    struct list flushing; // connections that have something to send
    struct fanout fanout;
    struct ingest ingest;
    struct dedup dedup;

    micros turn, next_tick, ticked_at;
    micros pressed_since;   // 0 while it keeps up
    micros drained_by;      // 0 unless it is draining
    bool stopping;          // it lets nobody in
    bool deaf;              // it takes no more records either
    bool finished;          // shard_run returns once every connection has closed
    bool sends_are_behind;  // a reader that takes all that it is sent has a queue
    unsigned sending_turns; // how many in a row were left to such readers
    struct log_limit log_limit, link_log_limit;

    struct counters counters;
    _Alignas(64) struct mailbox mailbox;
    atomic_size_t unjudged_bytes; // what it has read and the owners have not yet taken up
    atomic_size_t sockets;
};

struct shard *shard_new(struct hub *hub, size_t index, struct capacities capacities,
                        const struct policy *policy, struct error *error);
void shard_free(struct shard *shard);

// Turns and rests until it is finished.
void shard_run(struct shard *shard);
// Does all the work that is at hand, then rests for as long as it may.
void shard_turn(struct shard *shard);

// These two are for any thread.
void shard_post(struct shard *shard, struct mail *mail);
void shard_adopt(struct shard *shard, const struct arrival *arrival);
// Returns whether there was any.
bool shard_read_mail(struct shard *shard);

void shard_set_policy(struct shard *shard, const struct policy *policy);
// Whether it has been behind with its reading for a second.
bool shard_is_saturated(const struct shard *shard);
