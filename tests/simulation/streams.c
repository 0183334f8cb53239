#include <h3api.h>

#include "world.h"

static struct subscribe around(struct site site, uint8_t streams, int resolution)
{
    struct subscribe subscribe = {streams, 1};
    cr_assert_eq(cellToParent(place_at(site.lat_e7, site.lon_e7), resolution, subscribe.cells), 0);
    return subscribe;
}

static struct actor *feeder_at(struct site site)
{
    struct actor *feeder = actor_join(ROLE_FEEDER);
    actor_describe(feeder, site);
    return feeder;
}

// Straight into the owners' tables, since signing so many would take seconds.
static void store_descriptions(size_t count, size_t size)
{
    static uint8_t record[MAX_PLAINTEXT] = {RECORD_RECEIVER_INFO};
    store_be(record + 1, 2, size - RECORD_HEADER_SIZE);
    for (size_t i = 0; i < count; i++) {
        struct key key;
        random_fill(&kernel.random, key.bytes, KEY_SIZE);
        struct shard *owner = hub_owner(world.hub, hub_hash_signer(world.hub, &key));
        struct receivers *receivers = &owner->ingest.receivers;
        receivers_describe(receivers, receivers_get(receivers, &key, kernel.now),
                           (struct span){record, size}, 1, NOWHERE, kernel.now);
    }
}

Test(streams, catching_up_on_100000_descriptions_stalls_nothing)
{
    world_begin(2);
    struct actor *reader = actor_join(ROLE_SUBSCRIBER), *feeder = feeder_at(MILAN);
    store_descriptions(100000, 150);
    struct actor *newcomer = actor_join(ROLE_SUBSCRIBER);
    // At this pace the catch-up takes far longer than a subscriber may lag.
    newcomer->socket->to_peer.capacity = 700;
    for (size_t sent = 1; sent <= 50; sent++) {
        actor_publish(feeder, 100);
        world_run(10 * MILLISECOND);
        cr_assert_eq(actor_count(reader, RECORD_BATCH), sent);
        cr_assert_eq(actor_count(newcomer, RECORD_BATCH), 0);
        world_run(150 * MILLISECOND);
    }
    world_run(5 * SECOND);
    cr_assert_eq(actor_count(newcomer, RECORD_RECEIVER_INFO), 100001);
    cr_assert_eq(actor_count(newcomer, RECORD_BATCH), 50);
    cr_assert_eq(actor_goodbye(newcomer), 0);
    world_end();
}

Test(streams, a_reader_may_take_its_time_to_make_up_for_a_long_catch_up)
{
    world_begin(1);
    world.step = 20 * MILLISECOND;
    struct actor *feeder = feeder_at(MILAN);
    store_descriptions(40000, 250);
    struct actor *newcomer = actor_join(ROLE_SUBSCRIBER);
    // It reads about 600 KB a second: 17 s of descriptions, then twice as fast as batches come.
    newcomer->socket->to_peer.capacity = 6000;
    size_t sent = 0;
    for (; sent < 300; sent++) {
        actor_publish(feeder, 60000);
        world_run(200 * MILLISECOND);
    }
    world_run(SECOND);
    cr_assert_eq(actor_count(newcomer, RECORD_BATCH), sent);

    newcomer->stalled = true;
    for (size_t i = 0; i < 30; i++)
        actor_publish(feeder, 60000);
    world_run(7 * SECOND);
    cr_assert_eq(world_count(disconnects_total[GOODBYE_FELL_BEHIND]), 1, "the excuse is used up");
    world_end();
}

// Live records are held meanwhile, and a long wait for them would fill the backlog.
Test(streams, a_table_full_of_huge_descriptions_is_soon_caught_up_on)
{
    world_begin(2);
    store_descriptions(256, MAX_PLAINTEXT);
    struct actor *newcomer = actor_join(ROLE_SUBSCRIBER);
    newcomer->socket->to_peer.capacity = 1 << 20;
    world_run(300 * MILLISECOND);
    cr_assert_eq(actor_count(newcomer, RECORD_RECEIVER_INFO), 256);
    world_end();
}

