#include <criterion/criterion.h>

#include "base/bytes.h"
#include "crypto/lanes/key_cache.h"
#include "lanes_sample.h"

enum { CAPACITY = 1000 };

// A valid signature by key `number`. Returns whether its table was there, and was its own.
static bool sign(struct key_cache *cache, uint64_t number)
{
    uint8_t key[32] = {0};
    store_be(key, 8, number);
    uint64_t hash = key_cache_hash(cache, key);
    const struct comb_entry *found = key_cache_find(cache, key, hash);
    if (found && memcmp(found[KEY_ENTRIES - 1].cross, key, sizeof key) != 0)
        cr_assert_fail("key %llu has another's table", (unsigned long long)number);
    struct comb_entry *table = found ? NULL : key_cache_offer(cache, key, hash);
    if (table)
        memcpy(table[KEY_ENTRIES - 1].cross, key, sizeof key);
    return found;
}

// Returns the hits of the last round.
static size_t sign_in_turn(struct key_cache *cache, uint64_t first, size_t count, int rounds)
{
    size_t hits = 0;
    while (rounds--) {
        hits = 0;
        for (size_t i = 0; i < count; i++)
            hits += sign(cache, first + i);
    }
    return hits;
}

Test(lanes_key_cache, keys_enter_at_their_second_signature)
{
    struct key_cache *cache = key_cache_new(CAPACITY);
    sign_in_turn(cache, 0, CAPACITY, 1);
    cr_assert(key_cache_count(cache) == 0);
    cr_assert(sign_in_turn(cache, 0, CAPACITY, 2) > CAPACITY * 9 / 10);
    cr_assert(sign_in_turn(cache, 0, CAPACITY, 20) == CAPACITY);
    key_cache_free(cache);
}

Test(lanes_key_cache, a_cycle_of_too_many_keys_keeps_the_cache_full_of_hits)
{
    static const size_t counts[] = {CAPACITY + 1, CAPACITY * 11 / 10, CAPACITY * 2, CAPACITY * 6};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        struct key_cache *cache = key_cache_new(CAPACITY);
        cr_assert(sign_in_turn(cache, 0, counts[i], 20) == CAPACITY);
        key_cache_free(cache);
    }
}

Test(lanes_key_cache, churn_evicts_no_live_key)
{
    struct key_cache *cache = key_cache_new(CAPACITY);
    sign_in_turn(cache, 0, CAPACITY, 20);
    uint64_t fresh = CAPACITY;
    for (int round = 0; round < 5; round++) {
        for (int i = 0; i < CAPACITY; i++)
            sign_in_turn(cache, fresh++, 1, 2);
        cr_assert(sign_in_turn(cache, 0, CAPACITY, 1) == CAPACITY);
        sign_in_turn(cache, fresh, 20 * CAPACITY, 1);
        fresh += 20 * CAPACITY;
        cr_assert(sign_in_turn(cache, 0, CAPACITY, 1) == CAPACITY);
    }
    key_cache_free(cache);
}

Test(lanes_key_cache, silent_keys_give_way)
{
    struct key_cache *cache = key_cache_new(CAPACITY);
    for (uint64_t generation = 0; generation < 3; generation++) {
        cr_assert(sign_in_turn(cache, generation * CAPACITY, CAPACITY, 40) > CAPACITY * 9 / 10);
        // The last newcomer tries four slots a round, so it may take 250 to find the silent one.
        cr_assert(sign_in_turn(cache, generation * CAPACITY, CAPACITY, 260) == CAPACITY);
    }
    cr_assert(key_cache_count(cache) == CAPACITY);
    key_cache_free(cache);
}

static bool verify(struct verifier *verifier, const struct sample *sample)
{
    struct lanes_signature job = sample_job(sample);
    verifier_check(verifier, &job, 1);
    return job.valid;
}

Test(lanes_key_cache, only_valid_signatures_count)
{
    struct verifier *verifier = verifier_new(1);
    struct sample sample = {0};
    sample_sign(&sample, (struct sample_point){1}, (struct sample_point){2});
    cr_assert(verify(verifier, &sample));
    sample.label = "another";
    for (int i = 0; i < 4; i++)
        cr_assert(!verify(verifier, &sample));
    cr_assert(verifier_key_count(verifier) == 0);
    verifier_free(verifier);
}

Test(lanes_key_cache, a_reused_slot_gets_the_new_table)
{
    struct verifier *verifier = verifier_new(1);
    for (uint64_t secret = 1; secret < 4; secret++) {
        struct sample sample = {0};
        sample_sign(&sample, (struct sample_point){secret}, (struct sample_point){9});
        for (int i = 0; i < 8; i++)
            cr_assert(verify(verifier, &sample));
        cr_assert(verifier_has_key(verifier, sample.key));
    }
    verifier_free(verifier);
}

Test(lanes_key_cache, a_sweep_gives_the_slots_of_idle_keys_to_newcomers)
{
    struct key_cache *cache = key_cache_new(CAPACITY);
    for (uint64_t round = 1; round <= 20; round++) {
        cr_assert_eq(sign_in_turn(cache, 0, 100, round == 1 ? 8 : 1), 100);
        cr_assert_eq(sign_in_turn(cache, 1000 * round, 300, 8), 300);
        key_cache_sweep(cache);
        cr_assert_eq(key_cache_count(cache), 400);
    }
    key_cache_free(cache);
}
