// An answer that travels on an operator link's stream lane, no faster than the link takes it.
#pragma once

#include "ovx/ovx.h"
#include "relay/relay.h"

// All zeros is an idle one.
struct outflow {
    struct ovx_link *link; // NULL while it is idle
    uint64_t request_id;
    struct buffer bytes;
    uint64_t sent;
    // A capture's socket, from the relay.
    struct watch *watch;
    int tap;
};

// Takes over the reply.
void outflow_send_reply(struct outflow *outflow, struct ovx_link *link, uint64_t request_id,
                        struct buffer *reply);
bool outflow_capture(struct outflow *outflow, struct ovx_link *link, uint64_t request_id,
                     uv_loop_t *loop, struct relay *relay, struct error *error);
// Call when its link closes.
void outflow_stop(struct outflow *outflow);

void link_send_error(struct ovx_link *link, uint64_t request_id, const char *why, bool misuse);
