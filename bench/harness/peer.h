// Very many sessions with one relay, on one thread. Unlike client/connection.h, it can work out
// handshakes ahead of time and does little at each poll, so that sends stay on time.
#pragma once

#include "client/lookup.h"
#include "wire/session.h"

enum peer_state { PEER_CLOSED, PEER_GREETING, PEER_UP, PEER_LEAVING };

struct peer {
    struct crowd *crowd;
    const struct identity *identity;
    const struct subscribe *subscribe; // or NULL
    enum peer_state state;
    int socket;
    bool watching_output;
    struct session session;
    struct buffer output; // what the kernel has not taken, from `output_at`
    size_t output_at;
};

// Each may be NULL.
struct crowd_handlers {
    void (*welcomed)(struct crowd *crowd, size_t index);
    void (*received)(struct crowd *crowd, size_t index, struct record record);
    // `why` is NULL after peer_leave.
    void (*closed)(struct crowd *crowd, size_t index, enum peer_state was, const char *why);
};

struct crowd {
    const struct crowd_handlers *handlers;
    enum role role;
    struct key relay;
    union socket_address address;
    int poller; // readable when crowd_poll has work
    struct peer *peers;
    size_t count, up;
    uint64_t waiting_bytes;
    struct buffer frame, input;
};

// The caller then gives each peer its identity. Call crowd_free whatever the result.
bool crowd_init(struct crowd *crowd, const struct contact *relay, enum role role, size_t count,
                const struct crowd_handlers *handlers, struct error *error);
// Both also for one that is all zeros.
void crowd_hang_up(struct crowd *crowd);
void crowd_free(struct crowd *crowd);
void crowd_poll(struct crowd *crowd);
// Sends heartbeats, and closes peers that have had no Welcome for `patience`.
void crowd_tend(struct crowd *crowd, micros patience);

// The costly half of a handshake, for a later peer_dial. From any thread.
struct opening {
    struct session session;
    struct buffer bytes;
};
void peer_prepare(const struct peer *peer, struct opening *opening);
// Empties the opening, which may be all zeros.
void peer_dial(struct peer *peer, struct opening *opening);
// Whole records, as one message. The peer must be up.
void peer_send(struct peer *peer, struct span records);
// Ends our side once all is sent, and waits for the relay to end its own.
void peer_leave(struct peer *peer);
// Closes at once, and calls no handler.
void peer_drop(struct peer *peer);
