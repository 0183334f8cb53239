// Accepts connections and hands them to the relay.
#pragma once

#include "base/listen.h"
#include "client/loop.h"
#include "relay/relay.h"

struct door;

// Takes over the sockets. While the relay holds `max_sockets`, newcomers wait in the kernel.
struct door *door_open(uv_loop_t *loop, struct listeners *listeners, enum framing framing,
                       struct relay *relay, size_t max_sockets);
void door_close(struct door *door);
