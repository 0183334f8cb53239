// The receiving side. Raw batches go to the ledger. Deduplicated ones have their signatures and
// chains checked, and their messages go to a sketch.
#pragma once

#include "client/checker.h"
#include "ledger.h"
#include "peer.h"

struct subscribers {
    struct crowd crowd;
    struct ledger *ledger;
    struct checker *checkers[MAX_DEDUP_SUBSCRIBERS];
    struct sketch *heard;    // NULL without a deduplicated subscriber
    uint64_t world_messages; // what the first of those got
    uint64_t bad_relay_batches;
    struct error *error; // has text once a connection has failed
};

// Dials them all. Call subscribers_free whatever the result.
bool subscribers_init(struct subscribers *subscribers, const struct contact *relay,
                      struct ledger *ledger, const struct sketch *owed, struct error *error);
// Also for one that is all zeros.
void subscribers_free(struct subscribers *subscribers);
