// One session with a relay, over a connected socket: the handshake, Hello and Welcome, heartbeats,
// deadlines, Goodbye and Redirect. Most callers want client/client.h, which also dials and retries.
#pragma once

#include "client/loop.h"
#include "wire/session.h"

// What may wait to be sent, beyond what the kernel holds.
enum { CONNECTION_MAX_OUTPUT = 256 << 10 };

struct greeting {
    const struct identity *identity; // must outlive the connection
    struct key relay;
    enum role role;
    const struct subscribe *subscribe; // goes behind Hello, unless NULL; must outlive it too
};

struct connection_end {
    struct error why;
    micros lasted;     // since Welcome, or 0 if there was none
    micros asked_wait; // by Goodbye or Redirect, or 0
    uint8_t goodbye;   // its reason, or 0
    bool redirected;
};

// None is called from within a function of this header, and only `ended` may free the connection.
struct connection_handlers {
    loop_callback *welcomed;
    // Whole records, for record_next: all that one wake-up read after Welcome, of every kind.
    void (*received)(void *context, struct span records);
    // The last call. The owner must free the connection.
    void (*ended)(void *context, const struct connection_end *end);
};

struct connection;
// Takes the descriptor.
struct connection *connection_new(uv_loop_t *loop, int descriptor, const struct greeting *greeting,
                                  const struct connection_handlers *handlers, void *context);
// Sends whole records, MAX_PLAINTEXT bytes at most, as one message. Fails, and sends nothing,
// before Welcome and while CONNECTION_MAX_OUTPUT bytes wait.
bool connection_send(struct connection *connection, struct span records);
// Bytes that the kernel has not taken yet.
size_t connection_waiting(const struct connection *connection);
// Stops or resumes reading, for an owner whose own output is full. The relay's deadlines wait.
void connection_pause(struct connection *connection, bool paused);
// Says Goodbye if the session is up, hands the kernel what it will take, and closes. Takes NULL.
void connection_free(struct connection *connection);
