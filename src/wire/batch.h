// Batch and RelayBatch in format 1, and their observations.
#pragma once

#include "wire/form.h"

enum {
    OBSERVATION_MODE_AC = '1',
    OBSERVATION_SHORT = '2',
    OBSERVATION_LONG = '3',
    OBSERVATION_UAT_DOWN = 'D',
    OBSERVATION_UAT_UP = 'U',
};

enum {
    OBSERVATION_HEADER_SIZE = 10,
    // What a body holds besides its observations.
    BATCH_OVERHEAD = CHAINED_PREFIX_SIZE + 52 + SIGNATURE_SIZE,
};

struct observation {
    uint8_t format, signal;
    uint64_t counter; // 48 bits
    struct span data;
};

struct batch {
    uint32_t epoch;
    uint64_t wall_ms;
    uint32_t dropped;
    const uint8_t *previous; // not read by batch_encode
    uint32_t count;
    struct span observations; // encoded; when decoded, any bytes after them too
};

// Reads the header. Fails for another format or a header cut short.
bool batch_decode(const struct form *form, struct batch *batch);
// Whether all `count` observations are there. If not, the batch holds none that may be used.
bool batch_is_whole(struct batch batch);

// Takes the next observation. Fails after the last, and at one cut short: then `count` is not 0.
static inline bool batch_next(struct batch *batch, struct observation *observation)
{
    struct span rest = batch->observations;
    if (batch->count == 0 || rest.size < OBSERVATION_HEADER_SIZE)
        return false;
    size_t size = OBSERVATION_HEADER_SIZE + (size_t)load_be(rest.data + 8, 2);
    if (size > rest.size)
        return false;
    *observation = (struct observation){
        .format = rest.data[0],
        .counter = load_be(rest.data, 8) >> 8 & 0xffffffffffff,
        .signal = rest.data[7],
        .data = {rest.data + OBSERVATION_HEADER_SIZE, size - OBSERVATION_HEADER_SIZE},
    };
    batch->observations = (struct span){rest.data + size, rest.size - size};
    batch->count--;
    return true;
}

void observation_encode(struct buffer *out, const struct observation *observation);

// Appends the chain's next record, of kind RECORD_BATCH or RECORD_RELAY_BATCH.
void batch_encode(struct buffer *out, uint8_t kind, const struct batch *batch, struct chain *chain,
                  const struct identity *signer);
