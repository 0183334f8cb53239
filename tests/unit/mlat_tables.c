#include "mlat/timebases.h"
#include "mlat/traffic.h"
#include "support.h"

#define NOW (1767268800 * SECOND)

static struct registry registry;
static struct traffic traffic;

static void set_up(void)
{
    registry_init(&registry);
    traffic_init(&traffic, &registry);
}

static void tear_down(void)
{
    traffic_free(&traffic);
    registry_free(&registry);
}

TestSuite(mlat_tables, .init = set_up, .fini = tear_down);

// GPS receivers, 1.1 km apart on a meridian.
static struct receiver *admit(uint32_t number, micros now)
{
    struct key key = {0};
    store_be(key.bytes, 4, number);
    struct receiver_info info = {1, true, {(int32_t)number * 100000}, RECEIVER_CLOCK_RADARCAPE_GPS};
    registry_describe(&registry, &key, &info, now);
    return registry_admit(&registry, &(struct form){.key = &key}, &(struct batch){0}, now);
}

// All-call replies from `count` aircraft, or the same one from one aircraft, `apart` in time.
static void hear(struct receiver *receiver, uint32_t address, uint32_t address_step, uint32_t count,
                 nanos first, nanos apart)
{
    struct buffer encoded = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint8_t frame[MODES_SHORT];
        store_be(frame, 4, 0x5dU << 24 | (address + i * address_step));
        store_be(frame + 4, PARITY_SIZE, parity_of((struct span){frame, sizeof frame}));
        uint64_t counter = (uint64_t)(NOW % DAY / SECOND - 1) << 30 | (uint64_t)(first + i * apart);
        observation_encode(
            &encoded, &(struct observation){OBSERVATION_SHORT, 0, counter, {frame, sizeof frame}});
    }
    struct batch batch = {.count = count, .observations = buffer_span(&encoded)};
    cr_assert_eq(traffic_hear(&traffic, receiver, batch, NOW), count);
    buffer_free(&encoded);
}

Test(mlat_tables, identical_replies_in_a_burst_are_told_apart)
{
    const nanos apart = 400000;
    hear(admit(0, NOW), 1, 0, 5, 1000, apart);
    hear(admit(50, NOW), 1, 0, 4, 1000 + apart + 150000, apart); // it misses the first
    struct aircraft *aircraft = list_first(&traffic.aircraft, struct aircraft, link);
    size_t pairs = 0, singles = 0;
    for (struct match match; traffic_take(aircraft, NOW, &match);
         traffic_release(&traffic, &match)) {
        singles += match.count == 1;
        pairs += match.count == 2 && match.copies[1].local - match.copies[0].local == 150000;
    }
    cr_assert(pairs == 4 && singles == 1, "%zu pairs and %zu singles", pairs, singles);
}

Test(mlat_tables, a_flood_of_addresses_is_capped_and_soon_forgotten)
{
    for (uint32_t i = 0; i < 150; i++)
        hear(admit(i, NOW), 1 + i * 600, 1, 600, 1000, 1000);
    cr_assert_eq(traffic.table.count, MAX_AIRCRAFT);
    cr_assert_eq(traffic.overflows, 150 * 600 - MAX_AIRCRAFT);
    list_for_each (aircraft, &traffic.aircraft, struct aircraft, link)
        aircraft->heard = NOW + 20 * SECOND;
    traffic_expire(&traffic, NOW + 20 * SECOND);
    cr_assert_eq(traffic.table.count, 0);
    cr_assert_eq(traffic.match_bytes, 0);
}

Test(mlat_tables, one_receivers_many_batches_crowd_nobody_out)
{
    struct receiver *flooder = admit(0, NOW);
    for (uint32_t batch = 0; batch < 150; batch++) {
        hear(flooder, 1, 0, 16, batch * 1000000, 50000);
        hear(flooder, 2 + batch * 600, 1, 600, 1000, 1000);
    }
    for (uint32_t i = 1; i <= 2; i++) {
        hear(admit(i, NOW), 1, 0, 1, NANOS_PER_SECOND / 2, 0);
        hear(admit(i, NOW), 0xabcdef, 0, 1, NANOS_PER_SECOND / 2, 0);
    }
    size_t pairs = 0;
    list_for_each (aircraft, &traffic.aircraft, struct aircraft, link)
        for (size_t i = 0; i < aircraft->match_count; i++)
            pairs += aircraft->matches[i].count == 2;
    cr_assert_eq(pairs, 2);
}

Test(mlat_tables, a_receiver_over_the_limit_waits_for_a_silent_ones_place)
{
    for (uint32_t i = 0; i < MAX_RECEIVERS; i++)
        cr_assert(admit(i, NOW));
    cr_assert_not(admit(MAX_RECEIVERS, NOW));
    size_t standings[STANDING_END] = {0}, faults[FAULT_END] = {0};
    registry_count(&registry, NOW, standings, faults);
    cr_assert_eq(standings[STANDING_NO_ROOM], 1);
    registry_review(&registry, NOW + 2 * MINUTE);
    cr_assert(admit(MAX_RECEIVERS, NOW + 2 * MINUTE));
}

Test(mlat_tables, clocks_that_no_beacon_ties_stop_being_comparable)
{
    struct timebases timebases = {&registry};
    struct receiver *members[5];
    for (uint32_t i = 0; i < COUNT(members); i++) {
        members[i] = admit(i, NOW);
        members[i]->clock.disciplined = i == 0 || i == 4;
        members[i]->clock_corrected = NOW;
    }
    timebases_tie(&timebases, members[1], members[0]);
    timebases_tie(&timebases, members[2], members[3]);
    timebases_review(&timebases, NOW);
    cr_assert(members[1]->clock.base == TIMEBASE_GPS && members[4]->clock.base == TIMEBASE_GPS);
    cr_assert_gt(members[2]->clock.base, TIMEBASE_GPS);
    cr_assert_eq(members[2]->clock.base, members[3]->clock.base);
}

Test(mlat_tables, a_fault_that_cannot_be_tested_any_more_lapses)
{
    struct health health = health_new();
    for (int i = 0; i < 20; i++)
        health_note_misfit(&health, 100);
    for (int second = 0; second < 200; second++) {
        health_judge(&health, 0);
        cr_assert_eq(health.fault, FAULT_REPLIES);
    }
    for (int second = 0; second < 200; second++)
        health_judge(&health, 0);
    cr_assert(health_is_sound(&health));
}
