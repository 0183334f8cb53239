// The relays that a feeder knows of: those that its owner named, and hints from relays.
#pragma once

#include "wire/record.h"

enum { POOL_MAX_NAMED = 256, POOL_MAX_HINTS = 256, POOL_HINTS_PER_SOURCE = 16 };

struct candidate {
    struct contact contact;
    struct key source; // the relay that hinted at it; all zeros if the owner named it
    struct key root;   // the owner's relay from which the hints led to it
    bool public_only;  // its source is public, so it may not lead into a private network
    bool left;         // it was given up, so others come first
    micros not_before;
};

// All zeros is an empty one.
struct pool {
    struct candidate *candidates;
    size_t count, hint_count;
};

static inline bool candidate_is_hint(const struct candidate *candidate)
{
    return !key_equal(&candidate->source, &(struct key){0});
}

void pool_free(struct pool *pool);
struct candidate *pool_find(const struct pool *pool, const struct contact *contact);
// Does nothing if it is known, or if its source has had its share. In a full pool, a hint takes
// the place of one from the source that has the most.
void pool_add(struct pool *pool, const struct candidate *candidate);
// Takes a relay's latest hints in place of its earlier ones; a random choice, if they are too many.
void pool_learn(struct pool *pool, const struct candidate *from, bool from_public,
                struct hints hints);
