// Who takes part: each feeder's key and site, and each subscriber's stream and region.
#pragma once

#include "base/table.h"
#include "region/region.h"
#include "source.h"

// A bit for each raw subscriber.
struct readers {
    uint64_t bits[MAX_RAW_SUBSCRIBERS / 64];
};

struct member {
    struct table_entry entry;
    struct identity identity;
    struct buffer description; // a whole ReceiverInfo record
    uint64_t place;
    struct readers readers; // who is owed its batches
    uint64_t dedup_readers; // and who its messages: a bit for each deduplicated subscriber
};

struct fleet {
    size_t senders, count; // the members after the senders only connect
    struct member *members;
    struct table by_key;

    struct identity own; // of the subscribers and the link
    size_t raw_count, dedup_count;
    struct subscribe *subscriptions; // the raw ones, then the deduplicated
};

// Call fleet_free whatever the result.
bool fleet_init(struct fleet *fleet, const struct settings *settings, const struct source *source,
                struct error *error);
void fleet_free(struct fleet *fleet);

static inline bool readers_have(const struct readers *readers, size_t subscriber)
{
    return readers->bits[subscriber / 64] >> subscriber % 64 & 1;
}

static inline void readers_add(struct readers *readers, size_t subscriber)
{
    readers->bits[subscriber / 64] |= UINT64_C(1) << subscriber % 64;
}

static inline unsigned readers_count(const struct readers *readers)
{
    unsigned count = 0;
    for (size_t i = 0; i < MAX_RAW_SUBSCRIBERS / 64; i++)
        count += readers->bits[i] ? (unsigned)__builtin_popcountll(readers->bits[i]) : 0;
    return count;
}
