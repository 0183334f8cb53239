// The deduplicated streams. Every shard sifts the batches that it owns, and mails what it keeps to
// the set's home shard, which signs that set's chain of RelayBatch records.
#pragma once

#include "relay/sieve.h"

struct shard;

struct dedup_chain {
    uint64_t salt; // of the set that the chain is for
    struct key signer;
    struct chain chain;
    struct buffer observations;
    uint32_t count;
};

struct dedup {
    struct region_set_view view;
    struct sieve_harvest harvest;
    struct dedup_chain chains[MAX_REGION_SETS];
};

void dedup_free(struct dedup *dedup);
void dedup_sift(struct shard *shard, const struct batch *batch, uint64_t place);
// Mails what dedup_sift has kept since the last call.
void dedup_post(struct shard *shard);
// Signs and forwards whatever waits in this shard's chains.
void dedup_seal(struct shard *shard);
