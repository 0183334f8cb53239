// The receivers that the engine knows: their sites, their counters and their standing.
#pragma once

#include "base/log.h"
#include "base/table.h"
#include "mlat/clock.h"
#include "mlat/health.h"
#include "wire/batch.h"
#include "wire/receiver_info.h"

// Those that can take part, and all that are described.
enum { MAX_RECEIVERS = 4096, MAX_DESCRIPTIONS = 1 << 17 };

enum standing {
    STANDING_USED,
    STANDING_UNSYNCHRONISED,
    STANDING_FAULTY,
    STANDING_NO_SITE, // none declared, rounded, or off the Earth
    STANDING_NO_CLOCK,
    STANDING_NO_ROOM,
    STANDING_END,
};

const char *standing_name(enum standing standing);

// What turns shared time into Unix time, and into the time at which the quicker receivers' batches
// would arrive if sealed at once.
struct date {
    nanos to_unix, to_arrival;
    double error; // of to_unix: a standard deviation, in seconds
};

// One that has an exact site and a known kind of clock, and has been heard lately.
struct receiver {
    struct description *description; // NULL in a free place
    struct ecef position;
    uint32_t era; // changes whenever its earlier times stop being comparable
    struct clock clock;
    struct health health;
    enum fault reported;
    micros last_used; // when the last transmission that it helped to solve was sent

    uint64_t boot, sequence;
    uint32_t epoch;
    struct batch_end {
        nanos local;
        micros arrival, wall;
    } latest;
    // The aircraft that it was the first to hear, in one second.
    struct newcomers {
        int64_t second;
        unsigned count;
    } newcomers;

    // For sync.c and timebases.c.
    struct clock_samples gps_samples, free_samples;
    micros clock_started, clock_corrected;
    unsigned lent, foundings;
    uint16_t island;
    bool dated;
    struct date date;
};

// One receiver's hearing of a transmission.
struct copy {
    nanos local;
    uint32_t era;
    uint16_t receiver;
};

struct registry {
    struct table descriptions;
    struct receiver *items; // MAX_RECEIVERS places
    size_t count;           // of places ever used
    uint16_t vacant[MAX_RECEIVERS];
    size_t vacant_count;
    uint32_t eras;
    struct log_limit log_limit;
};

void registry_init(struct registry *registry);
void registry_free(struct registry *registry);

void registry_describe(struct registry *registry, const struct key *key,
                       const struct receiver_info *info, micros now);
// The sender of a batch, reset if its boot or epoch is new. NULL if the batch is of no use.
struct receiver *registry_admit(struct registry *registry, const struct form *form,
                                const struct batch *batch, micros now);
// Judges them, logs what changed, and lets go of the silent.
void registry_review(struct registry *registry, micros now);
// Forgets all but the descriptions.
void registry_restart(struct registry *registry, micros now);
// Of those heard in the last minute.
void registry_count(const struct registry *registry, micros now, size_t standings[STANDING_END],
                    size_t faults[FAULT_END]);
// FAULT_NONE for an unknown key too.
enum fault registry_fault(const struct registry *registry, const struct key *key);

// NULL if it has been reset since.
static inline struct receiver *receiver_of_copy(const struct registry *registry,
                                                const struct copy *copy)
{
    struct receiver *receiver = &registry->items[copy->receiver];
    return receiver->era == copy->era ? receiver : NULL;
}

// Fails for a counter that says nothing.
bool receiver_local_time(const struct receiver *receiver, uint64_t counter, micros now,
                         nanos *local);
// Whether its times may move a fix.
bool receiver_is_trusted(const struct receiver *receiver);
