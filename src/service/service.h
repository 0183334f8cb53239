// The relay as a process: the control thread, which listens, dials and answers the operator.
#pragma once

#include "service/bans.h"
#include "service/door.h"
#include "service/settings.h"
#include "service/upstreams.h"
#include "status/site.h"

// What the control thread tells /metrics: X(type, name, help)
#define SERVICE_FIGURES(X)                                                                         \
    X(gauge, shards, "Threads that carry traffic.")                                                \
    X(gauge, max_connections, "Room for feeders and subscribers.")                                 \
    X(gauge, max_backlog_bytes, "Past it, slow readers are dropped.")                              \
    X(gauge, keys, "Keys that the relay answers to.")                                              \
    X(gauge, banned_keys, "Keys that are banned.")                                                 \
    X(gauge, banned_networks, "Networks that are banned.")                                         \
    X(gauge, last_reload_failed, "1 if the last reload kept the old settings.")                    \
    X(gauge, restart_needed, "1 if a reload saw a change that only a restart applies.")            \
    X(counter, reloads_total, "Reloads, whether or not they worked.")                              \
    X(counter, admin_links_total, "Operator links that proved the password.")                      \
    X(counter, admin_failed_handshakes_total, "Operator links that did not.")                      \
    X(counter, admin_turned_away_total, "Operator links closed for want of room.")                 \
    X(counter, admin_dropped_messages_total, "Operator frames that did not decode or had no use.") \
    X(counter, admin_requests_total, "Operator requests.")                                         \
    X(counter, admin_refused_requests_total, "Operator requests that were answered with an error.")

struct service_figures {
#define X(type, name, help) counter name;
    SERVICE_FIGURES(X)
#undef X
};

struct service {
    uv_loop_t loop;
    struct settings *first;    // those that it started with
    struct settings *settings; // `first`, or else a reload's, which the service owns
    struct policy *policy;     // the settings' with the bans, which it owns
    struct relay *relay;
    struct upstreams *upstreams;
    struct door *door, *beast_door;
    struct admin *admin; // NULL if it is off
    struct summary *summary;
    struct status_site *site;
    struct http *metrics_server, *status_server;
    struct service_figures figures;
};

// Takes complete settings, and runs until SIGTERM or SIGINT. It fails only while starting.
bool service_run(struct settings *settings, struct error *error);
