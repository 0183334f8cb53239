#include "world.h"

// Deadlines are looked at about once a second.
#define SLACK (1200 * MILLISECOND)

static void begin(void)
{
    world_begin(2);
    world.step = 20 * MILLISECOND;
}

TestSuite(deadlines, .init = begin);

static void assert_closed_after(const struct actor *actor, micros duration)
{
    world_run(duration - SLACK);
    cr_assert_not(actor->socket->closed);
    world_run(2 * SLACK);
    cr_assert(actor->socket->closed);
}

Test(deadlines, welcome_is_due_after_15_seconds)
{
    assert_closed_after(actor_connect(LOOPBACK, FRAMING_NOISE), 15 * SECOND);
    struct actor *without_hello = actor_dial(LOOPBACK, ROLE_FEEDER, NULL, NULL);
    without_hello->greeting.size = 0;
    assert_closed_after(without_hello, 15 * SECOND);
    cr_assert_eq(world_count(disconnects_total[ENDING_TIMEOUT]), 2);
    world_end();
}

Test(deadlines, a_trickled_message_must_end_within_30_seconds)
{
    struct actor *feeder = actor_join(ROLE_FEEDER);
    actor_publish(feeder, 1000);
    struct buffer sealed = feeder->outbox;
    feeder->outbox = (struct buffer){0};
    for (size_t second = 0; second < 20; second++) {
        buffer_put(&feeder->outbox, sealed.data + second, 1);
        world_run(SECOND);
    }
    buffer_free(&sealed);
    assert_closed_after(feeder, 10 * SECOND);
    world_end();
}

Test(deadlines, silence_brings_heartbeats_and_ends_after_120_seconds)
{
    struct actor *silent = actor_join(ROLE_FEEDER), *beating = actor_join(ROLE_SUBSCRIBER);
    world_run(29 * SECOND);
    cr_assert_eq(actor_count(silent, RECORD_HEARTBEAT), 0);
    world_run(3 * SECOND);
    cr_assert_eq(actor_count(silent, RECORD_HEARTBEAT), 1);
    struct buffer heartbeat = {0};
    heartbeat_encode(&heartbeat);
    actor_send(beating, &heartbeat);
    assert_closed_after(silent, 88 * SECOND);
    cr_assert_eq(actor_count(silent, RECORD_HEARTBEAT), 3);
    cr_assert_not(beating->socket->closed);
    world_end();
}

Test(deadlines, they_stand_still_while_the_relay_does_not_read)
{
    struct actor *reader = actor_join(ROLE_SUBSCRIBER), *feeder = actor_join(ROLE_FEEDER);
    world.policy.max_feeder_bytes_per_sec = 400;
    for (size_t i = 0; i < 4; i++)
        actor_publish(feeder, 50000);
    for (size_t minute = 0; minute < 8; minute++) {
        actor_send(reader, &(struct buffer){0});
        world.policy.max_feeder_bytes_per_sec = actor_count(reader, RECORD_BATCH) < 4 ? 400 : 0;
        world_run(MINUTE);
        cr_assert(minute > 1 || actor_count(reader, RECORD_BATCH) < 4);
    }
    cr_assert_eq(actor_count(reader, RECORD_BATCH), 4);
    world_end();
}

Test(deadlines, a_send_has_30_seconds)
{
    struct actor *reader = actor_join(ROLE_SUBSCRIBER), *feeder = actor_join(ROLE_FEEDER);
    reader->stalled = true;
    reader->socket->to_peer.capacity = 100;
    actor_publish(feeder, 1000);
    assert_closed_after(reader, 30 * SECOND);
    world_end();
}

Test(deadlines, input_after_goodbye_is_discarded_for_5_seconds)
{
    struct actor *feeder = actor_join(ROLE_FEEDER);
    struct buffer critical = {0};
    record_end(&critical, record_begin(&critical, RECORD_CRITICAL));
    actor_send(feeder, &critical);
    for (size_t i = 0; i < 20; i++)
        actor_publish(feeder, 60000);
    assert_closed_after(feeder, 5 * SECOND);
    cr_assert_eq(actor_goodbye(feeder), GOODBYE_PROTOCOL);
    cr_assert_eq(feeder->outbox.size, 0);
    cr_assert_eq(world_count(batches_total[RESULT_ACCEPTED]), 0);
    world_end();
}

Test(deadlines, a_subscriber_may_be_5_seconds_behind_and_a_link_30)
{
    struct actor *subscriber = actor_join(ROLE_SUBSCRIBER), *link = actor_join(ROLE_RELAY);
    struct actor *feeder = actor_join(ROLE_FEEDER);
    subscriber->stalled = link->stalled = true;
    for (size_t i = 0; i < 30; i++)
        actor_publish(feeder, 60000);
    world_run(4900 * MILLISECOND);
    cr_assert_eq(world_count(sessions[ROLE_SUBSCRIBER]), 1);
    world_run(SECOND);
    subscriber->stalled = false;
    world_run(22 * SECOND);
    cr_assert_eq(actor_goodbye(subscriber), GOODBYE_FELL_BEHIND);
    cr_assert_eq(world_count(sessions[ROLE_RELAY]), 1);
    world_run(4 * SECOND);
    cr_assert_eq(world_count(sessions[ROLE_RELAY]), 0);
    world_end();
}

Test(deadlines, a_beast_reader_gets_a_keep_alive_after_30_seconds)
{
    struct actor *reader = actor_connect(LOOPBACK, FRAMING_BEAST);
    world_run(29 * SECOND);
    cr_assert_eq(reader->heard.size, 0);
    world_run(3 * SECOND);
    assert_bytes(buffer_span(&reader->heard), support_unhex("1a31 000000000000 00 0000"));
    world_run(200 * SECOND);
    cr_assert_not(reader->saw_end);
    world_end();
}
