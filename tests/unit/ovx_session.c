// Two sessions on a fake clock.
#include "ovx/message.h"
#include "ovx/session.h"
#include "support.h"

static struct ovx_session client, server;
static struct ovx_frame frame;
static const uint8_t PSK[OVX_KEY_SIZE] = {1};

// Gives the bytes at most `step` at a time, and stops at the first event.
static enum ovx_event feed_by(struct ovx_session *to, struct span *bytes, size_t step, micros now)
{
    enum ovx_event event = OVX_MORE;
    while (bytes->size && event == OVX_MORE) {
        size_t wanted;
        uint8_t *room = ovx_session_room(to, &wanted);
        struct span part = span_take(bytes, wanted < step ? wanted : step);
        memcpy(room, part.data, part.size);
        event = ovx_session_received(to, part.size, now, &frame);
    }
    return event;
}

static enum ovx_event feed(struct ovx_session *to, struct span bytes, micros now)
{
    return feed_by(to, &bytes, SIZE_MAX, now);
}

static struct span output(struct ovx_session *from, micros now)
{
    struct span bytes;
    cr_assert(ovx_session_output(from, &bytes));
    bytes = support_copy(bytes);
    if (bytes.size)
        ovx_session_wrote(from, bytes.size, now);
    return bytes;
}

static void queue(struct ovx_session *from, enum ovx_lane lane, struct span payload, micros now)
{
    cr_assert(ovx_session_queue(from, lane, (struct span){0}, payload, now));
}

static struct span seal(struct ovx_session *from, enum ovx_lane lane, struct span payload)
{
    queue(from, lane, payload, 0);
    return output(from, 0);
}

static void stop(void)
{
    ovx_session_free(&client);
    ovx_session_free(&server);
}

static void start(void)
{
    stop();
    ovx_session_init(&client, OVX_CLIENT, &OVX_DEFAULT_LIMITS, 0);
    ovx_session_init(&server, OVX_SERVER, &OVX_DEFAULT_LIMITS, 0);
}

static void greet(const uint8_t *client_psk)
{
    start();
    cr_assert_eq(feed(&server, output(&client, 0), 0), OVX_STRETCH);
    cr_assert_eq(feed(&client, output(&server, 0), 0), OVX_STRETCH);
    ovx_session_key(&client, client_psk, 0);
    ovx_session_key(&server, PSK, 0);
}

static void open_both(void)
{
    greet(PSK);
    cr_assert_eq(feed(&server, seal(&client, OVX_LANE_MESSAGE, BYTES("proof")), 0), OVX_FRAME);
}

static void assert_refused(struct ovx_session *to, struct span bytes, const char *why)
{
    cr_assert_eq(feed(to, bytes, 0), OVX_FAILED);
    assert_contains(to->error.text, why);
}

static void assert_expires_at(struct ovx_session *session, micros deadline, const char *why)
{
    micros next;
    cr_assert(ovx_session_check_timers(session, deadline - 1, &next), "%s", session->error.text);
    cr_assert_eq(next, deadline);
    cr_assert_not(ovx_session_check_timers(session, deadline, &next));
    assert_contains(session->error.text, why);
}

TestSuite(ovx_session, .init = start, .fini = stop);

Test(ovx_session, both_lanes_arrive_in_the_order_sent_however_the_bytes_are_cut)
{
    struct random random = {5};
    open_both();
    for (int round = 0; round < 100; round++) {
        struct ovx_session *from = round % 2 ? &client : &server,
                           *to = round % 2 ? &server : &client;
        struct ovx_frame sent[OVX_QUEUE_SIZE];
        for (size_t i = 0; i < COUNT(sent); i++) {
            sent[i].lane = random_below(&random, OVX_LANE_END);
            sent[i].payload = support_random(&random, random_below(&random, 200));
            queue(from, sent[i].lane, sent[i].payload, 0);
        }
        for (size_t i = 0; i < COUNT(sent); i++) {
            struct span bytes = output(from, 0);
            cr_assert_eq(feed_by(to, &bytes, 1 + random_below(&random, 40), 0), OVX_FRAME);
            cr_assert_eq(frame.lane, sent[i].lane);
            assert_bytes(frame.payload, sent[i].payload);
        }
    }
}

