// One try at a TCP connection: a fresh name look-up, then a race between the addresses.
#pragma once

#include "base/address.h"
#include "client/loop.h"

#define DIAL_TIME_LIMIT (15 * SECOND)

struct dial_target {
    struct endpoint endpoint;
    bool public_only;  // pass over addresses that are not address_is_public
    micros time_limit; // with the look-up; 0 for DIAL_TIME_LIMIT
};

struct dial_result {
    int descriptor; // the caller's: non-blocking, with TCP_NODELAY. -1 on failure
    struct address peer;
    struct error error; // on failure: the cause, without the endpoint
};

// Called once, and never from within dial_start. The dial is already freed.
typedef void dial_callback(void *context, const struct dial_result *result);

struct dial;
struct dial *dial_start(uv_loop_t *loop, const struct dial_target *target, dial_callback *done,
                        void *context);
// Frees a dial whose callback has not come. Takes NULL too.
void dial_cancel(struct dial *dial);
