#include <stdio.h>

#include "world.h"

static const struct subscribe DEDUPLICATED = {STREAM_DEDUP};

Test(limits, small_records_cost_4_kib_each)
{
    world_begin(1);
    world.policy.max_feeder_bytes_per_sec = 10 * 4096;
    struct actor *feeder = actor_join(ROLE_FEEDER);
    for (size_t i = 0; i < 200; i++) {
        actor_publish(feeder, 14);
        world_run(25 * MILLISECOND);
    }
    uint64_t accepted = world_count(batches_total[RESULT_ACCEPTED]);
    cr_assert(accepted >= 60 && accepted < 200, "%lu", accepted);
    world_run(20 * SECOND);
    cr_assert_eq(world_count(batches_total[RESULT_ACCEPTED]), 200);
    world_end();
}

Test(limits, one_address_shares_four_feeders_worth)
{
    world_begin(2);
    struct actor *feeders[12];
    for (size_t i = 0; i < COUNT(feeders); i++) {
        char address[64];
        snprintf(address, sizeof address, "2001:db8::%zx", i);
        feeders[i] = actor_join_from(address, ROLE_FEEDER, NULL);
    }
    struct actor *neighbour = actor_join_from("2001:db8:0:1::1", ROLE_FEEDER, NULL);
    world.policy.max_feeder_bytes_per_sec = 100000;
    for (size_t second = 0; second < 20; second++) {
        for (size_t i = 0; i < 2 * COUNT(feeders); i++)
            actor_publish(feeders[i / 2], 45000);
        actor_publish(neighbour, 60000);
        world_run(SECOND);
        cr_assert_eq(neighbour->socket->to_relay.bytes.size, 0);
    }
    double rate = (double)(world_count(received_bytes_total) - 20 * UINT64_C(60000)) / 22;
    cr_assert_float_eq(rate, 400000, 45000, "%.0f", rate);
    world_end();
}

Test(limits, an_address_has_4_subscribers_and_a_few_refusals)
{
    world_begin(2);
    world.policy.max_connections_per_address = 5;
    for (size_t i = 0; i < 5; i++)
        cr_assert_eq(actor_goodbye(actor_join_from("192.0.2.1", ROLE_SUBSCRIBER, &DEDUPLICATED)),
                     i < 4 ? 0 : GOODBYE_FULL);
    cr_assert_eq(actor_goodbye(actor_join_from("192.0.2.1", ROLE_FEEDER, NULL)), 0);
    for (size_t i = 0; i < 15; i++)
        cr_assert_eq(actor_goodbye(actor_join_from("192.0.2.1", ROLE_FEEDER, NULL)), GOODBYE_FULL);
    cr_assert_eq(actor_join_from("192.0.2.1", ROLE_FEEDER, NULL)->heard.size, 0);
    cr_assert_eq(actor_goodbye(actor_join_from("192.0.2.2", ROLE_SUBSCRIBER, &DEDUPLICATED)), 0);
    world_end();
}

Test(limits, a_full_relay_still_takes_links)
{
    world_begin(2);
    world.policy.max_connections = 1;
    struct actor *first = actor_join(ROLE_FEEDER);
    cr_assert_eq(actor_goodbye(actor_join_from(LOOPBACK, ROLE_FEEDER, NULL)), GOODBYE_FULL);
    actor_join(ROLE_RELAY);
    first->closing = true;
    world_run(10 * MILLISECOND);
    actor_join(ROLE_FEEDER);
    world_end();
}

Test(limits, whoever_is_furthest_behind_pays_for_a_full_backlog)
{
    world_begin(3);
    world.policy.max_backlog_bytes = 4 << 20;
    struct actor *early = actor_join(ROLE_SUBSCRIBER), *late = actor_join(ROLE_SUBSCRIBER);
    struct actor *quick = actor_join(ROLE_SUBSCRIBER), *feeder = actor_join(ROLE_FEEDER);
    early->stalled = true;
    for (size_t i = 0; i < 100; i++) {
        late->stalled = i >= 50;
        actor_publish(feeder, 60000);
        world_run(20 * MILLISECOND);
        cr_assert_lt(world.hub->backlog, 5 << 20);
    }
    early->stalled = late->stalled = false;
    world_run(SECOND);
    cr_assert_eq(actor_goodbye(early), GOODBYE_FELL_BEHIND);
    cr_assert_eq(actor_count(late, RECORD_BATCH), 100);
    cr_assert_eq(actor_count(quick, RECORD_BATCH), 100);
    world_end();
}

