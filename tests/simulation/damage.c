#include "world.h"

static void put_any_record(struct buffer *out, struct actor *actor)
{
    switch (random_below(&kernel.random, 6)) {
    case 0:
        put_batch(out, &actor->chain, &actor->identity, 14);
        break;
    case 1:
        receiver_info_encode(out, &(struct receiver_info){1, true, MILAN}, &actor->identity);
        break;
    case 2:
        subscribe_encode(
            out, &(struct subscribe){(uint8_t)random_next(&kernel.random), 1, {MILAN_CELL}});
        break;
    case 3:
        hello_encode(out, (struct hello){1, 1, (uint8_t)random_below(&kernel.random, 6)});
        break;
    default: {
        // Validly signed, with any content.
        uint8_t kind = (uint8_t)random_below(&kernel.random, RECORD_POSITIONS + 2);
        size_t start = form_begin(out, kind, &actor->identity.key);
        size_t size = random_below(&kernel.random, 200);
        uint8_t *content = buffer_extend(out, size);
        for (size_t i = 0; i < size; i++)
            content[i] = kernel_chance(0.8) ? 0 : (uint8_t)random_next(&kernel.random);
        if (form_is_signed_kind(kind))
            form_end(out, start, &actor->identity);
        else
            record_end(out, start);
    }
    }
}

static void put_damaged_message(struct buffer *out, struct actor *actor)
{
    struct buffer records = {0};
    for (uint64_t count = 1 + random_below(&kernel.random, 3); count; count--)
        put_any_record(&records, actor);
    struct span message = buffer_span(&records);
    if (kernel_chance(0.3))
        message = support_mutate(&kernel.random, message);
    buffer_put(out, message.data, message.size);
    buffer_free(&records);
}

Test(damage, whatever_one_peer_says_costs_the_others_nothing)
{
    world_begin(2);
    struct actor *feeder = actor_join(ROLE_FEEDER);
    actor_describe(feeder, SYDNEY);
    struct subscribe sydney = {
        STREAM_RAW | STREAM_DEDUP | STREAM_POSITIONS, 1, {place_at(SYDNEY.lat_e7, SYDNEY.lon_e7)}};
    struct actor *reader = actor_join_from(LOOPBACK, ROLE_SUBSCRIBER, &sydney);
    actor_connect(LOOPBACK, FRAMING_BEAST);
    actor_connect(LOOPBACK, FRAMING_CAPTURE);
    for (size_t round = 0; round < 400; round++) {
        world.policy.accept_relay.count = 0;
        struct actor *peer = actor_dial(LOOPBACK, ROLE_FEEDER + round % 4, NULL, NULL);
        world.policy.accept_mlat = (struct key_set){&peer->identity.key, 1};
        if (kernel_chance(0.3))
            put_damaged_message(&peer->greeting, peer);
        while (peer->heard.size == 0 && !peer->saw_end)
            world_step();
        for (size_t i = 0; i < 4; i++) {
            struct buffer message = {0};
            put_damaged_message(&message, peer);
            actor_send(peer, &message);
        }
        actor_publish(feeder, 14);
        world_run(15 * MILLISECOND);
        peer->closing = true;
    }
    world_run(SECOND);
    cr_assert_eq(actor_count(reader, RECORD_BATCH), 400);
    cr_assert_eq(actor_goodbye(reader) + actor_goodbye(feeder), 0);
    cr_assert_gt(world_count(disconnects_total[GOODBYE_PROTOCOL]), 100);
    cr_assert_gt(world_count(positions_total[RESULT_ACCEPTED]), 5);
    world_end();
}
