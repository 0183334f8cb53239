// How long to wait before the next try: 1 s doubling to 300 s, less up to a quarter at random.
#pragma once

#include "base/clock.h"

#define BACKOFF_FIRST SECOND
#define BACKOFF_LONGEST (300 * SECOND)
// Only a connection that lasts this long counts as a success: some peers accept and close at once.
#define BACKOFF_STEADY (30 * SECOND)

// All zeros is a fresh one.
struct backoff {
    micros step;
};

// Call after each try or connection. `lasted` is how long it was up, or 0. `asked` is a wait that
// the peer named, or 0: it can only lengthen ours.
micros backoff_next(struct backoff *backoff, micros lasted, micros asked);
