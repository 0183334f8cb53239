#include <criterion/criterion.h>

#include "base/memory.h"
#include "sim/world.h"

enum { RECEIVERS = 2000, RECEPTIONS = 600 };

struct tally {
    size_t receptions, long_ones, bytes, smallest, largest;
};

static void count_batch(struct tally *tally, struct batch batch)
{
    size_t size = BATCH_OVERHEAD + batch.observations.size;
    tally->bytes += size;
    tally->smallest = size < tally->smallest ? size : tally->smallest;
    tally->largest = size > tally->largest ? size : tally->largest;
    uint64_t last = 0;
    for (struct observation observation; batch_next(&batch, &observation); tally->receptions++) {
        tally->long_ones += observation.format == OBSERVATION_LONG;
        // A nearer aircraft may overtake a further one by its 3 ms of flight at most.
        if (observation.counter + 36000 < last)
            cr_assert_fail("the counter fell");
        last = observation.counter;
    }
    cr_assert(batch.count == 0 && batch.observations.size == 0);
}

Test(world, batches_have_the_sizes_of_the_real_one)
{
    struct world *world = world_new(&(struct world_plan){3, RECEIVERS, 1, RECEPTIONS});
    struct world_view *view = world_view_new(world);
    struct tally tally = {.smallest = SIZE_MAX};
    struct buffer out = {0};
    for (size_t i = 0; i < RECEIVERS; i++) {
        out.size = 0;
        uint32_t count = world_listen(view, i, 5, &out);
        cr_assert_leq(count, world_receptions(world, i, 5));
        count_batch(&tally, (struct batch){.count = count, .observations = buffer_span(&out)});
    }
    cr_assert_float_eq((double)tally.receptions / RECEIVERS, RECEPTIONS, 6);
    cr_assert_float_eq((double)tally.bytes / RECEIVERS, 12400, 200);
    cr_assert_float_eq((double)tally.long_ones / (double)tally.receptions, 0.49, 0.02);
    cr_assert(tally.smallest < 700 && tally.largest > 48000 && tally.largest < 50000);
    buffer_free(&out);
    world_view_free(view);
    world_free(world);
}

static int by_value(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

// A velocity report repeats, but a position is new each time.
Test(world, a_transmission_is_heard_about_200_times)
{
    struct world *world = world_new(&(struct world_plan){4, RECEIVERS, 3, 100});
    struct world_view *view = world_view_new(world);
    struct buffer out = {0}, positions = {0};
    struct batch all = {0};
    for (size_t i = 0; i < RECEIVERS; i++)
        all.count += world_listen(view, i, 7, &out);
    all.observations = buffer_span(&out);
    for (struct observation heard; batch_next(&all, &heard);) {
        if (heard.data.data[0] >> 3 == 17 && heard.data.data[4] >> 3 == 11)
            buffer_put(&positions, heard.data.data + 6, sizeof(uint64_t));
    }
    uint64_t *sorted = (uint64_t *)positions.data;
    size_t count = positions.size / sizeof *sorted, distinct = 1;
    cr_assert_gt(count, 0);
    qsort(sorted, count, sizeof *sorted, by_value);
    for (size_t i = 1; i < count; i++)
        distinct += sorted[i] != sorted[i - 1];
    cr_assert_float_eq((double)count / (double)distinct, 200, 20);
    buffer_free(&positions);
    buffer_free(&out);
    world_view_free(view);
    world_free(world);
}
