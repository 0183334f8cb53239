// The relay's flags, and the policy that follows from them.
#pragma once

#include "base/options.h"
#include "relay/policy.h"

// An endpoint with port 0 is off.
struct settings {
    char *config, *state;
    OPTION_LIST(char *) keys;
    OPTION_LIST(struct endpoint) listen;
    struct endpoint metrics, beast_out;
    bool beast_out_public;
    uint64_t shards;
    struct policy policy; // whole once settings_complete has run
};

extern const struct options RELAY_OPTIONS;

// For options_parse to fill in.
struct settings settings_default(void);
// Loads the keys, and works out the limits that depend on the machine.
bool settings_complete(struct settings *settings, struct error *error);
void settings_free(struct settings *settings);
