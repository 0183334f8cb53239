#include <stdio.h>

#include "feed/cache.h"
#include "support.h"

#include <criterion/redirect.h>

#define PUBLIC_PEER(last) address_from_ipv4((uint8_t[]){93, 184, 216, last})

static struct roster roster;
static struct slot *const slots = roster.slots;
static micros now = SECOND;

TestSuite(roster, .init = cr_redirect_stderr);

static struct contact relay(unsigned number)
{
    uint8_t seed[KEY_SIZE] = {0};
    struct identity identity;
    store_be(seed, 4, number);
    identity_from_seed(&identity, seed);
    struct contact contact = {.endpoint.port = TALLY_PORT, .key = identity.key};
    snprintf(contact.endpoint.host, sizeof contact.endpoint.host, "r%u.example", number);
    return contact;
}

// Relay 0 is home, and the owner names those from 1 to `named`.
static void start(size_t slot_count, unsigned named)
{
    struct contact all[8];
    for (unsigned i = 0; i <= named; i++)
        all[i] = relay(i);
    roster_free(&roster);
    roster_init(&roster, slot_count, all, all + 1, named);
}

static void pass(micros time)
{
    roster_tick(&roster, now += time);
}

static void learn(const struct slot *from, const struct contact *relays, size_t count)
{
    struct buffer list = {0};
    struct record record;
    struct hints hints;
    relay_list_encode(&list, relays, count);
    struct span whole = buffer_span(&list);
    cr_assert(record_next(&whole, &record));
    cr_assert(relay_list_decode(record.body, &hints));
    roster_learn(&roster, from, hints);
    buffer_free(&list);
}

static void learn_range(const struct slot *from, unsigned first, unsigned count)
{
    static struct contact relays[MAX_HINTS];
    for (unsigned i = 0; i < count; i++)
        relays[i] = relay(first + i);
    learn(from, relays, count);
}

static struct slot stranger(unsigned number)
{
    return (struct slot){.relay = {relay(number), .root = relay(0).key}};
}

static size_t hints_from(unsigned number)
{
    struct key source = relay(number).key;
    size_t count = 0;
    for (size_t i = 0; i < roster.pool.count; i++)
        count += key_equal(&roster.pool.candidates[i].source, &source);
    return count;
}

Test(roster, each_kind_of_slot_has_its_own_patience)
{
    start(3, 3);
    pass(0);
    roster_welcomed(&slots[1], PUBLIC_PEER(1), now);
    pass(MINUTE);
    cr_assert(slots[1].kind == SLOT_ANCHOR && slots[2].kind == SLOT_RANDOM);
    roster_lost(&roster, &slots[1], false, SECOND, now);
    struct contact first = slots[2].relay.contact;
    pass(HOUR - MINUTE - SECOND);
    cr_assert(slots[2].turn == 1);
    pass(SECOND);
    pass(SECOND);
    cr_assert(slots[2].kind == SLOT_RANDOM && !contact_equal(&slots[2].relay.contact, &first));
    pass(7 * DAY - HOUR);
    cr_assert(slots[1].kind == SLOT_ANCHOR);
    pass(MINUTE);
    cr_assert(slots[1].kind == SLOT_EMPTY && slots[0].kind == SLOT_HOME && slots[0].turn == 1);
}

Test(roster, a_relay_that_redirects_is_left_alone_for_its_wait)
{
    start(2, 1);
    pass(0);
    roster_lost(&roster, &slots[1], true, HOUR, now);
    pass(HOUR - 1);
    cr_assert(slots[1].kind == SLOT_EMPTY);
    pass(1);
    cr_assert(slots[1].kind == SLOT_RANDOM);
}

Test(roster, endless_redirects_are_followed_ever_more_slowly)
{
    start(2, 1);
    unsigned dials = 0;
    for (int second = 0; second < 600; second++) {
        pass(SECOND);
        if (slots[1].kind) {
            learn_range(&slots[1], 100 + dials++, 1);
            roster_lost(&roster, &slots[1], true, 0, now);
        }
    }
    cr_assert(dials >= 9 && dials <= 12, "%u", dials);
}

Test(roster, a_host_or_a_key_gets_one_slot)
{
    start(4, 0);
    struct contact hinted[] = {relay(1), relay(2), relay(3)};
    hinted[0].key = relay(0).key;
    hinted[1].endpoint = (struct endpoint){"R0.example", 1};
    roster_welcomed(&slots[0], PUBLIC_PEER(1), now);
    learn(&slots[0], hinted, COUNT(hinted));
    pass(0);
    cr_assert(contact_equal(&slots[1].relay.contact, &hinted[2]) && !slots[2].kind);
    roster_welcomed(&slots[1], PUBLIC_PEER(1), now);
    pass(SECOND);
    pass(HOUR);
    cr_assert(!slots[1].kind && !slots[2].kind);
}

Test(roster, an_anchor_on_the_home_relays_host_is_given_up)
{
    start(3, 2);
    pass(0);
    roster_welcomed(&slots[1], PUBLIC_PEER(1), now);
    pass(SECOND);
    roster_welcomed(&slots[2], PUBLIC_PEER(1), now);
    pass(SECOND);
    cr_assert(slots[1].kind == SLOT_ANCHOR && slots[2].kind == SLOT_EMPTY);
    roster_welcomed(&slots[0], PUBLIC_PEER(1), now);
    pass(SECOND);
    cr_assert(slots[0].kind == SLOT_HOME && slots[1].kind == SLOT_EMPTY);
}

