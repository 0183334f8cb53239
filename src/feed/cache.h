// What a feeder keeps across restarts: its anchor, its hints, and its last `issued_ms`.
#pragma once

#include <limits.h>

#include "feed/roster.h"

struct cache {
    char path[PATH_MAX];
    struct buffer saved; // the file's relays, to tell whether writing would change them
    uint64_t saved_issued_ms;
    micros quiet_until;
};

// A missing file is an empty cache, and a damaged one costs a warning.
void cache_load(struct cache *cache, struct roster *roster, uint64_t *issued_ms);
// Writes at most once an hour, and only if the relays have changed: SD cards wear out.
void cache_tick(struct cache *cache, const struct roster *roster, uint64_t issued_ms, micros now);
// Writes if anything has changed, and frees the cache.
void cache_close(struct cache *cache, const struct roster *roster, uint64_t issued_ms);

// The file's text. Lines that cannot be read are passed over; fails for another version.
bool cache_decode(char *text, struct roster *roster, uint64_t *issued_ms);
void cache_encode(struct buffer *out, const struct roster *roster, uint64_t issued_ms);
