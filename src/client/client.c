#include "client/client.h"

#include "base/log.h"
#include "base/memory.h"
#include "client/backoff.h"
#include "client/dial.h"

struct client {
    uv_loop_t *loop;
    struct client_settings settings;
    struct client_handlers handlers;
    void *context;
    struct timer *retry;
    struct backoff backoff;
    struct dial *dial;
    struct connection *connection;
    struct address peer;
    bool welcomed;
};

static void on_welcomed(void *context)
{
    struct client *client = context;
    client->welcomed = true;
    client->handlers.welcomed(client->context);
}

static void on_received(void *context, struct span records)
{
    struct client *client = context;
    if (client->handlers.received)
        client->handlers.received(client->context, records);
}

static void on_ended(void *context, const struct connection_end *end)
{
    struct client *client = context;
    connection_free(client->connection);
    client->connection = NULL;
    client->welcomed = false;
    micros wait = backoff_next(&client->backoff, end->lasted, end->asked_wait);
    timer_once(client->retry, wait);
    if (client->handlers.lost)
        client->handlers.lost(client->context, end, wait);
}

static void on_dialled(void *context, const struct dial_result *result)
{
    static const struct connection_handlers handlers = {on_welcomed, on_received, on_ended};
    struct client *client = context;
    const struct client_settings *settings = &client->settings;
    client->dial = NULL;
    if (result->descriptor < 0) {
        on_ended(client, &(struct connection_end){result->error});
        return;
    }
    struct greeting greeting = {settings->identity, settings->relay.key, settings->role,
                                settings->subscribe};
    client->peer = result->peer;
    client->connection =
        connection_new(client->loop, result->descriptor, &greeting, &handlers, client);
}

static void on_retry(void *context)
{
    struct client *client = context;
    struct dial_target target = {client->settings.relay.endpoint, client->settings.public_only};
    client->dial = dial_start(client->loop, &target, on_dialled, client);
}

struct client *client_new(uv_loop_t *loop, const struct client_settings *settings,
                          const struct client_handlers *handlers, void *context)
{
    struct client *client = memory_new(sizeof *client);
    *client = (struct client){loop, *settings, *handlers, context};
    client->retry = timer_new(loop, on_retry, client);
    timer_once(client->retry, settings->first_wait);
    return client;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    dial_cancel(client->dial);
    connection_free(client->connection);
    timer_free(client->retry);
    free(client);
}

struct connection *client_connection(const struct client *client)
{
    return client->welcomed ? client->connection : NULL;
}

bool client_send(struct client *client, struct span records)
{
    return client->welcomed && connection_send(client->connection, records);
}

struct address client_peer(const struct client *client)
{
    return client->peer;
}

void client_log_loss(const struct contact *relay, const struct connection_end *end, micros wait)
{
    log_warning("%s relay %s: %s; next try in %.0f s", end->lasted ? "lost" : "cannot reach",
                endpoint_text(&relay->endpoint).text, end->why.text, (double)wait / SECOND);
}
