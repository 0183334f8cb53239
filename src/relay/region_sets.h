// The distinct regions for which someone reads the deduplicated stream. Set 0 is the world.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "region/region.h"

enum { MAX_REGION_SETS = 64 };

// A shard's own copy, so that the data path takes no lock.
struct region_set_view {
    uint64_t version;
    uint64_t in_use; // a bit for each set
    // Random, and new each time that a set comes into use: it names the set and keys its tables.
    uint64_t salts[MAX_REGION_SETS];
    struct region regions[MAX_REGION_SETS];
};

struct region_sets {
    pthread_mutex_t lock;
    _Atomic uint64_t version;
    size_t readers[MAX_REGION_SETS];
    struct region_set_view current;
};

// All zeros but for the lock is a state with no sets.
// Returns the set's salt, or 0 if all are taken. Every later refresh sees the set.
uint64_t region_sets_join(struct region_sets *sets, const struct region *region);
void region_sets_leave(struct region_sets *sets, uint64_t salt);
void region_sets_refresh(struct region_sets *sets, struct region_set_view *view);

// A bit for each set in use that holds the place.
uint64_t region_sets_holding(const struct region_set_view *view, uint64_t place);

#define for_each_set(set, bits)                                            \
    for (uint64_t set##_left = (bits), (set);                              \
         set##_left && ((set) = (uint64_t)__builtin_ctzll(set##_left), 1); \
         set##_left &= set##_left - 1)
