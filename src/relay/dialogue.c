#include "relay/dialogue.h"

#include <stdio.h>

#include "relay/greeting.h"
#include "relay/pace.h"
#include "relay/shard.h"
#include "wire/beast.h"

void dialogue_dial(struct connection *connection)
{
    struct shard *shard = connection->shard;
    connection->peer.role = ROLE_RELAY;
    connection->peer.key = connection->upstream->key;
    if (session_connect(&connection->session, &shard->policy->keyring.identities[0],
                        &connection->peer.key, shard->now, &connection->out.pending))
        outbound_wake(connection);
    else
        connection_close(connection, ENDING_HANDSHAKE, connection->session.fault);
}

void dialogue_greet(struct connection *connection)
{
    struct buffer records = {0};
    hello_encode(&records, (struct hello){WIRE_VERSION, WIRE_VERSION, ROLE_RELAY});
    outbound_say(connection, &records);
    connection->stage = STAGE_GREETING;
}

void dialogue_answer(struct connection *connection)
{
    struct shard *shard = connection->shard;
    if (!session_answer(&connection->session, shard->policy->keyring, shard->now,
                        &connection->out.pending)) {
        connection_close(connection, ENDING_HANDSHAKE, connection->session.fault);
        return;
    }
    connection->peer.key = connection->session.peer;
    connection->stage = STAGE_GREETING;
    // A feeder's batches are then read, verified and judged in one core's cache.
    connection_move(connection,
                    hub_owner(shard->hub, hub_hash_signer(shard->hub, &connection->peer.key)));
}

static bool may_publish(const struct peer *peer, const struct form *form)
{
    if (peer->role == ROLE_RELAY)
        return true;
    uint8_t publisher = form->kind == RECORD_POSITIONS ? ROLE_MLAT : ROLE_FEEDER;
    return form->kind != RECORD_RELAY_BATCH && peer->role == publisher &&
           key_equal(&peer->key, form->key);
}

static void take_signed(struct connection *connection, struct envelope *message,
                        struct record record)
{
    struct shard *shard = connection->shard;
    if (shard->deaf || (record.kind == RECORD_RELAY_BATCH && connection->peer.role == ROLE_RELAY))
        return;
    struct form form;
    bool decoded = form_decode(record, &form);
    if (!decoded || !may_publish(&connection->peer, &form)) {
        counter_add(&counters_results(&shard->counters, record.kind)[RESULT_INVALID], 1);
        connection_dismiss(connection, GOODBYE_PROTOCOL,
                           decoded ? "a record that it may not publish" : "a form cut short");
        return;
    }
    struct span whole = record_whole(record);
    uint64_t signer_hash = hub_hash_signer(shard->hub, form.key);
    if (connection->in.link)
        inbound_note_signer(connection, signer_hash);
    else if (whole.size < COST_OF_SIGNED_RECORD)
        inbound_charge(connection, COST_OF_SIGNED_RECORD - whole.size);
    // A small record must not pin a large message.
    struct envelope *envelope =
        whole.size == message->size ? envelope_share(message) : envelope_copy(whole);
    envelope->source = connection->id;
    envelope->first_hand = !connection->in.link;
    envelope->arrived_at = shard->now;
    ingest_submit(shard, envelope, signer_hash);
}

void dialogue_apply_request(struct connection *connection)
{
    struct sink *sink = connection->sink;
    micros now = connection->shard->now;
    // Ticks come a little late, and the second must not run out.
    if (!sink->requested || now - sink->resubscribed_at < SECOND - SHARD_TICK)
        return;
    struct subscription *requested = sink->requested;
    sink->requested = NULL;
    sink->resubscribed_at = now;
    if (!sink_subscribe(sink, requested))
        greeting_turn_away(connection, NO_REGION_SET);
    free(requested);
}

static void take_subscribe(struct connection *connection, struct span body)
{
    struct subscription subscription;
    struct refusal refusal = greeting_read_subscribe(connection, body, &subscription);
    if (refusal.reason) {
        connection_dismiss(connection, refusal.reason, refusal.why);
        return;
    }
    free(connection->sink->requested);
    connection->sink->requested = memory_copy(&subscription, sizeof subscription);
    dialogue_apply_request(connection);
}

static void take_goodbye(struct connection *connection, struct span body)
{
    struct goodbye goodbye = {0};
    goodbye_decode(body, &goodbye);
    char why[64];
    snprintf(why, sizeof why, "it said Goodbye (%s)", goodbye_reason_name(goodbye.reason));
    connection->asked_wait = goodbye.wait_s * SECOND;
    connection_close(connection, ENDING_PEER_LEFT, why);
}

