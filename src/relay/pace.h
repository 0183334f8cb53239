// A token bucket as one number: the time until which a peer's reading is paid for.
#pragma once

#include <stdatomic.h>
#include <sys/param.h>

#include "wire/session.h"

#define PACE_BURST (2 * SECOND)

// What small things cost at least, in bytes.
enum {
    COST_OF_MESSAGE = 128,
    COST_OF_READ = 512,
    COST_OF_SIGNED_RECORD = 4096,
    COST_OF_HANDSHAKE = 16384,
};

// Returns when the peer may be read again.
static inline micros pace_charge(_Atomic micros *paid_until, uint64_t cost, uint64_t rate,
                                 micros now)
{
    micros burst = MAX(PACE_BURST, MAX_FRAME * SECOND / (micros)rate);
    micros before = atomic_load_explicit(paid_until, memory_order_relaxed), after;
    do
        after = MAX(before, now - burst) + (micros)(cost * SECOND / rate);
    while (!atomic_compare_exchange_weak(paid_until, &before, after));
    return after;
}
