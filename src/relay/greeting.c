#include "relay/greeting.h"

#include <sys/param.h>

#include "relay/shard.h"
#include "wire/capture.h"

enum { KNOWN_STREAMS = STREAM_RAW | STREAM_DEDUP | STREAM_POSITIONS };

const struct refusal NO_REGION_SET = {GOODBYE_FULL, "all 64 region sets are in use"};
const struct refusal NO_RAW = {GOODBYE_REFUSED, "its key is not in --accept-raw"};

static const struct subscription EVERY_RECORD = {STREAM_RAW | STREAM_POSITIONS};

struct refusal greeting_read_subscribe(const struct connection *connection, struct span body,
                                       struct subscription *subscription)
{
    bool may_have_raw = policy_grants_raw(connection->shard->policy, &connection->peer);
    struct subscribe subscribe;
    if (!subscribe_decode(body, &subscribe))
        return (struct refusal){GOODBYE_PROTOCOL, "a Subscribe that is cut short or over 64 cells"};
    if (!region_from_cells(&subscription->region, subscribe.cells, subscribe.count,
                           may_have_raw ? FINEST_RESOLUTION : PUBLIC_RESOLUTION))
        return (struct refusal){GOODBYE_PROTOCOL, "a Subscribe with an invalid cell"};
    subscription->streams = subscribe.streams & KNOWN_STREAMS;
    return subscribe.streams & STREAM_RAW && !may_have_raw ? NO_RAW : (struct refusal){0};
}

// The last Subscribe behind Hello, or the default.
static struct refusal read_first_subscription(const struct connection *connection, struct span rest,
                                              struct subscription *subscription)
{
    bool may_have_raw = policy_grants_raw(connection->shard->policy, &connection->peer);
    *subscription = (struct subscription){may_have_raw ? STREAM_RAW : 0};
    struct refusal refusal = {0};
    for (struct record record; !refusal.reason && record_next(&rest, &record);) {
        if (record.kind == RECORD_SUBSCRIBE)
            refusal = greeting_read_subscribe(connection, record.body, subscription);
    }
    return refusal;
}

static struct refusal read_hello(struct connection *connection, struct record first,
                                 struct span rest, struct subscription *subscription)
{
    struct hello hello;
    if (first.kind != RECORD_HELLO || !hello_decode(first.body, &hello))
        return (struct refusal){GOODBYE_PROTOCOL, "its first record is no Hello"};
    if (hello.lowest > WIRE_VERSION || hello.highest < WIRE_VERSION)
        return (struct refusal){GOODBYE_VERSION, "it does not offer wire version 1"};
    if (hello.role < ROLE_FEEDER || hello.role >= ROLE_END)
        return (struct refusal){GOODBYE_PROTOCOL, "an unknown role"};
    connection->peer.role = hello.role;
    if (hello.role == ROLE_SUBSCRIBER || hello.role == ROLE_MLAT) {
        struct refusal refusal = read_first_subscription(connection, rest, subscription);
        if (refusal.reason)
            return refusal;
    }
    const char *why = policy_refusal(connection->shard->policy, &connection->peer);
    return (struct refusal){why ? GOODBYE_REFUSED : 0, why};
}

static const char *find_strain(const struct connection *connection)
{
    const struct shard *shard = connection->shard;
    const struct peer *peer = &connection->peer;
    if (peer->role == ROLE_FEEDER)
        return counter_get(shard->counters.crowded_shards) ? "the identity table is full" : NULL;
    return shard_is_saturated(shard) && !policy_lists(shard->policy, peer)
               ? "the relay is saturated"
               : NULL;
}

static struct refusal take_room(struct connection *connection,
                                const struct subscription *subscription)
{
    struct shard *shard = connection->shard;
    uint8_t role = connection->peer.role;
    if (shard->stopping || (shard->drained_by && (role == ROLE_FEEDER || role == ROLE_SUBSCRIBER)))
        return (struct refusal){GOODBYE_LEAVING, "the relay is draining"};
    const char *why = find_strain(connection);
    if (!why)
        why =
            admission_begin_session(&shard->hub->admission, shard->policy, role, &connection->seat);
    if (why)
        return (struct refusal){GOODBYE_FULL, why};
    if (role == ROLE_RELAY)
        inbound_begin_link(&connection->in);
    if (role == ROLE_FEEDER)
        return (struct refusal){0};
    sink_new(connection);
    return sink_subscribe(connection->sink, subscription) ? (struct refusal){0} : NO_REGION_SET;
}

