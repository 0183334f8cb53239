// One socket on one shard, from its arrival to its close.
#pragma once

#include "relay/admission.h"
#include "relay/arrival.h"
#include "relay/counters.h"
#include "relay/inbound.h"
#include "relay/outbound.h"

struct hub;
struct shard;
struct sink;

#define PARTING_LIMIT (5 * SECOND)

enum stage {
    STAGE_PROXY, // awaits a PROXY header
    STAGE_HANDSHAKE,
    STAGE_GREETING, // awaits Hello, or Welcome if we dialled
    STAGE_OPEN,
    STAGE_PARTING, // sends what is left, half-closes, and waits for the peer to close
    STAGE_CLOSED,  // waits for the kernel to give back its buffers
};

struct connection {
    struct shard *shard;
    uint64_t id; // never 0 or reused; modulo MAX_SHARDS it is the shard's index
    int socket;
    enum stage stage;
    enum framing framing;
    struct inbound in;
    struct session session;
    struct peer peer;
    struct seat seat;
    struct sink *sink;        // of a peer that reads
    struct outbound out;      // reading uses only what lies before this
    struct contact *upstream; // of a link that we dialled
    uint64_t terms;           // the shard's, when a feeder was last told them
    micros opened_at, parted_at;
    micros asked_wait;
    bool heard_while_parting;
    void (*departed)(void *context, const struct departure *departure);
    void *context;
    struct table_entry entry;
    struct link in_shard, in_closed;
};

void connection_open(struct shard *shard, const struct arrival *arrival);
// Takes its seat, once its true address is known.
void connection_enter(struct connection *connection);
// Hands it to a shard, which sends what is pending and reads on. It must be in no queue, and the
// kernel must hold no request of its.
void connection_move(struct connection *connection, struct shard *to);
// Begins STAGE_OPEN.
void connection_establish(struct connection *connection);
// NULL if it has been freed.
struct connection *connection_find(const struct shard *shard, uint64_t id);

// Whether its input goes to its session.
static inline bool connection_is_heard(const struct connection *connection)
{
    if (connection->stage == STAGE_PARTING)
        return connection->heard_while_parting;
    return connection->stage > STAGE_PROXY && connection->stage < STAGE_PARTING;
}

// These end a connection, count it and log why. The first cause is the one that counts. It stays
// in memory until connection_free_closed.
void connection_close(struct connection *connection, uint8_t ending, const char *why);
// Sends `farewell` as its last record. With GOODBYE_LEAVING nothing is lost: what was queued for
// the peer goes first, and what the peer still publishes is taken.
void connection_part(struct connection *connection, uint8_t ending, struct span farewell,
                     const char *why);
// Parts with Goodbye, and a wait that suits the reason.
void connection_dismiss(struct connection *connection, uint8_t reason, const char *why);
// In seconds, and spread, so that peers who leave together do not return together.
uint32_t connection_wait_for(uint8_t reason);
// From any shard: dismisses it with GOODBYE_PROTOCOL. `why` must be a literal.
void connection_reject(struct hub *hub, uint64_t id, const char *why);

// Closes a parting connection once both directions have ended.
void connection_settle(struct connection *connection);
// Call about once a second.
void connection_check_deadlines(struct connection *connection);
void connection_free_closed(struct shard *shard);
