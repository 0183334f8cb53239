// What a run is asked to do.
#pragma once

#include "wire/contact.h"

enum { MAX_FEEDERS = 100000, MAX_RAW_SUBSCRIBERS = 256, MAX_DEDUP_SUBSCRIBERS = 64 };

struct settings {
    char *replay;
    uint64_t feeders; // 0 for as many as the recording has receivers
    uint64_t rate;    // 0 for a recording's own timing
    uint64_t speed, seconds, receptions, seed;
    bool flat_out;

    uint64_t raw, regional, dedup, region_sets;
    bool link, reconnect;
    uint64_t storm, churn, visitors;

    struct contact relay, subscribe_at; // with port 0 if not given
    uint64_t relay_pid, shards;
    char *key, *program;
    OPTION_LIST(char *) relay_flags;
    bool no_avx512;

    uint64_t memory_mib, patience, every;
    bool json;
};

// True if the run should go on. Otherwise it has printed help or an error, and set `status`.
// Call settings_free either way.
bool settings_parse(struct settings *settings, int argc, char **argv, int *status);
void settings_free(struct settings *settings);

static inline bool settings_name_a_relay(const struct settings *settings)
{
    return settings->relay.endpoint.port != 0;
}
