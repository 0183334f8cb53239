#include "feed/batcher.h"

#include "wire/beast.h"
#include "wire/session.h"

enum { COST_OF_A_BATCH = FRAME_OVERHEAD + RECORD_HEADER_SIZE + BATCH_OVERHEAD };

void batcher_init(struct batcher *batcher, const struct identity *identity, uint32_t ceiling,
                  batcher_sealed *sealed, void *context)
{
    *batcher = (struct batcher){identity, sealed, context, chain_new(),
                                bucket_full(ceiling, 2.0 * ceiling, 0)};
}

void batcher_free(struct batcher *batcher)
{
    buffer_free(&batcher->observations);
    buffer_free(&batcher->record);
}

static bool is_open(const struct batcher *batcher)
{
    return batcher->batch.count || batcher->batch.dropped;
}

void batcher_add(struct batcher *batcher, const struct observation *observation, micros now)
{
    size_t size = OBSERVATION_HEADER_SIZE + observation->data.size;
    if (BATCH_OVERHEAD + batcher->observations.size + size > BATCHER_MAX_BODY)
        batcher_seal(batcher);
    if (!is_open(batcher)) {
        bucket_take(&batcher->ceiling, 0, now);
        batcher->ceiling.tokens -= COST_OF_A_BATCH;
    }
    if (bucket_take(&batcher->ceiling, size, now)) {
        observation_encode(&batcher->observations, observation);
        batcher->batch.count++;
    } else {
        batcher->batch.dropped++;
        batcher->total_dropped++;
    }
}

void batcher_seal(struct batcher *batcher)
{
    if (!is_open(batcher))
        return;
    struct batch *batch = &batcher->batch;
    batch->wall_ms = (uint64_t)(clock_unix() / MILLISECOND);
    batch->observations = buffer_span(&batcher->observations);
    batcher->record.size = 0;
    batch_encode(&batcher->record, RECORD_BATCH, batch, &batcher->chain, batcher->identity);
    *batch = (struct batch){.epoch = batch->epoch};
    batcher->observations.size = 0;
    batcher->sealed(batcher->context, buffer_span(&batcher->record));
}

void batcher_raise_epoch(struct batcher *batcher)
{
    batcher_seal(batcher);
    batcher->batch.epoch++;
}

void batcher_withdraw_beast(struct batcher *batcher)
{
    struct buffer all = batcher->observations;
    struct batch open = {.count = batcher->batch.count, .observations = buffer_span(&all)};
    batcher->observations = (struct buffer){0};
    for (struct observation observation; batch_next(&open, &observation);) {
        if (beast_carries(&observation))
            batcher->batch.count--;
        else
            observation_encode(&batcher->observations, &observation);
    }
    buffer_free(&all);
}
