// The sending side: a connection for each member of the fleet, or one link for them all.
#pragma once

#include "base/list.h"
#include "ledger.h"
#include "peer.h"

struct storm {
    size_t undropped, unwelcomed;
    micros began, took;
    uint64_t retries;
};

struct feeders {
    struct crowd crowd;
    const struct settings *settings;
    const struct fleet *fleet;
    struct ledger *ledger;
    struct feeder *each;
    struct list to_dial, to_retry;
    size_t greeting;
    uint64_t held_bytes; // waiting for a connection

    struct storm storm;
    uint64_t restarts, breaks;
    struct error *error; // has text once a connection has failed for good
};

// Queues every connection for dialling. Call feeders_free whatever the result.
bool feeders_init(struct feeders *feeders, const struct settings *settings,
                  const struct contact *relay, struct ledger *ledger, struct error *error);
// Also for one that is all zeros.
void feeders_free(struct feeders *feeders);

// Dials a few. Returns whether more could be dialled right away.
bool feeders_dial(struct feeders *feeders, micros now);
void feeders_send(struct feeders *feeders, const struct shipment *shipment, micros now, bool timed);

// Works out the storm's handshakes, so that it can come at once.
void feeders_prepare_storm(struct feeders *feeders);
void feeders_start_storm(struct feeders *feeders, micros now);

static inline uint64_t feeders_unsent_bytes(const struct feeders *feeders)
{
    return feeders->held_bytes + feeders->crowd.waiting_bytes;
}

static inline bool feeders_all_up(const struct feeders *feeders)
{
    return feeders->crowd.up == feeders->crowd.count && feeders->storm.unwelcomed == 0;
}
