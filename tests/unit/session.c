#include "session_end.h"
#include "support.h"

#define START HOUR

static struct end client, relay;
static struct identity client_identity, relay_identities[2];

static void dial(const struct key *key)
{
    session_free(&client.session);
    session_free(&relay.session);
    client.sent.size = relay.sent.size = 0;
    session_accept(&relay.session, now);
    cr_assert(session_connect(&client.session, &client_identity, key, now, &client.sent));
}

static void set_up(void)
{
    now = START;
    identity_generate(&client_identity);
    identity_generate(&relay_identities[0]);
    identity_generate(&relay_identities[1]);
    relay.keyring = (struct keyring){relay_identities, 2};
    dial(&relay_identities[0].key);
}

TestSuite(session, .init = set_up);

static bool deliver_all(struct end *from, struct end *to, size_t piece_size)
{
    while (from->sent.size) {
        if (!deliver(from, to, piece_size))
            return false;
    }
    return true;
}

static bool answer(void)
{
    return relay.session.state == SESSION_OWING_SECOND &&
           session_answer(&relay.session, relay.keyring, now, &relay.sent);
}

static bool shake_hands(size_t piece_size)
{
    return deliver_all(&client, &relay, piece_size) && answer() &&
           deliver_all(&relay, &client, piece_size) && client.session.state == SESSION_ESTABLISHED;
}

static void welcome(void)
{
    cr_assert(shake_hands(SIZE_MAX));
    client.session.welcomed = relay.session.welcomed = true;
}

static void assert_overdue_from(const struct end *end, micros deadline, const char *why)
{
    cr_assert_null(session_overdue(&end->session, deadline - 1), "too early for \"%s\"", why);
    assert_text(session_overdue(&end->session, deadline), why);
}

Test(session, opens_with_the_preamble_and_proves_both_keys)
{
    assert_bytes((struct span){client.sent.data, 8}, BYTES("TALY\1\1\0\0"));
    cr_assert_arr_eq(client.sent.data + 8, relay_identities[0].hint, HINT_SIZE);
    cr_assert(client.sent.size == 16 + 2 + 128 && shake_hands(SIZE_MAX));
    cr_assert(key_equal(&relay.session.peer, &client_identity.key));
    cr_assert(key_equal(&client.session.peer, &relay_identities[0].key));
}

Test(session, the_handshake_may_come_in_pieces_of_any_size)
{
    for (size_t piece_size = 1; piece_size <= 146; piece_size++) {
        dial(&relay_identities[0].key);
        cr_assert(shake_hands(piece_size), "pieces of %zu", piece_size);
    }
}

Test(session, messages_arrive_whole_and_in_order_however_they_are_split)
{
    struct random random = {1};
    static const size_t sizes[] = {0, 1, 0, 15, 16, 17, 300, MAX_PLAINTEXT, 0, 5000};
    welcome();
    for (int round = 0; round < 24; round++) {
        struct end *from = round % 2 ? &client : &relay, *to = round % 2 ? &relay : &client;
        struct span all = support_random(&random, MAX_PLAINTEXT + 5349), rest = all;
        for (size_t i = 0; i < COUNT(sizes); i++) {
            struct span parts[2] = {[1] = span_take(&rest, sizes[i])};
            parts[0] = span_take(&parts[1], random_below(&random, sizes[i] + 1));
            session_seal(&from->session, parts, 2, now, &from->sent);
        }
        to->heard.size = to->messages = 0;
        while (from->sent.size)
            cr_assert(deliver(from, to, random_below(&random, 1 << random_below(&random, 18))));
        assert_bytes(buffer_span(&to->heard), all);
        cr_assert_eq(to->messages, COUNT(sizes));
        cr_assert_null(to->session.partial, "an idle session holds no buffer");
    }
}

Test(session, a_relay_answers_to_each_key_until_it_drops_it)
{
    dial(&relay_identities[1].key);
    welcome();
    relay.keyring.count = 1;
    say(&client, BYTES("still here"));
    cr_assert(deliver_all(&client, &relay, SIZE_MAX) && relay.messages == 1);

    dial(&relay_identities[1].key);
    cr_assert_not(deliver(&client, &relay, PREAMBLE_SIZE));
    assert_text(relay.session.fault, "dialled a key that is not ours");
}

Test(session, a_key_dropped_while_the_answer_waits_is_not_used)
{
    dial(&relay_identities[1].key);
    cr_assert(deliver_all(&client, &relay, SIZE_MAX));
    relay.keyring.count = 1;
    cr_assert(!answer() && relay.sent.size == 0);
}

Test(session, a_change_to_any_byte_of_the_handshake_fails_with_no_answer)
{
    for (size_t at = 0; at < 146; at++) {
        dial(&relay_identities[0].key);
        client.sent.data[at] ^= 1;
        cr_assert(!shake_hands(SIZE_MAX) && relay.session.fault && !relay.sent.size, "%zu", at);
    }
    for (size_t at = 0; at < 50; at++) {
        dial(&relay_identities[0].key);
        cr_assert(deliver_all(&client, &relay, SIZE_MAX) && answer());
        relay.sent.data[at] ^= 1;
        cr_assert_not(deliver_all(&relay, &client, SIZE_MAX), "%zu", at);
    }
}