static void take_redirect(struct connection *connection, struct span body)
{
    struct redirect redirect = {0};
    redirect_decode(body, &redirect);
    connection->asked_wait = redirect.wait_s * SECOND;
    connection_close(connection, ENDING_PEER_LEFT, "it sent us elsewhere");
}

static void take_record(struct connection *connection, struct envelope *message,
                        struct record record)
{
    bool subscribes = connection->stage == STAGE_OPEN && connection->sink && !connection->in.link;
    if (form_is_signed_kind(record.kind))
        take_signed(connection, message, record);
    else if (record.kind == RECORD_SUBSCRIBE && subscribes)
        take_subscribe(connection, record.body);
    else if (record.kind == RECORD_GOODBYE)
        take_goodbye(connection, record.body);
    else if (record.kind == RECORD_REDIRECT && connection->upstream)
        take_redirect(connection, record.body);
    else if (record.kind & RECORD_CRITICAL)
        connection_dismiss(connection, GOODBYE_PROTOCOL, "an unknown critical record");
}

static void take_first_record(struct connection *connection, struct record record, struct span rest)
{
    if (!connection->upstream)
        greeting_take_hello(connection, record, rest);
    else if (record.kind == RECORD_GOODBYE)
        take_goodbye(connection, record.body);
    else
        greeting_take_welcome(connection, record);
}

static void take_records(struct connection *connection, struct envelope *message)
{
    struct span rest = envelope_span(message);
    bool greeted = false; // in this message, whose Subscribes then are applied already
    for (struct record record; connection_is_heard(connection) && record_next(&rest, &record);) {
        if (connection->stage == STAGE_GREETING) {
            take_first_record(connection, record, rest);
            greeted = true;
        } else if (!greeted || record.kind != RECORD_SUBSCRIBE) {
            take_record(connection, message, record);
        }
    }
    if (rest.size && connection_is_heard(connection))
        connection_dismiss(connection, GOODBYE_PROTOCOL, "a record cut short");
}

void dialogue_take_message(struct connection *connection, struct span sealed)
{
    struct envelope *message = envelope_new(sealed.size - AEAD_TAG_SIZE);
    // Opening a message takes time however small it is.
    if (message->size < COST_OF_MESSAGE)
        inbound_charge(connection, COST_OF_MESSAGE - message->size);
    if (session_open(&connection->session, sealed, message->bytes))
        take_records(connection, message);
    else
        connection_close(connection, ENDING_DECRYPTION, connection->session.fault);
    envelope_release(message);
}

void dialogue_keep_up(struct connection *connection)
{
    struct shard *shard = connection->shard;
    if (connection->framing == FRAMING_BEAST && !connection->out.pending.size &&
        shard->now - connection->out.began >= SESSION_HEARTBEAT_AFTER) {
        beast_encode_keep_alive(&connection->out.pending);
        outbound_wake(connection);
    } else if (connection->peer.role == ROLE_FEEDER && connection->terms != shard->terms) {
        greeting_state_terms(connection);
    } else if (connection->framing == FRAMING_NOISE &&
               session_owes_heartbeat(&connection->session, shard->now)) {
        struct buffer records = {0};
        heartbeat_encode(&records);
        outbound_say(connection, &records);
    }
}

static bool reads_raw(const struct sink *sink)
{
    return sink && (sink->streams | (sink->requested ? sink->requested->streams : 0)) & STREAM_RAW;
}

void dialogue_review(struct connection *connection)
{
    const struct policy *policy = connection->shard->policy;
    const struct peer *peer = &connection->peer;
    if (connection->upstream && !contact_set_has(&policy->upstreams, connection->upstream))
        connection_dismiss(connection, GOODBYE_LEAVING, "it is no longer in --upstream");
    if (connection->stage != STAGE_OPEN || connection->framing == FRAMING_CAPTURE)
        return;
    const char *why =
        connection->upstream ? policy_ban(policy, peer) : policy_refusal(policy, peer);
    if (!why && reads_raw(connection->sink) && !policy_grants_raw(policy, peer))
        why = NO_RAW.why;
    if (why)
        connection_dismiss(connection, GOODBYE_REFUSED, why);
}

bool dialogue_send_elsewhere(struct connection *connection)
{
    uint8_t role = connection->peer.role;
    if (connection->stage != STAGE_OPEN || connection->framing != FRAMING_NOISE ||
        (role != ROLE_FEEDER && role != ROLE_SUBSCRIBER))
        return false;
    greeting_turn_away(connection, (struct refusal){GOODBYE_LEAVING, "the relay is draining"});
    return true;
}
