// The aircraft in view, and the matching of the copies of their transmissions across batches.
#pragma once

#include "mlat/aircraft.h"

// How long after it was sent a transmission stops waiting for copies. A batch holds a second, so
// a receiver's batches may take 1.3 s longer to come than those of the quicker fifth.
#define MATCH_WAIT (2300 * MILLISECOND)

enum { MAX_AIRCRAFT = 1 << 16, MAX_MATCH_BYTES = 128 << 20 };

enum { SHORTCUT_BITS = 15 };

struct traffic {
    struct registry *registry;
    struct table table;
    // By a cheap hash of the address, in front of the table. Two that collide only take turns.
    struct aircraft *shortcuts[1 << SHORTCUT_BITS];
    struct list aircraft;
    size_t match_bytes;
    uint64_t overflows;  // receptions dropped at a limit
    uint64_t latecomers; // transmissions that were heard again after their wait
};

// Of one that is all zeros.
void traffic_init(struct traffic *traffic, struct registry *registry);
// Forgets the aircraft that have been silent for long, and those that no second receiver confirms.
void traffic_expire(struct traffic *traffic, micros now);
void traffic_clear(struct traffic *traffic);
void traffic_free(struct traffic *traffic);

// Returns how many receptions the batch holds: none if it is cut short.
size_t traffic_hear(struct traffic *traffic, struct receiver *receiver, struct batch batch,
                    micros arrival);

// Takes the earliest of those sent by `limit`, with at most one copy from each receiver.
bool traffic_take(struct aircraft *aircraft, micros limit, struct match *match);
void traffic_release(struct traffic *traffic, struct match *match);
