#include "feed/intake.h"
#include "feed/site.h"
#include "support.h"

static struct identity identity;
static struct batcher batcher;
static uint64_t batches, bytes, published, dropped;

static void on_sealed(void *context, struct span whole)
{
    struct record record;
    struct form form;
    struct batch batch;
    (void)context;
    bytes += whole.size;
    cr_assert(record_next(&whole, &record) && form_decode(record, &form));
    cr_assert(batch_decode(&form, &batch) && batch_is_whole(batch));
    cr_assert(form.sequence == batches++ && record.body.size <= BATCHER_MAX_BODY);
    published += batch.count;
    dropped += batch.dropped;
}

static void start(uint32_t ceiling)
{
    identity_generate(&identity);
    batcher_init(&batcher, &identity, ceiling, on_sealed, NULL);
}

Test(batcher, the_ceiling_holds_the_rate_and_counts_the_rest)
{
    start(5000);
    struct observation heard = {OBSERVATION_LONG, .data = BYTES("14 bytes long.")};
    for (micros now = HOUR; now < HOUR + 100 * SECOND; now += MILLISECOND) {
        batcher_add(&batcher, &heard, now);
        if (now % SECOND == 0)
            batcher_seal(&batcher);
    }
    batcher_seal(&batcher);
    batcher_seal(&batcher);
    cr_assert(batches == 101 && published + dropped == 100000);
    cr_assert(bytes > 99 * 5000 && bytes <= 102 * 5000);
}

Test(batcher, an_aggregate_takes_back_its_own_receptions_only)
{
    static struct intake intake;
    start(128000);
    intake_init(&intake, &batcher, RECEIVER_CLOCK_DUMP1090);
    intake_beast(&intake, support_unhex("1ae3 0000000000000001 1a31 000000000001 01 1234"), SECOND);
    intake_uat(&intake, BYTES("-000102030405060708090a0b0c0d0e0f1011;\n"), SECOND);
    intake_beast(&intake, support_unhex("1ae3 0000000000000002 1a31 000000000002 01 1234"), SECOND);
    batcher_seal(&batcher);
    cr_assert(published == 1 && bytes == RECORD_HEADER_SIZE + BATCH_OVERHEAD + 10 + 18);
}

Test(bucket, what_is_larger_than_the_burst_still_keeps_to_the_rate)
{
    struct bucket bucket = bucket_full(1000, 500, 0), none = bucket_full(0, 500, 0);
    unsigned sent = 0;
    for (micros now = 0; now < 100 * SECOND; now += SECOND)
        sent += bucket_take(&bucket, 10000, now);
    cr_assert(sent == 10 && !bucket_take(&none, 1, HOUR));
}

Test(site, a_whole_grid_square_gives_one_site_near_to_it)
{
    struct random random = {1};
    for (int round = 0; round < 5000; round++) {
        double lat = round < 2 ? 180.0 * round - 90 : 170 * random_unit(&random) - 85;
        double lon = round < 4 ? 180 : 360 * random_unit(&random) - 180;
        struct site site = site_on_grid(lat, lon, 123, 2000);
        double north = lat - site.lat_e7 * 1e-7, east = lon - site.lon_e7 * 1e-7;
        cr_assert(111195 * hypot(north, east * cos(lat * M_PI / 180)) < 1500, "%f, %f", lat, lon);
        struct site opposite = site_on_grid(lat - 1.9 * north, lon - 1.9 * east, 77, 2000);
        cr_assert(memcmp(&site, &opposite, sizeof site) == 0 && site.alt_m == 100);
    }
}