Test(session, the_reserved_bytes_are_not_checked)
{
    struct noise_handshake handshake;
    struct noise_pair pair = client.session.handshake->s;
    uint8_t *opening = client.sent.data;
    opening[6] = opening[7] = 0xff;
    noise_initialize(&handshake, (struct span){opening, PREAMBLE_SIZE}, &pair,
                     relay_identities[0].noise_public, (uint8_t[KEY_SIZE]){9});
    cr_assert(noise_write_first(&handshake, (struct span){client_identity.key.bytes, KEY_SIZE},
                                opening + PREAMBLE_SIZE + 2));
    cr_assert(deliver_all(&client, &relay, SIZE_MAX) && answer());
}

Test(session, a_client_cannot_claim_anothers_key)
{
    client_identity.key = relay_identities[1].key;
    dial(&relay_identities[0].key);
    cr_assert_not(shake_hands(SIZE_MAX));
    assert_text(relay.session.fault, "claimed a key that is not the handshake's");
}

Test(session, another_protocol_fails_at_its_first_byte)
{
    cr_assert_not(take(&relay, BYTES("G")));
    assert_text(relay.session.fault, "not a Tally preamble");
}

Test(session, a_client_may_not_speak_before_the_answer)
{
    buffer_put_be(&client.sent, 1, 0);
    cr_assert_not(deliver_all(&client, &relay, SIZE_MAX));
}

Test(session, an_unusable_key_is_not_dialled)
{
    session_free(&client.session);
    cr_assert_not(
        session_connect(&client.session, &client_identity, &(struct key){0}, now, &relay.sent));
    cr_assert_eq(relay.sent.size, 0);
}

Test(session, a_replayed_reflected_or_tagless_message_fails)
{
    welcome();
    say(&client, BYTES("once"));
    struct span frame = support_copy(buffer_span(&client.sent));
    cr_assert(take(&relay, frame));
    cr_assert_not(take(&relay, frame));
    cr_assert_not(take(&client, frame));
    dial(&relay_identities[0].key);
    welcome();
    cr_assert_not(take(&relay, BYTES("\0\17")));
}

Test(session, welcome_is_due_15_s_after_the_start_whatever_arrives)
{
    now += 14 * SECOND;
    cr_assert(shake_hands(1));
    session_excuse(&relay.session, 10 * SECOND);
    assert_overdue_from(&relay, START + 15 * SECOND, "no Welcome within 15 s");
    assert_overdue_from(&client, START + 15 * SECOND, "no Welcome within 15 s");
    cr_assert_not(session_owes_heartbeat(&relay.session, START + MINUTE));
}

Test(session, a_message_has_30_s_from_its_first_byte_however_it_trickles)
{
    welcome();
    say(&client, BYTES("one"));
    say(&client, BYTES("two"));
    now = START + 50 * SECOND;
    for (int i = 0; i < 20; i++, now += SECOND) {
        cr_assert(deliver(&client, &relay, 1));
        assert_overdue_from(&relay, START + 80 * SECOND, "a message took over 30 s to arrive");
    }
    cr_assert(deliver(&client, &relay, 2) && relay.messages == 1);
    assert_overdue_from(&relay, now + 30 * SECOND, "a message took over 30 s to arrive");
    cr_assert(deliver_all(&client, &relay, SIZE_MAX));
    assert_overdue_from(&relay, now + 120 * SECOND, "silent for 120 s");
}

Test(session, heartbeats_keep_an_idle_session_and_sending_alone_does_not)
{
    welcome();
    for (; now <= START + 10 * MINUTE; now += SECOND) {
        cr_assert_null(session_overdue(&relay.session, now));
        if (session_owes_heartbeat(&client.session, now))
            say(&client, BYTES("\5\0\0"));
        cr_assert(deliver_all(&client, &relay, SIZE_MAX));
    }
    cr_assert_eq(relay.messages, 20);
    cr_assert(session_owes_heartbeat(&relay.session, START + 30 * SECOND));
    assert_overdue_from(&client, START + 120 * SECOND, "silent for 120 s");
}

Test(session, the_peers_timers_stand_still_while_we_do_not_read)
{
    welcome();
    session_excuse(&client.session, HOUR);
    assert_overdue_from(&client, START + HOUR + 120 * SECOND, "silent for 120 s");
    cr_assert(session_owes_heartbeat(&client.session, START + 30 * SECOND));
    say(&client, BYTES("slow"));
    cr_assert(deliver(&client, &relay, 5));
    session_excuse(&relay.session, HOUR);
    assert_overdue_from(&relay, START + HOUR + 30 * SECOND, "a message took over 30 s to arrive");
}
