#include <pthread.h>

#include "relay/sieve.h"
#include "support.h"

enum { MESSAGES = 300, SETS = 5 };

static struct sieve sieve;
static struct region_set_view view = {.salts = {11, 22 << 8, 33 << 16, 44 << 24, 55ULL << 32}};

static void end(void)
{
    sieve_free(&sieve);
}

TestSuite(sieve, .fini = end);

// Of every length up to 40 bytes and of two formats, so that some differ in nothing else.
static void put_message(struct buffer *out, size_t number, uint64_t counter)
{
    uint8_t data[40] = {(uint8_t)(number / 80), (uint8_t)(number / 80 >> 8)};
    observation_encode(out, &(struct observation){OBSERVATION_SHORT + number % 2,
                                                  counter & 0xff,
                                                  counter,
                                                  {data, 2 + number / 2 % 40 % 39}});
}

static void sift(struct sieve_harvest *harvest, uint64_t sets, size_t number, micros now)
{
    struct buffer observations = {0};
    put_message(&observations, number, (uint64_t)now);
    struct batch batch = {.count = 1, .observations.size = observations.size};
    memset(buffer_extend(&observations, SIGNATURE_SIZE), (int)now, SIGNATURE_SIZE);
    batch.observations.data = observations.data;
    sieve_batch(&sieve, &view, sets, batch, now, harvest);
    buffer_free(&observations);
}

static void free_harvest(struct sieve_harvest *harvest)
{
    for (size_t set = 0; set < SETS; set++)
        buffer_free(&harvest->kept[set]);
    free(harvest);
}

// Numbers 78 and 79 of each 80 would repeat 0 and 1.
static size_t distinct(size_t index)
{
    return index / 78 * 80 + index % 78;
}

Test(sieve, each_set_passes_a_message_once_in_two_seconds_from_its_own_copy)
{
    static micros passes_at[SETS][MESSAGES];
    struct sieve_harvest *harvest = memory_zeroed(1, sizeof *harvest);
    struct random random = {1};
    sieve_init(&sieve, 17);
    micros now = HOUR;
    for (size_t round = 0; round < 30000; round++) {
        // The jumps cross the point where an entry's 20 bits of time wrap.
        now += (round % 5000 ? (micros)random_below(&random, 3) : (1 << 20) - 1000) * MILLISECOND;
        size_t index = random_below(&random, MESSAGES);
        uint64_t sets = random_below(&random, 1 << SETS);
        sift(harvest, sets, distinct(index), now);
        struct buffer bare = {0};
        put_message(&bare, distinct(index), 0);
        for (size_t set = 0; set < SETS; set++) {
            bool passes = sets >> set & 1 && now >= passes_at[set][index];
            if (!span_equal(buffer_span(&harvest->kept[set]),
                            passes ? buffer_span(&bare) : (struct span){0}))
                cr_assert_fail("round %zu, set %zu: passes should be %d", round, set, passes);
            passes_at[set][index] = passes ? now + 2 * SECOND : passes_at[set][index];
            harvest->kept[set].size = 0;
        }
        buffer_free(&bare);
    }
    cr_assert_gt(harvest->kept_count, 10000);
    free_harvest(harvest);
}

Test(sieve, a_full_table_passes_duplicates_and_loses_nothing)
{
    struct sieve_harvest *harvest = memory_zeroed(1, sizeof *harvest);
    sieve_init(&sieve, 4);
    for (size_t round = 0; round < 2; round++) {
        for (size_t index = 0; index < MESSAGES; index++)
            sift(harvest, 1, distinct(index), HOUR);
    }
    cr_assert_eq(harvest->kept_count, 2 * MESSAGES - 16);
    cr_assert_eq(harvest->overflows, 2 * (size_t)(MESSAGES - 16));
    free_harvest(harvest);
}

static void *sift_all(void *harvest)
{
    for (size_t index = 0; index < 20000; index++)
        sift(harvest, 3, distinct(index), HOUR);
    return NULL;
}

Test(sieve, of_shards_that_race_one_keeps_each_message)
{
    struct sieve_harvest *harvests[4];
    pthread_t threads[4];
    uint64_t kept = 0;
    sieve_init(&sieve, 20);
    for (size_t i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, sift_all,
                       harvests[i] = memory_zeroed(1, sizeof **harvests));
    for (size_t i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        kept += harvests[i]->kept_count;
        free_harvest(harvests[i]);
    }
    cr_assert_eq(kept, 40000);
}
