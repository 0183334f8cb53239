// Which relays a feeder keeps sessions with: the home relay, an anchor, and others at random.
// It does no I/O and is given the time; uplinks.c dials what the slots hold.
#pragma once

#include "client/backoff.h"
#include "feed/pool.h"

#define ROSTER_RANDOM_PATIENCE HOUR
#define ROSTER_ANCHOR_PATIENCE (7 * DAY)

enum { ROSTER_MAX_SLOTS = 16 };
enum slot_kind { SLOT_EMPTY, SLOT_HOME, SLOT_ANCHOR, SLOT_RANDOM };

struct slot {
    enum slot_kind kind;
    struct candidate relay;
    unsigned turn; // rises whenever the slot is filled or emptied
    bool up;
    struct address peer; // while it is up
    micros up_since;
    micros unreached; // running time since its last steady session: the wall clock may be wrong
    micros refill_at; // so that a chain of redirects is followed ever more slowly
    struct backoff refills;
};

struct roster {
    struct pool pool;
    struct slot slots[ROSTER_MAX_SLOTS];
    size_t slot_count;
    micros ticked_at;
};

// `home` may be NULL.
void roster_init(struct roster *roster, size_t slot_count, const struct contact *home,
                 const struct contact *relays, size_t relay_count);
void roster_free(struct roster *roster);
// Takes what an earlier run knew, unless it came by a relay that the owner no longer names.
void roster_restore_hint(struct roster *roster, const struct candidate *hint);
void roster_restore_anchor(struct roster *roster, const struct candidate *anchor, micros unreached);

// About once a second: gives up on relays, chooses the anchor, and fills empty slots.
void roster_tick(struct roster *roster, micros now);
void roster_welcomed(struct slot *slot, struct address peer, micros now);
// The relay is not to be tried again before `wait` has passed.
void roster_lost(struct roster *roster, struct slot *slot, bool redirected, micros wait,
                 micros now);
void roster_learn(struct roster *roster, const struct slot *from, struct hints hints);
