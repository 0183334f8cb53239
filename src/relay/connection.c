#include "relay/connection.h"

#include <sodium.h>

#include "relay/dialogue.h"
#include "relay/greeting.h"
#include "relay/pace.h"
#include "relay/shard.h"

struct rejection_mail {
    struct mail mail;
    uint64_t id;
    const char *why;
};

struct move_mail {
    struct mail mail;
    struct connection *connection;
};

static void enlist(struct connection *connection, struct shard *shard)
{
    connection->shard = shard;
    connection->id = ++shard->last_serial * MAX_SHARDS + shard->index;
    table_insert(&shard->connections_by_id, connection);
    list_append(&shard->connections, &connection->in_shard);
}

static void delist(struct connection *connection)
{
    struct shard *shard = connection->shard;
    list_remove(&shard->connections, &connection->in_shard);
    table_remove(&shard->connections_by_id, connection);
    shard->sockets--;
}

void connection_open(struct shard *shard, const struct arrival *arrival)
{
    struct connection *connection = memory_new(sizeof *connection);
    *connection = (struct connection){
        .socket = arrival->socket,
        .stage = STAGE_HANDSHAKE,
        .framing = arrival->framing,
        .peer = {.address = arrival->address, .port = arrival->port},
        .departed = arrival->departed,
        .context = arrival->context,
    };
    enlist(connection, shard);
    counter_add(shard->counters.connections_total, 1);
    session_accept(&connection->session, shard->now);

    if (arrival->dialled) {
        connection->upstream = memory_copy(&arrival->upstream, sizeof arrival->upstream);
        dialogue_dial(connection);
    } else if (arrival->framing == FRAMING_CAPTURE) {
        greeting_begin_capture(connection);
    } else if (arrival->framing == FRAMING_NOISE &&
               network_set_has(&shard->policy->proxy_from, &arrival->address)) {
        connection->stage = STAGE_PROXY;
    } else {
        connection_enter(connection);
    }
    inbound_resume(connection);
}

void connection_enter(struct connection *connection)
{
    struct shard *shard = connection->shard;
    connection->stage = STAGE_HANDSHAKE;
    if (!admission_enter(&shard->hub->admission, shard->policy, &connection->peer.address,
                         shard->now, &connection->seat))
        connection_close(connection, GOODBYE_FULL, "its address has too many connections");
    else if (connection->framing == FRAMING_BEAST)
        greeting_begin_beast(connection);
    else
        inbound_charge(connection, COST_OF_HANDSHAKE);
}

static void deliver_move(struct shard *shard, struct mail *mail)
{
    struct connection *connection = ((struct move_mail *)mail)->connection;
    enlist(connection, shard);
    outbound_wake(connection);
    inbound_resume(connection);
    free(mail);
}

void connection_move(struct connection *connection, struct shard *to)
{
    struct move_mail *move = memory_new(sizeof *move);
    *move = (struct move_mail){{.deliver = deliver_move}, connection};
    to->sockets++;
    delist(connection);
    shard_post(to, &move->mail);
}

static void count_session(const struct connection *connection, uint64_t step)
{
    struct counters *counters = &connection->shard->counters;
    if (connection->framing == FRAMING_NOISE)
        counter_add(&counters->sessions[connection->peer.role], step);
    else if (connection->framing == FRAMING_BEAST)
        counter_add(counters->beast_readers, step);
}

static void log_peer(const struct connection *connection, enum log_level level, const char *message,
                     const char *reason, const char *why)
{
    struct shard *shard = connection->shard;
    // Links are few, and a flood of other lines must not hide theirs.
    bool is_link = connection->upstream || connection->seat.role == ROLE_RELAY;
    // The cap on connections bounds these, and after an outage the operator wants them all.
    bool lasted = connection->stage == STAGE_OPEN && shard->now - connection->opened_at >= MINUTE;
    if (!lasted &&
        !log_limit_allows(is_link ? &shard->link_log_limit : &shard->log_limit, shard->now))
        return;
    const struct peer *peer = &connection->peer;
    struct address_text address = address_text(&peer->address);
    if (connection->upstream)
        address = endpoint_text(&connection->upstream->endpoint);
    struct key_text key = key_text(&peer->key);
    const struct log_field fields[] = {
        {"address", address.text},
        {"key", sodium_is_zero(peer->key.bytes, KEY_SIZE) ? NULL : key.text},
        {"role", peer->role ? role_name(peer->role) : NULL},
        {"reason", reason},
        {"detail", why},
    };
    log_event(level, message, fields, COUNT(fields));
}

void connection_establish(struct connection *connection)
{
    connection->stage = STAGE_OPEN;
    connection->session.welcomed = true;
    connection->opened_at = connection->shard->now;
    count_session(connection, 1);
    if (connection->peer.role == ROLE_RELAY || connection->peer.role == ROLE_MLAT)
        log_peer(connection, LOG_LEVEL_INFO, "connected", NULL, NULL);
}

struct connection *connection_find(const struct shard *shard, uint64_t id)
{
    return table_find(&shard->connections_by_id, &id);
}

// As a load balancer's health check does.
static bool left_without_a_word(const struct connection *connection, uint8_t ending)
{
    const struct session *session = &connection->session;
    return ending == ENDING_PEER_LEFT && connection->stage < STAGE_GREETING &&
           session->state == SESSION_AWAITING_PREAMBLE && session->have == 0;
}