Test(ovx_session, a_frame_of_another_session_is_refused)
{
    greet(PSK);
    struct span foreign = seal(&client, OVX_LANE_MESSAGE, BYTES("hello"));
    greet(PSK);
    assert_refused(&server, foreign, "authentication");
}

Test(ovx_session, a_replayed_skipped_or_reflected_frame_is_refused)
{
    open_both();
    struct span once = seal(&client, OVX_LANE_STREAM, BYTES("once"));
    cr_assert_eq(feed(&server, once, 0), OVX_FRAME);
    assert_refused(&server, once, "authentication");
    open_both();
    seal(&client, OVX_LANE_STREAM, BYTES("lost"));
    assert_refused(&server, seal(&client, OVX_LANE_STREAM, BYTES("next")), "authentication");
    greet(PSK);
    assert_refused(&client, seal(&client, OVX_LANE_STREAM, BYTES("mine")), "authentication");
}

Test(ovx_session, a_flipped_lane_is_refused)
{
    for (enum ovx_lane lane = 0; lane < OVX_LANE_END; lane++) {
        open_both();
        struct span bytes = seal(&client, lane, BYTES("hello"));
        ((uint8_t *)bytes.data)[4] ^= 1;
        assert_refused(&server, bytes, "authentication");
    }
}

Test(ovx_session, no_changed_frame_opens)
{
    struct random random = {7};
    for (int round = 0; round < 200; round++) {
        open_both();
        struct span sealed = seal(&client, OVX_LANE_MESSAGE, BYTES("a frame"));
        struct span changed = support_mutate(&random, sealed), rest = changed;
        bool whole = span_equal(span_take(&rest, sealed.size), sealed);
        cr_assert_eq(feed(&server, changed, 0) == OVX_FRAME, whole);
    }
}

Test(ovx_session, a_wrong_version_or_foreign_traffic_gets_no_answer)
{
    assert_refused(&server, BYTES("OVX2\1"), "version 1");
    cr_assert_eq(output(&server, 0).size, 0);
    assert_refused(&client, BYTES("OVX2\3"), "version 3");
    start();
    assert_refused(&server, BYTES("G"), "does not speak OVX2");
    cr_assert_eq(output(&server, 0).size, 0);
    assert_refused(&client, BYTES("HTTP/1.1 400"), "does not speak OVX2");
}

Test(ovx_session, an_all_zero_shared_secret_is_refused)
{
    uint8_t greeting[OVX_GREETING_SIZE] = "OVX2\2";
    assert_refused(&server, (struct span){greeting, sizeof greeting}, "all-zero");
    cr_assert_eq(output(&server, 0).size, 0);
}

Test(ovx_session, a_server_sends_no_frame_before_the_password_is_proved)
{
    greet((uint8_t[OVX_KEY_SIZE]){2});
    queue(&server, OVX_LANE_MESSAGE, BYTES("early"), 0);
    assert_refused(&server, seal(&client, OVX_LANE_MESSAGE, BYTES("guess")), "passwords differ");
    cr_assert_eq(output(&server, 0).size, 0);
    greet(PSK);
    queue(&server, OVX_LANE_MESSAGE, BYTES("early"), 0);
    cr_assert_eq(output(&server, 0).size, 0);
    cr_assert_eq(feed(&server, seal(&client, OVX_LANE_MESSAGE, BYTES("proof")), 0), OVX_FRAME);
    cr_assert_eq(feed(&client, output(&server, 0), 0), OVX_FRAME);
}

Test(ovx_session, a_lying_length_is_refused_before_anything_is_allocated)
{
    const char *headers[] = {"00000000", "10000000", "01000100 00", "01001000", "ffffffff"};
    for (size_t i = 0; i < COUNT(headers); i++) {
        open_both();
        assert_refused(&server, support_unhex(headers[i]), "length");
        cr_assert_lt(server.input.capacity, 1000);
    }
    open_both();
    assert_refused(&server, support_unhex("11000000 02"), "unknown lane 2");
}

