// Finds the messages of a batch that each region set has not passed in the last two seconds.
// All shards share its tables, with no locks.
#pragma once

#include "relay/region_sets.h"
#include "wire/batch.h"

enum { SIEVE_WINDOW_MS = 2000, SIEVE_MAX_OBSERVATIONS = MAX_BODY / OBSERVATION_HEADER_SIZE };

struct sieve {
    _Atomic uint64_t *tables;
    unsigned table_bits;
    uint64_t seed;
};

// One shard's results, and its room to work. All zeros to begin with.
struct sieve_harvest {
    // Observations with counter and signal zero, for each set.
    struct buffer kept[MAX_REGION_SETS];
    uint64_t kept_count, overflows;
    uint64_t hashes[SIEVE_MAX_OBSERVATIONS];
    uint64_t
        earliest[SIEVE_MAX_OBSERVATIONS]; // for each miss, when one of its sets passes it again
    uint16_t offsets[SIEVE_MAX_OBSERVATIONS], misses[SIEVE_MAX_OBSERVATIONS];
};

// Each table has 2^table_bits entries, at most 2^20.
void sieve_init(struct sieve *sieve, unsigned table_bits);
void sieve_free(struct sieve *sieve);

// `sets` has a bit for each set that holds the batch's receiver. The batch must be followed by its
// signature. One whose observations do not all parse adds nothing.
void sieve_batch(const struct sieve *sieve, const struct region_set_view *view, uint64_t sets,
                 struct batch batch, micros now, struct sieve_harvest *harvest);
