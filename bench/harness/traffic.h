// A source's batches, signed: ahead of time on every core as far as memory allows, then one by one.
#pragma once

#include "fleet.h"
#include "sketch.h"

struct shipment {
    struct draft draft;
    bool restart; // its feeder starts anew with it: a new boot, on a new connection
    bool lasts;   // its record does so until traffic_free
    uint32_t receptions;
    uint64_t digest;
    struct span record;
};

struct traffic;
// Adds each batch to `owed` when it is signed, unless that is NULL.
struct traffic *traffic_prepare(const struct settings *settings, struct source *source,
                                const struct fleet *fleet, struct sketch *owed);
void traffic_free(struct traffic *traffic);

// The next to send, or NULL after the last. It lasts until the next call.
const struct shipment *traffic_next(struct traffic *traffic);
// How many were not signed ahead of time.
uint64_t traffic_signed_late(const struct traffic *traffic);

// Of a whole record.
uint64_t traffic_digest(struct span record);
