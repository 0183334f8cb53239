// The relay's flags, and the policy that follows from them.
#pragma once

#include "base/options.h"
#include "ovx/secret.h"
#include "relay/policy.h"

enum { METRICS_PORT = 10901, STATUS_PORT = 10903 };

// An endpoint with port 0 is off.
struct settings {
    int argc; // the command line, to parse again at a reload; 0 if there was none
    char **argv;
    char *config, *state, *secret_file;
    OPTION_LIST(char *) keys;
    OPTION_LIST(struct endpoint) listen;
    struct endpoint metrics, status, admin, beast_out;
    bool beast_out_public, json_log, check;
    uint64_t shards;
    // These are whole once settings_complete has run, but for the bans.
    struct policy policy;
    struct secret secret;
};

extern const struct options RELAY_OPTIONS;

// For options_parse to fill in.
struct settings settings_default(void);
// Makes the default key, if it is to be used and is missing.
bool settings_make_key(const struct settings *settings, struct error *error);
// Loads the keys and the secret, and works out the limits that depend on the machine.
bool settings_complete(struct settings *settings, struct error *error);
// Refuses a --beast-out that is not on loopback, unless the settings allow that.
bool settings_allow_beast(const struct settings *settings, bool on_loopback, struct error *error);
// As a configuration file that would give the same.
void settings_print(const struct settings *settings, FILE *out);
void settings_wipe_secrets(struct settings *settings);
void settings_free(struct settings *settings);
