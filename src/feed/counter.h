// Watches one connection's counters for restarts, for two clocks on one port, and for a clock of
// another kind than was declared.
#pragma once

#include "wire/receiver_info.h"

enum { COUNTER_FALLS_THAT_MEAN_MIXED = 3 };

// Start with all zeros but `clock`.
struct counter_watch {
    uint8_t clock; // as declared, until the counter's pace shows otherwise
    uint64_t last;
    // When the latest falls came, newest first. Times are never 0.
    micros falls[COUNTER_FALLS_THAT_MEAN_MIXED], restarted_at, mixed_at;
    uint64_t paced_from;
    micros paced_since;
    unsigned contradictions;
    bool corrected;
};

struct counter_news {
    bool restarted; // the epoch must rise before this reception
    bool mixed;     // for the first time in ten minutes
    bool corrected; // `clock` has changed
};

struct counter_news counter_watch_take(struct counter_watch *watch, uint64_t counter, micros now);