Test(limits, a_full_identity_table_waits_a_minute_and_loses_nothing)
{
    struct capacities capacities = world_capacities();
    capacities.identities = 1024;
    world_begin_with(1, 1, capacities);
    struct actor *reader = actor_join(ROLE_SUBSCRIBER), *feeder = actor_join(ROLE_FEEDER);
    world.step = 20 * MILLISECOND;
    for (size_t i = 0; i < 1500; i++)
        actor_publish(feeder, 14);
    world_run(59 * SECOND);
    cr_assert_leq(actor_count(reader, RECORD_BATCH), 1024);
    cr_assert_eq(actor_goodbye(actor_join_from(LOOPBACK, ROLE_FEEDER, NULL)), GOODBYE_FULL);
    world_run(4 * SECOND);
    cr_assert_eq(actor_count(reader, RECORD_BATCH), 1500);
    world_end();
}

Test(limits, a_storm_of_handshakes_does_not_hold_up_forwarding)
{
    world_begin(1);
    struct actor *reader = actor_join(ROLE_SUBSCRIBER), *feeder = actor_join(ROLE_FEEDER);
    for (size_t i = 0; i < 400; i++)
        actor_dial(LOOPBACK, ROLE_FEEDER, NULL, NULL);
    world_run(5 * MILLISECOND);
    actor_publish(feeder, 14);
    while (actor_count(reader, RECORD_BATCH) == 0)
        world_step();
    cr_assert_lt(world_count(sessions[ROLE_FEEDER]), 150);
    world_run(SECOND);
    cr_assert_eq(world_count(sessions[ROLE_FEEDER]), 401);
    world_end();
}

// With records that the relay skips, which need no signature.
static void keep_full(struct actor *actor)
{
    static const uint8_t SKIPPED[60000] = {0x7f, (sizeof SKIPPED - 3) >> 8,
                                           (sizeof SKIPPED - 3) & 0xff};
    while (actor->socket->to_relay.bytes.size + actor->outbox.size <
           actor->socket->to_relay.capacity)
        session_seal(&actor->session, &(struct span){SKIPPED, sizeof SKIPPED}, 1, kernel.now,
                     &actor->outbox);
}

Test(limits, a_saturated_relay_turns_away_unlisted_subscribers_first)
{
    world_begin(1);
    struct actor *stranger = actor_join_from("192.0.2.1", ROLE_SUBSCRIBER, &DEDUPLICATED);
    struct actor *local = actor_join(ROLE_SUBSCRIBER), *flooder = actor_join(ROLE_FEEDER);
    struct actor *newcomer = NULL;
    world.step = 100 * MILLISECOND;
    for (micros began = kernel.now; kernel.now < began + 6 * SECOND;) {
        keep_full(flooder);
        world_step();
        cr_assert(kernel.now > began + 5 * SECOND || !actor_goodbye(stranger));
        if (!newcomer && kernel.now > began + 2 * SECOND)
            newcomer = actor_dial("192.0.2.2", ROLE_SUBSCRIBER, NULL, &DEDUPLICATED);
    }
    cr_assert(newcomer && actor_goodbye(newcomer) == GOODBYE_FULL);
    cr_assert_eq(actor_goodbye(stranger), GOODBYE_FULL);
    cr_assert_eq(actor_goodbye(local), 0);
    world_end();
}

// How many bytes a saturated shard reads from a link, for each that it reads from one of 160
// feeders.
static double weight_of_link(size_t signers)
{
    world_begin(1);
    struct actor *link = actor_join(ROLE_RELAY);
    link->socket->to_relay.capacity = 2 << 20;
    for (size_t i = 0; i < signers; i++) {
        identity_generate(&link->identity);
        actor_publish(link, 14);
    }
    for (size_t i = 0; i < 160; i++)
        actor_join(ROLE_FEEDER)->socket->to_relay.capacity = 70000;
    const struct connection *connection =
        list_first(&world.hub->shards[0]->fanout.sinks, struct sink, in_shard)->connection;
    double all = 0, its = 0;
    for (size_t turn = 0; turn < 10; turn++) {
        if (turn == 3) {
            all = -(double)world_count(received_bytes_total);
            its = -(double)connection->in.bytes;
        }
        for (size_t i = 0; i < world.actor_count; i++)
            keep_full(world.actors[i]);
        kernel.now += 2 * MILLISECOND;
        world_step();
    }
    all += (double)world_count(received_bytes_total);
    its += (double)connection->in.bytes;
    return its / ((all - its) / 160);
}

Test(limits, a_link_of_few_signers_weighs_little)
{
    double weight = weight_of_link(2);
    cr_assert(weight > 1 && weight < 4, "%f", weight);
    world_end();
}

Test(limits, a_link_of_many_signers_weighs_as_much_as_they)
{
    double weight = weight_of_link(80);
    cr_assert(weight > 60 && weight < 100, "%f", weight);
    world_end();
}
