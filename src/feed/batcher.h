// Gathers receptions into the feeder's one chain of signed batches, within the owner's ceiling.
#pragma once

#include "feed/bucket.h"
#include "wire/batch.h"

enum { BATCHER_MAX_BODY = 49152 };

typedef void batcher_sealed(void *context, struct span record);

struct batcher {
    const struct identity *identity;
    batcher_sealed *sealed;
    void *context;
    struct chain chain;
    struct bucket ceiling;
    struct batch batch; // the open one, but for its observations
    struct buffer observations, record;
    uint64_t total_dropped;
};

void batcher_init(struct batcher *batcher, const struct identity *identity, uint32_t ceiling,
                  batcher_sealed *sealed, void *context);
void batcher_free(struct batcher *batcher);

// Drops and counts what is over the ceiling. Seals first if the open batch is full.
void batcher_add(struct batcher *batcher, const struct observation *observation, micros now);
// Seals nothing if there is nothing to say.
void batcher_seal(struct batcher *batcher);
void batcher_raise_epoch(struct batcher *batcher);
// Takes what came as BEAST back out of the open batch.
void batcher_withdraw_beast(struct batcher *batcher);