Test(roster, a_public_relay_cannot_point_into_a_private_network)
{
    struct contact hinted[] = {relay(1), relay(2), relay(3)};
    hinted[0].endpoint = (struct endpoint){"192.168.1.1", 80};
    hinted[1].endpoint = (struct endpoint){"::1", 80};
    start(4, 0);
    roster_welcomed(&slots[0], PUBLIC_PEER(1), now);
    learn(&slots[0], hinted, COUNT(hinted));
    cr_assert(roster.pool.count == 1 && roster.pool.candidates[0].public_only);
    start(4, 0);
    roster_welcomed(&slots[0], address_from_ipv4((uint8_t[]){10, 0, 0, 1}), now);
    learn(&slots[0], hinted, COUNT(hinted));
    cr_assert(roster.pool.count == 3 && !roster.pool.candidates[0].public_only);
}

Test(roster, no_source_crowds_out_another)
{
    start(3, 1);
    learn_range(&slots[0], 1000, MAX_HINTS);
    cr_assert(hints_from(0) == POOL_HINTS_PER_SOURCE);
    pass(0);
    cr_assert(candidate_is_hint(&slots[1].relay) != candidate_is_hint(&slots[2].relay));
    learn_range(&slots[0], 2000, 3);
    cr_assert(hints_from(0) == 3);
    for (unsigned source = 100; source < 120; source++) {
        struct slot from = stranger(source);
        learn_range(&from, 100 * source, 20);
    }
    cr_assert(roster.pool.count == 1 + POOL_MAX_HINTS && hints_from(0) == 3);
    cr_assert(hints_from(119) >= 12);
}

// Stored caches must open in every later release: never change this text.
#define KEY_0 "O2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ik="
#define KEY_A "11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo="
#define VERSION_1                                                  \
    "tallyho relays 1\nissued_ms 1700000000000\n"                  \
    "anchor a.example:1=" KEY_A " " KEY_0 " " KEY_0 " public 30\n" \
    "hint [::1]:2=" KEY_A " " KEY_0 " " KEY_0 " any\n"

static struct span recode(struct span text)
{
    char *copy = memcpy(memory_zeroed(text.size + 1, 1), text.data, text.size);
    uint64_t issued_ms = 0;
    struct buffer out = {0};
    start(4, 0);
    if (cache_decode(copy, &roster, &issued_ms))
        cache_encode(&out, &roster, issued_ms);
    struct span result = out.size ? support_copy(buffer_span(&out)) : BYTES("");
    buffer_free(&out);
    free(copy);
    return result;
}

Test(roster, a_cache_of_version_1_is_read_and_written)
{
    assert_bytes(recode(BYTES(VERSION_1 "later kinds of line\n")), BYTES(VERSION_1));
    cr_assert(slots[1].kind == SLOT_ANCHOR && slots[1].unreached == 30 * HOUR);
    cr_assert(recode(BYTES("tallyho relays 2\n")).size == 0);
}

Test(roster, what_is_read_of_a_damaged_cache_is_stable)
{
    struct random random = {1};
    for (int round = 0; round < 300; round++) {
        struct span once = recode(support_mutate(&random, BYTES(VERSION_1)));
        assert_bytes(recode(once), once);
    }
}

static struct cache cache;

// As a start after a power cut, when it is called again.
static void load_cache(void)
{
    buffer_free(&cache.saved);
    cache = (struct cache){0};
    snprintf(cache.path, sizeof cache.path, "%s", support_path("relays"));
    start(4, 0);
    cache_load(&cache, &roster);
}

Test(roster, dates_rise_through_power_cuts_and_stay_near_a_right_clock)
{
    const uint64_t hour = HOUR / MILLISECOND;
    struct random random = {1};
    uint64_t right = 1700000000000, last = 0;
    load_cache();
    for (int round = 0; round < 100; round++) {
        if (random_below(&random, 4) == 0)
            load_cache();
        right += random_below(&random, hour / 3);
        uint64_t issued = cache_issue(&cache, &roster, random_below(&random, 3) ? right : 1000);
        cr_assert(issued > last && issued < right + hour + hour / 60, "round %d", round);
        last = issued;
    }
}

Test(roster, a_day_of_descriptions_costs_a_write_an_hour)
{
    unsigned writes = 0;
    load_cache();
    for (micros time = DAY; time < 2 * DAY; time += 10 * MINUTE) {
        uint64_t unix_ms = (uint64_t)time / MILLISECOND;
        cr_assert(cache_issue(&cache, &roster, unix_ms) == unix_ms);
        writes += remove(cache.path) == 0;
    }
    cr_assert(writes >= 20 && writes <= 24, "%u", writes);
}

Test(roster, the_cache_is_written_only_for_a_change_and_at_most_hourly)
{
    load_cache();
    unsigned writes[2] = {0};
    for (unsigned minute = 0; minute < 360; minute++) {
        bool changing = minute < 170;
        if (changing)
            learn_range(&slots[0], 100 + minute, 1);
        cache_tick(&cache, &roster, clock_now() + (minute + 1) * MINUTE);
        writes[changing] += remove(cache.path) == 0;
    }
    cr_assert(writes[true] == 3 && writes[false] == 1, "%u, %u", writes[true], writes[false]);
}
