#include "wire/batch.h"

bool batch_decode(const struct form *form, struct batch *batch)
{
    struct reader reader = {form->content};
    batch->epoch = (uint32_t)reader_be(&reader, 4);
    batch->wall_ms = reader_be(&reader, 8);
    batch->dropped = (uint32_t)reader_be(&reader, 4);
    batch->previous = reader_bytes(&reader, HASH_SIZE);
    batch->count = (uint32_t)reader_be(&reader, 4);
    batch->observations = reader.rest;
    return form->format == FORM_FORMAT && !reader.truncated &&
           (form->kind == RECORD_BATCH || form->kind == RECORD_RELAY_BATCH);
}

bool batch_is_whole(struct batch batch)
{
    for (struct observation observation; batch_next(&batch, &observation);)
        continue;
    return batch.count == 0;
}

void observation_encode(struct buffer *out, const struct observation *observation)
{
    uint8_t *header = buffer_extend(out, OBSERVATION_HEADER_SIZE);
    header[0] = observation->format;
    store_be(header + 1, 6, observation->counter);
    header[7] = observation->signal;
    store_be(header + 8, 2, observation->data.size);
    buffer_put(out, observation->data.data, observation->data.size);
}

void batch_encode(struct buffer *out, uint8_t kind, const struct batch *batch, struct chain *chain,
                  const struct identity *signer)
{
    size_t start = chain_begin(chain, out, kind, &signer->key);
    buffer_put_be(out, 4, batch->epoch);
    buffer_put_be(out, 8, batch->wall_ms);
    buffer_put_be(out, 4, batch->dropped);
    buffer_put(out, chain->previous, HASH_SIZE);
    buffer_put_be(out, 4, batch->count);
    buffer_put(out, batch->observations.data, batch->observations.size);
    chain_end(chain, out, start, signer);
}
