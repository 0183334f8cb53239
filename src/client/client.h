// A session with one relay that comes back by itself: dial, connection, backoff, and again.
#pragma once

#include "client/connection.h"

struct client_settings {
    struct contact relay;
    const struct identity *identity; // must outlive the client
    enum role role;
    const struct subscribe *subscribe; // or NULL; must outlive the client
    bool public_only;                  // as in struct dial_target
    micros first_wait;                 // before the first try
};

// As struct connection_handlers, and only `lost` may free the client. `received` and
// `lost` may be NULL.
struct client_handlers {
    loop_callback *welcomed;
    void (*received)(void *context, struct span records);
    // After each try that fails and each session that ends. The next try comes after `wait`.
    void (*lost)(void *context, const struct connection_end *end, micros wait);
};

struct client;
struct client *client_new(uv_loop_t *loop, const struct client_settings *settings,
                          const struct client_handlers *handlers, void *context);
// Takes NULL too.
void client_free(struct client *client);

// From `welcomed` until `lost`; otherwise NULL.
struct connection *client_connection(const struct client *client);
// As connection_send. Fails while there is no session.
bool client_send(struct client *client, struct span records);
// The address of the current or last session.
struct address client_peer(const struct client *client);

// The line that every command logs from `lost`.
void client_log_loss(const struct contact *relay, const struct connection_end *end, micros wait);
