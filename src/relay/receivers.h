// The signers that one shard owns: their boots, descriptions and tallies, within a cap in bytes.
#pragma once

#include "base/list.h"
#include "base/table.h"
#include "region/region.h"
#include "wire/window.h"

enum { MAX_BOOTS = 4 };

struct receiver_tally {
    micros first_heard, last_heard, last_batch;
    uint64_t batches, receptions, gaps, forks, chain_breaks, dropped;
    // Receptions a second, over the last full period of about ten seconds.
    float rate;
    micros period_began;
    uint64_t receptions_before_period;
};

struct receiver {
    struct table_entry entry;
    struct key key;
    struct link by_activity;
    bool proven;
    uint8_t boot_count;
    struct boot *boots;
    uint64_t place;
    struct span description; // the whole record; empty if there is none
    uint64_t issued_ms, description_number;
    micros described_at;
    struct receiver_tally tally;
};

struct receivers {
    struct table by_key;
    // Least recently heard first. A signer is proven once it has been heard for a minute. The
    // others make room first, so that throwaway keys push out only each other.
    struct list by_activity[2];
    size_t bytes[2], max_bytes;
    // Descriptions in the order of their acceptance, with holes where one was replaced.
    struct description_slot *descriptions;
    size_t slot_count, slot_capacity, description_count;
    uint64_t last_description_number;
};

void receivers_init(struct receivers *receivers, size_t max_bytes);
void receivers_free(struct receivers *receivers);

// Finds the signer, or adds it. For verified records only.
struct receiver *receivers_get(struct receivers *receivers, const struct key *key, micros now);
// Notes that one of its records was accepted.
void receivers_touch(struct receivers *receivers, struct receiver *receiver, micros now);
void receivers_forget(struct receivers *receivers, struct receiver *receiver);
// Forgets some of those that have long been silent, and whoever is over the cap. Returns the number
// of the latter.
size_t receivers_trim(struct receivers *receivers, micros now);

// The window of the form's boot. Past MAX_BOOTS, it replaces the one that was used longest ago.
struct window *receivers_window(struct receivers *receivers, struct receiver *receiver,
                                const struct form *form);

// Stores a copy of the record, unless the one held is as new and under 30 minutes old.
bool receivers_describe(struct receivers *receivers, struct receiver *receiver, struct span record,
                        uint64_t issued_ms, uint64_t place, micros now);

// Appends the region's next descriptions, about 512 KiB at most,
// from `*cursor`, which starts at 0. A description that arrives meanwhile comes later in
// the walk. Returns whether the walk has reached the end.
bool receivers_walk_descriptions(const struct receivers *receivers, const struct region *region,
                                 uint64_t *cursor, struct buffer *out);
