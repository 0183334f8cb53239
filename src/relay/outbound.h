// Writing: one send in flight on each socket, and what waits behind it.
#pragma once

#include "base/bytes.h"
#include "base/clock.h"
#include "base/list.h"

struct connection;
struct shard;

struct outbound {
    bool sending; // the kernel holds `in_flight`
    bool ended;   // half-closed, or broken
    struct buffer in_flight, pending;
    size_t done;            // of `in_flight`
    struct buffer farewell; // not yet sealed, since it follows the sink's queue
    micros began;           // the latest send
    uint64_t bytes;
    struct link in_flushing;
};

// Has outbound_flush look at `pending` and at the connection's sink.
void outbound_wake(struct connection *connection);
// Seals the records as one message, ahead of the sink's queue, and frees them.
void outbound_say(struct connection *connection, struct buffer *records);
// For a parting connection: sends what is queued, then the farewell, and half-closes.
void outbound_finish(struct connection *connection, struct span farewell);
void outbound_sent(struct connection *connection, int result);
void outbound_free(struct outbound *out);

void outbound_flush(struct shard *shard);
