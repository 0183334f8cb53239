// `tallyho sub`: reads one relay until a signal, checks what comes, and writes it out.
#pragma once

#include "sub/output.h"

struct subscription {
    struct contact relay;
    const struct identity *identity;
    struct subscribe subscribe;
    micros duration; // 0 for no end
};

// Reconnects for ever, but fails if the relay's first answer is a refusal that will not pass.
bool subscriber_run(const struct subscription *subscription, struct output *output,
                    struct error *error);