Test(ovx_session, each_lane_holds_exactly_its_limit)
{
    struct random random = {9};
    open_both();
    client.limits.max_length[OVX_LANE_MESSAGE] = server.limits.max_length[OVX_LANE_MESSAGE] = 100;
    for (enum ovx_lane lane = 0; lane < OVX_LANE_END; lane++) {
        size_t most = client.limits.max_length[lane] - OVX_FRAME_OVERHEAD;
        struct span payload = support_random(&random, most);
        cr_assert_not(ovx_session_queue(&client, lane, BYTES("+"), payload, 0));
        cr_assert_eq(feed(&server, seal(&client, lane, payload), 0), OVX_FRAME);
        assert_bytes(frame.payload, payload);
    }
    assert_refused(&server, support_unhex("65000000 00"), "length is 101");
}

Test(ovx_session, it_closes_when_a_counter_runs_out)
{
    open_both();
    client.out.count = server.in.count = UINT64_MAX - 1;
    struct span last = seal(&client, OVX_LANE_STREAM, BYTES("last")), none;
    cr_assert_eq(feed(&server, last, 0), OVX_FRAME);
    queue(&client, OVX_LANE_STREAM, BYTES("more"), 0);
    cr_assert_not(ovx_session_output(&client, &none));
    assert_refused(&server, last, "ran out");
}

Test(ovx_session, a_silent_peer_fails_the_handshake_in_either_role)
{
    assert_expires_at(&client, 10 * SECOND, "handshake");
    assert_expires_at(&server, 10 * SECOND, "handshake");
    greet(PSK);
    assert_expires_at(&server, 10 * SECOND, "handshake");
}

Test(ovx_session, a_peer_that_falls_silent_is_closed_in_either_role)
{
    open_both();
    feed(&server, seal(&client, OVX_LANE_STREAM, BYTES("")), 3 * SECOND);
    assert_expires_at(&client, 15 * SECOND, "sent nothing");
    assert_expires_at(&server, 18 * SECOND, "sent nothing");
}

Test(ovx_session, a_trickled_frame_has_five_seconds_in_all)
{
    open_both();
    struct span bytes = seal(&server, OVX_LANE_STREAM, BYTES("slow"));
    feed(&client, span_take(&bytes, 6), 1 * SECOND);
    feed(&client, span_take(&bytes, 1), 4 * SECOND);
    assert_expires_at(&client, 6 * SECOND, "frame did not end");
}

Test(ovx_session, a_queue_that_stays_full_closes_and_one_that_moves_does_not)
{
    open_both();
    for (int i = 0; i < OVX_QUEUE_SIZE; i++) {
        cr_assert_not(ovx_session_full(&server));
        queue(&server, OVX_LANE_STREAM, BYTES("x"), 1 * SECOND);
    }
    queue(&server, OVX_LANE_STREAM, BYTES("waits"), 2 * SECOND);
    assert_expires_at(&server, 6 * SECOND, "stayed full");
    output(&server, 5 * SECOND);
    assert_expires_at(&server, 10 * SECOND, "stayed full");
    output(&server, 5 * SECOND);
    assert_expires_at(&server, 15 * SECOND, "sent nothing");
}

Test(ovx_message, it_is_bincode_and_cannot_claim_more_than_it_has)
{
    struct ovx_message message;
    struct span bytes = support_unhex("02000000 0701000000000000 0200000000000000 5b5d");
    cr_assert(ovx_message_decode(bytes, &message));
    cr_assert(message.kind == OVX_REQUEST && message.id == 0x107);
    assert_bytes(message.body, BYTES("[]"));
    uint8_t header[OVX_MESSAGE_HEADER_SIZE];
    ovx_message_header(&message, header);
    assert_bytes((struct span){header, sizeof header}, (struct span){bytes.data, sizeof header});
    while (bytes.size--)
        cr_assert_not(ovx_message_decode(support_copy(bytes), &message));
    cr_assert_not(
        ovx_message_decode(support_unhex("02000000 0100000000000000 0000000000010000"), &message));
    cr_assert_not(
        ovx_message_decode(support_unhex("05000000 0100000000000000 0000000000000000"), &message));
}