static void describe_as_ever(struct actor *sender, const struct identity *signer)
{
    struct buffer records = {0};
    receiver_info_encode(&records, &(struct receiver_info){1, true, MILAN}, signer);
    actor_send(sender, &records);
    world_run(20 * MILLISECOND);
}

Test(streams, a_feeder_that_was_forgotten_is_back_in_its_region_at_once)
{
    world_begin(1);
    struct subscribe milan = around(MILAN, STREAM_RAW, 5);
    struct actor *reader = actor_join_from(LOOPBACK, ROLE_SUBSCRIBER, &milan);
    struct actor *feeder = actor_join(ROLE_FEEDER), *link = actor_join(ROLE_RELAY);
    describe_as_ever(feeder, &feeder->identity);
    describe_as_ever(feeder, &feeder->identity);
    world.policy.banned_keys = (struct key_set){&feeder->identity.key, 1};
    ingest_purge_banned(world.hub->shards[0]);
    world.policy.banned_keys.count = 0;
    describe_as_ever(link, &feeder->identity);
    cr_assert_eq(actor_count(reader, RECORD_RECEIVER_INFO), 1);

    actor_publish(feeder, 14);
    describe_as_ever(feeder, &feeder->identity);
    actor_publish(feeder, 14);
    world_run(20 * MILLISECOND);
    cr_assert_eq(actor_count(reader, RECORD_RECEIVER_INFO), 2);
    cr_assert_eq(actor_count(reader, RECORD_BATCH), 1);
    world_end();
}

Test(streams, one_link_spreads_over_every_shard)
{
    world_begin(4);
    struct actor *link = actor_join(ROLE_RELAY);
    for (size_t i = 0; i < 400; i++) {
        identity_generate(&link->identity);
        actor_publish(link, 14);
    }
    world_run(SECOND);
    for (size_t i = 0; i < 4; i++)
        cr_assert_gt(world.hub->shards[i]->counters.batches_total[RESULT_ACCEPTED], 60);
    cr_assert_eq(actor_count(link, RECORD_BATCH), 0, "never back to its source");
    world_end();
}

Test(streams, the_world_and_63_region_sets_at_once)
{
    world_begin(2);
    struct actor *readers[65];
    for (int i = 0; i < 64; i++) {
        struct subscribe subscribe = around((struct site){i * 10000000}, STREAM_DEDUP, 5);
        readers[i] = actor_join_from(LOOPBACK, ROLE_SUBSCRIBER, &subscribe);
        cr_assert_eq(actor_goodbye(readers[i]), i < 63 ? 0 : GOODBYE_FULL);
    }
    struct subscribe same = around((struct site){0}, STREAM_DEDUP, 5);
    readers[63] = actor_join_from(LOOPBACK, ROLE_SUBSCRIBER, &same);
    readers[64] = actor_join_from(LOOPBACK, ROLE_SUBSCRIBER, &(struct subscribe){STREAM_DEDUP});
    // The set that it leaves makes room for the one that it wants.
    actor_subscribe(readers[5], around(MILAN, STREAM_DEDUP, 5));
    actor_publish(feeder_at((struct site){0}), 14);
    actor_publish(feeder_at(MILAN), 14);
    world_run(SECOND);
    for (size_t i = 0; i < COUNT(readers); i++) {
        cr_assert_eq(actor_goodbye(readers[i]), 0);
        cr_assert_eq(actor_count(readers[i], RECORD_RELAY_BATCH) > 0, i == 0 || i == 5 || i >= 63);
    }
    world_end();
}

