// The engine as a role-4 peer of one relay.
#pragma once

#include "wire/record.h"

struct live_settings {
    struct contact relay;
    const struct identity *identity;
    struct subscribe subscribe;
    struct endpoint metrics; // port 0 for none
};

// Runs until SIGTERM or SIGINT. Fails if the relay refuses it from the start.
bool live_run(const struct live_settings *settings, struct error *error);
