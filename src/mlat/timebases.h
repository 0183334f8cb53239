// The groups of clocks that share a time: how they begin, part, keep their pace and get a date.
#pragma once

#include "mlat/registry.h"

struct timebases {
    struct registry *registry;
    uint64_t count; // ever begun
    micros parted;
};

// Starts a timebase with this receiver alone.
void timebases_found(struct timebases *timebases, struct receiver *founder, nanos local,
                     micros now);
// Notes that a beacon has tied two clocks together.
void timebases_tie(struct timebases *timebases, const struct receiver *a, const struct receiver *b);
// After each round.
void timebases_review(struct timebases *timebases, micros now);
