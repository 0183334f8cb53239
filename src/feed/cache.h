// What a feeder keeps across restarts: its anchor, its hints, and its last `issued_ms`.
#pragma once

#include <limits.h>

#include "feed/roster.h"

struct cache {
    char path[PATH_MAX];
    struct buffer saved;  // the file's text, to tell whether writing would change it
    uint64_t issued_ms;   // no description has had a later date
    uint64_t reserved_ms; // the file's date, which none may pass
    micros quiet_until;
};

// A missing file is an empty cache, and a damaged one costs a warning.
void cache_load(struct cache *cache, struct roster *roster);
// The date for a new description: `unix_ms`, unless that is not after all earlier ones. The file
// is kept up to an hour ahead of it, so that this holds after a power cut too.
uint64_t cache_issue(struct cache *cache, const struct roster *roster, uint64_t unix_ms);
// Writes at most once an hour, and only if the relays have changed: SD cards wear out.
void cache_tick(struct cache *cache, const struct roster *roster, micros now);
// Gives back the dates that were not used, and frees the cache.
void cache_close(struct cache *cache, const struct roster *roster);

// The file's text. Lines that cannot be read are passed over; fails for another version.
bool cache_decode(char *text, struct roster *roster, uint64_t *issued_ms);
void cache_encode(struct buffer *out, const struct roster *roster, uint64_t issued_ms);
