#include "relay/identities.h"
#include "relay/receivers.h"
#include "support.h"

Test(identities, the_newest_are_all_found_and_no_others)
{
    enum { CAPACITY = 64, TOTAL = 2000 };
    static struct fingerprint added[TOTAL];
    struct identities identities;
    struct random random = {1};
    identities_init(&identities, CAPACITY);
    identities.next_serial = UINT32_MAX - TOTAL / 2;
    for (size_t i = 0; i < TOTAL; i++) {
        // Few buckets, so that chains are long.
        added[i] = (struct fingerprint){random_below(&random, 4), random_next(&random)};
        identities_add(&identities, added[i], 0);
        for (size_t age = 0; age <= i && age < 3 * (size_t)CAPACITY; age++) {
            if (identities_has(&identities, added[i - age]) != (age < CAPACITY))
                cr_assert_fail("after %zu, wrong about the one of age %zu", i, age);
        }
    }
    cr_assert_eq(identities.count, CAPACITY);
    identities_free(&identities);
}

Test(identities, none_under_a_minute_old_makes_room)
{
    struct identities identities;
    identities_init(&identities, 64);
    for (micros i = 0; i < 64; i++)
        identities_add(&identities, (struct fingerprint){.mark = (uint64_t)i},
                       HOUR + i / 32 * SECOND);
    cr_assert_not(identities_have_room(&identities, 1, HOUR + MINUTE));
    cr_assert(identities_have_room(&identities, 32, HOUR + MINUTE + SECOND));
    cr_assert_not(identities_have_room(&identities, 33, HOUR + MINUTE + SECOND));
    identities_free(&identities);
}

Test(identities, they_expire_after_two_minutes_and_the_rest_stay_whole)
{
    // At the higher rate the log is full, and the newest share a page with the oldest.
    for (uint64_t per_second = 1000; per_second <= 2100; per_second += 1100) {
        struct identities identities;
        identities_init(&identities, 1 << 18);
        for (uint64_t second = 0; second < 400; second++) {
            for (uint64_t i = second * per_second; i < (second + 1) * per_second; i++)
                identities_add(&identities, (struct fingerprint){i, i + 1},
                               (micros)second * SECOND);
            identities_expire(&identities, (micros)second * SECOND);
            for (uint64_t age = 0; age <= second && age < 130; age++) {
                uint64_t i = (second - age) * per_second;
                if (identities_has(&identities, (struct fingerprint){i, i + 1}) != (age <= 120))
                    cr_assert_fail("at second %lu, wrong about age %lu", second, age);
            }
        }
        cr_assert_eq(identities.count, 121 * per_second);
        identities_free(&identities);
    }
}

static struct receivers receivers;

static void begin(void)
{
    receivers_init(&receivers, 100000);
}

static void end(void)
{
    receivers_free(&receivers);
}

TestSuite(receivers, .init = begin, .fini = end);

static struct key key_numbered(uint64_t number)
{
    struct key key = {0};
    store_be(key.bytes, 8, number);
    return key;
}

static struct receiver *hear(uint64_t number, micros now)
{
    struct key key = key_numbered(number);
    struct receiver *receiver = receivers_get(&receivers, &key, now);
    receivers_touch(&receivers, receiver, now);
    return receiver;
}

static bool knows(uint64_t number)
{
    struct key key = key_numbered(number);
    return table_find(&receivers.by_key, &key);
}

Test(receivers, throwaway_keys_push_out_only_each_other)
{
    hear(0, 0);
    hear(0, MINUTE);
    struct span description = support_random(&(struct random){1}, 2000);
    for (uint64_t number = 1; number < 1000; number++) {
        receivers_describe(&receivers, hear(number, 2 * MINUTE), description, 1, NOWHERE, 0);
        receivers_trim(&receivers, 2 * MINUTE);
        cr_assert_leq(receivers.description_count * description.size, receivers.max_bytes);
    }
    cr_assert(knows(0) && knows(999) && !knows(1));
    receivers_trim(&receivers, 13 * MINUTE);
    cr_assert(knows(999));
    for (size_t i = 0; i < 4; i++)
        receivers_trim(&receivers, DAY);
    cr_assert(knows(0) && !knows(999));
    receivers_trim(&receivers, DAY + MINUTE);
    cr_assert_not(knows(0));
}

Test(receivers, a_new_boot_replaces_the_one_used_longest_ago)
{
    struct receiver *receiver = hear(0, 0);
    for (uint64_t boot = 1; boot < 100; boot++) {
        receivers_window(&receivers, receiver, &(struct form){.boot = 0})->highest++;
        receivers_window(&receivers, receiver, &(struct form){.boot = boot})->highest = boot;
    }
    cr_assert_eq(receiver->boot_count, MAX_BOOTS);
    cr_assert_eq(receivers_window(&receivers, receiver, &(struct form){.boot = 0})->highest, 99);
    cr_assert_eq(receivers_window(&receivers, receiver, &(struct form){.boot = 97})->highest, 97);
    cr_assert_eq(receivers_window(&receivers, receiver, &(struct form){.boot = 96})->highest, 0);
}

Test(receivers, the_newest_description_wins_until_it_is_30_minutes_old)
{
    struct receiver *receiver = hear(0, 0);
    cr_assert(receivers_describe(&receivers, receiver, BYTES("a"), 500, NOWHERE, 0));
    cr_assert_not(receivers_describe(&receivers, receiver, BYTES("b"), 500, NOWHERE, 29 * MINUTE));
    cr_assert(receivers_describe(&receivers, receiver, BYTES("c"), 7, NOWHERE, 30 * MINUTE));
    cr_assert(receivers_describe(&receivers, receiver, BYTES("d"), 8, NOWHERE, 30 * MINUTE));
    struct buffer walked = {0};
    cr_assert(
        receivers_walk_descriptions(&receivers, &(struct region){0}, &(uint64_t){0}, &walked));
    assert_bytes(buffer_span(&walked), BYTES("d"));
    buffer_free(&walked);
}