static void record_ending(struct connection *connection, uint8_t ending, const char *why)
{
    struct shard *shard = connection->shard;
    bool was_open = connection->stage == STAGE_OPEN;
    bool is_normal = ending == ENDING_PEER_LEFT || ending == GOODBYE_LEAVING;
    counter_add(&shard->counters.disconnects_total[ending], 1);
    if (!left_without_a_word(connection, ending))
        log_peer(connection,
                 is_normal && !connection->upstream ? LOG_LEVEL_INFO : LOG_LEVEL_WARNING,
                 "disconnected", ending_name(ending), why);
    if (was_open)
        count_session(connection, (uint64_t)-1);
    admission_end_session(&shard->hub->admission, &connection->seat);
    if (connection->departed) {
        struct departure departure = {was_open ? shard->now - connection->opened_at : 0,
                                      connection->asked_wait, why};
        connection->departed(connection->context, &departure);
    }
}

static void shut(struct connection *connection)
{
    struct shard *shard = connection->shard;
    connection->stage = STAGE_CLOSED;
    sink_free(connection->sink);
    inbound_stop(connection);
    list_remove(&shard->flushing, &connection->out.in_flushing);
    if (connection->in.receiving || connection->out.sending)
        ring_shutdown(shard->ring, connection->socket, SHUT_RDWR);
    list_append(&shard->closed, &connection->in_closed);
}

void connection_close(struct connection *connection, uint8_t ending, const char *why)
{
    if (connection->stage < STAGE_PARTING)
        record_ending(connection, ending, why);
    if (connection->stage != STAGE_CLOSED)
        shut(connection);
}

void connection_part(struct connection *connection, uint8_t ending, struct span farewell,
                     const char *why)
{
    if (connection->stage >= STAGE_PARTING) {
        connection->heard_while_parting &= ending == GOODBYE_LEAVING;
        return;
    }
    if (connection->stage < STAGE_GREETING) {
        connection_close(connection, ending, why);
        return;
    }
    record_ending(connection, ending, why);
    connection->heard_while_parting = ending == GOODBYE_LEAVING && connection->stage == STAGE_OPEN;
    connection->stage = STAGE_PARTING;
    connection->parted_at = connection->shard->now;
    if (ending != GOODBYE_LEAVING)
        sink_free(connection->sink);
    else if (connection->sink)
        sink_unsubscribe(connection->sink);
    outbound_finish(connection, farewell);
}

uint32_t connection_wait_for(uint8_t reason)
{
    switch (reason) {
    case GOODBYE_VERSION:
        return DAY / SECOND;
    case GOODBYE_FULL:
        return 10 + randombytes_uniform(20);
    case GOODBYE_LEAVING:
        return 1 + randombytes_uniform(5);
    default:
        return 0;
    }
}

void connection_dismiss(struct connection *connection, uint8_t reason, const char *why)
{
    struct buffer farewell = {0};
    goodbye_encode(&farewell, (struct goodbye){reason, connection_wait_for(reason)});
    connection_part(connection, reason, buffer_span(&farewell), why);
    buffer_free(&farewell);
}

static void deliver_rejection(struct shard *shard, struct mail *mail)
{
    struct rejection_mail *rejection = (struct rejection_mail *)mail;
    struct connection *connection = connection_find(shard, rejection->id);
    if (connection)
        connection_dismiss(connection, GOODBYE_PROTOCOL, rejection->why);
    free(rejection);
}

void connection_reject(struct hub *hub, uint64_t id, const char *why)
{
    struct rejection_mail *rejection = memory_new(sizeof *rejection);
    *rejection = (struct rejection_mail){{.deliver = deliver_rejection}, id, why};
    shard_post(hub_holder(hub, id), &rejection->mail);
}

void connection_settle(struct connection *connection)
{
    if (connection->stage == STAGE_PARTING && connection->in.ended && connection->out.ended)
        shut(connection);
}

static const char *missed_deadline(const struct connection *connection)
{
    micros now = connection->shard->now;
    if (connection->out.sending && now - connection->out.began >= SESSION_MESSAGE_LIMIT)
        return "a send took over 30 s";
    // Once welcomed, a peer is late only while we are reading.
    if (connection->framing != FRAMING_NOISE ||
        (connection->session.welcomed && !connection->in.receiving))
        return NULL;
    return session_overdue(&connection->session, now);
}

void connection_check_deadlines(struct connection *connection)
{
    if (connection->stage >= STAGE_PARTING) {
        if (connection->stage == STAGE_PARTING &&
            connection->shard->now - connection->parted_at >= PARTING_LIMIT)
            shut(connection);
        return;
    }
    const char *missed = missed_deadline(connection);
    if (missed)
        connection_close(connection, ENDING_TIMEOUT, missed);
    else if (connection->stage == STAGE_OPEN)
        dialogue_keep_up(connection);
}

void connection_free_closed(struct shard *shard)
{
    list_for_each (connection, &shard->closed, struct connection, in_closed) {
        if (connection->in.receiving || connection->out.sending)
            continue;
        list_remove(&shard->closed, &connection->in_closed);
        admission_leave(&shard->hub->admission, &connection->seat);
        ring_close(shard->ring, connection->socket);
        delist(connection);
        inbound_free(&connection->in);
        outbound_free(&connection->out);
        session_free(&connection->session);
        free(connection->upstream);
        free(connection);
    }
}
