// Whatever a decoder sends, the feeder makes whole batches of it, and the same ones however split.
#include "feed/intake.h"
#include "fuzz.h"

static void on_sealed(void *published, struct span whole)
{
    struct record record;
    struct form form;
    struct batch batch;
    require(record_next(&whole, &record) && form_decode(record, &form));
    require(batch_decode(&form, &batch) && batch_is_whole(batch));
    require(record.body.size <= BATCHER_MAX_BODY);
    buffer_put(published, batch.observations.data, batch.observations.size);
}

static struct buffer publish(struct span stream, size_t piece_size, bool as_uat)
{
    static struct identity identity;
    struct buffer published = {0};
    struct batcher batcher;
    struct intake intake;
    batcher_init(&batcher, &identity, UINT32_MAX, on_sealed, &published);
    intake_init(&intake, &batcher, RECEIVER_CLOCK_DUMP1090);
    while (stream.size)
        (as_uat ? intake_uat : intake_beast)(&intake, span_take(&stream, piece_size), SECOND);
    batcher_seal(&batcher);
    batcher_free(&batcher);
    return published;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    require(crypto_init(&(struct error){0}));
    for (int as_uat = 0; as_uat < 2; as_uat++) {
        struct buffer whole = publish((struct span){data, size}, SIZE_MAX, as_uat);
        struct buffer split = publish((struct span){data, size}, 1 + size % 50, as_uat);
        require(span_equal(buffer_span(&whole), buffer_span(&split)));
        buffer_free(&whole);
        buffer_free(&split);
    }
    return 0;
}