static void say_welcome(struct connection *connection)
{
    struct buffer records = {0};
    welcome_encode(&records, WIRE_VERSION);
    outbound_say(connection, &records);
}

void greeting_state_terms(struct connection *connection)
{
    const struct policy *policy = connection->shard->policy;
    struct rate_limit limit = {UINT32_MAX, UINT32_MAX};
    // A little under our own limit, which also counts the framing.
    uint64_t rate = policy->max_feeder_bytes_per_sec - policy->max_feeder_bytes_per_sec / 64;
    if (rate)
        limit = (struct rate_limit){(uint32_t)MIN(rate, UINT32_MAX),
                                    (uint32_t)MIN(MAX(2 * rate, MAX_PLAINTEXT), UINT32_MAX)};
    struct buffer records = {0};
    rate_limit_encode(&records, limit);
    relay_list_encode(&records, policy->advertised.items, policy->advertised.count);
    outbound_say(connection, &records);
    connection->terms = connection->shard->terms;
}

void greeting_turn_away(struct connection *connection, struct refusal refusal)
{
    const struct contact_set *others = &connection->shard->policy->advertised;
    if (others->count == 0 || connection->framing != FRAMING_NOISE) {
        connection_dismiss(connection, refusal.reason, refusal.why);
        return;
    }
    if (connection->stage == STAGE_GREETING)
        say_welcome(connection);
    struct buffer redirect = {0};
    redirect_encode(&redirect, connection_wait_for(refusal.reason), others->items, others->count);
    connection_part(connection, refusal.reason, buffer_span(&redirect), refusal.why);
    buffer_free(&redirect);
}

void greeting_take_hello(struct connection *connection, struct record first, struct span rest)
{
    struct subscription subscription = EVERY_RECORD;
    struct refusal refusal = read_hello(connection, first, rest, &subscription);
    if (refusal.reason) {
        connection_dismiss(connection, refusal.reason, refusal.why);
        return;
    }
    refusal = take_room(connection, &subscription);
    if (refusal.reason) {
        greeting_turn_away(connection, refusal);
        return;
    }
    say_welcome(connection);
    connection_establish(connection);
    if (connection->peer.role == ROLE_FEEDER)
        greeting_state_terms(connection);
}

static struct refusal read_welcome(const struct connection *connection, struct record first)
{
    uint16_t version;
    if (first.kind != RECORD_WELCOME || !welcome_decode(first.body, &version))
        return (struct refusal){GOODBYE_PROTOCOL, "its first record is no Welcome"};
    if (version != WIRE_VERSION)
        return (struct refusal){GOODBYE_VERSION, "it chose a version that we did not offer"};
    const char *why = policy_ban(connection->shard->policy, &connection->peer);
    return (struct refusal){why ? GOODBYE_REFUSED : 0, why};
}

static void establish_or_refuse(struct connection *connection,
                                const struct subscription *subscription, struct refusal refusal)
{
    if (!refusal.reason)
        refusal = take_room(connection, subscription);
    if (refusal.reason)
        connection_dismiss(connection, refusal.reason, refusal.why);
    else
        connection_establish(connection);
}

void greeting_take_welcome(struct connection *connection, struct record first)
{
    establish_or_refuse(connection, &EVERY_RECORD, read_welcome(connection, first));
}

void greeting_begin_beast(struct connection *connection)
{
    connection->peer.role = ROLE_SUBSCRIBER;
    connection->out.began = connection->shard->now;
    const char *why = policy_ban(connection->shard->policy, &connection->peer);
    establish_or_refuse(connection, &(struct subscription){STREAM_DEDUP},
                        (struct refusal){why ? GOODBYE_REFUSED : 0, why});
}

// The operator asked for it, so no limit applies.
void greeting_begin_capture(struct connection *connection)
{
    connection->peer.role = ROLE_SUBSCRIBER;
    capture_encode_header(&connection->out.pending);
    outbound_wake(connection);
    sink_new(connection);
    sink_subscribe(connection->sink, &EVERY_RECORD);
    connection_establish(connection);
}