Test(streams, a_strangers_cells_are_widened_to_resolution_6)
{
    world_begin(1);
    struct subscribe next_door =
        around((struct site){MILAN.lat_e7 + 20000, MILAN.lon_e7}, STREAM_DEDUP, 12);
    struct actor *stranger = actor_join_from("192.0.2.1", ROLE_SUBSCRIBER, &next_door);
    struct actor *local = actor_join_from(LOOPBACK, ROLE_SUBSCRIBER, &next_door);
    actor_publish(feeder_at(MILAN), 14);
    world_run(SECOND);
    cr_assert_eq(actor_count(stranger, RECORD_RELAY_BATCH), 1);
    cr_assert_eq(actor_count(local, RECORD_RELAY_BATCH), 0);
    world_end();
}

Test(streams, of_many_subscribes_in_a_second_the_latest_is_applied)
{
    world_begin(2);
    struct actor *milan = feeder_at(MILAN), *sydney = feeder_at(SYDNEY);
    struct actor *reader = actor_join_from(LOOPBACK, ROLE_SUBSCRIBER, &(struct subscribe){0});
    for (size_t i = 0; i < 50; i++) {
        actor_subscribe(reader, around(i < 49 ? MILAN : SYDNEY, STREAM_RAW, 3));
        world_run(10 * MILLISECOND);
    }
    cr_assert_eq(actor_count(reader, RECORD_RECEIVER_INFO), 1);
    world_run(550 * MILLISECOND);
    actor_publish(milan, 14);
    actor_publish(sydney, 14);
    world_run(50 * MILLISECOND);
    cr_assert_eq(actor_count(reader, RECORD_RECEIVER_INFO), 2);
    cr_assert_eq(actor_count(reader, RECORD_BATCH), 1);
    world_end();
}

Test(streams, a_drain_is_spread_over_its_window_and_loses_nothing)
{
    world_begin(1);
    struct actor *link = actor_join(ROLE_RELAY), *feeders[40];
    for (size_t i = 0; i < COUNT(feeders); i++)
        feeders[i] = actor_join(ROLE_FEEDER);
    world.hub->shards[0]->drained_by = kernel.now + 4 * SECOND;
    world_run(2 * SECOND);
    uint64_t left = world_count(sessions[ROLE_FEEDER]);
    cr_assert(left > 12 && left < 28, "%lu", left);
    cr_assert_eq(actor_goodbye(actor_join_from(LOOPBACK, ROLE_FEEDER, NULL)), GOODBYE_LEAVING);
    for (size_t i = 0; i < COUNT(feeders); i++)
        actor_publish(feeders[i], 14);
    world_run(2100 * MILLISECOND);
    for (size_t i = 0; i < COUNT(feeders); i++)
        cr_assert_eq(actor_goodbye(feeders[i]), GOODBYE_LEAVING);
    cr_assert_eq(actor_count(link, RECORD_BATCH), COUNT(feeders));
    world_end();
}

Test(streams, a_new_policy_ends_only_the_sessions_that_it_would_refuse)
{
    world_begin(1);
    struct actor *reader = actor_join(ROLE_SUBSCRIBER), *link = actor_join(ROLE_RELAY);
    struct actor *banned = feeder_at(MILAN), *kept = feeder_at(MILAN);
    world_run(10 * MILLISECOND);
    static struct policy stricter;
    stricter = world.policy;
    stricter.banned_keys = (struct key_set){&banned->identity.key, 1};
    stricter.accept_raw = (struct key_set){&kept->identity.key, 1};
    stricter.max_feeder_bytes_per_sec = 100000;
    shard_set_policy(world.hub->shards[0], &stricter);
    link->identity = banned->identity;
    actor_publish(link, 14);
    world_run(2 * SECOND);
    cr_assert_eq(actor_goodbye(banned), GOODBYE_REFUSED);
    cr_assert_eq(actor_goodbye(reader), GOODBYE_REFUSED);
    cr_assert_eq(actor_goodbye(kept) + actor_goodbye(link), 0);
    cr_assert_eq(actor_count(kept, RECORD_RATE_LIMIT), 2);
    cr_assert_eq(world_count(batches_total[RESULT_BANNED]), 1);
    cr_assert_eq(world_count(descriptions), 1);
    world_end();
}
