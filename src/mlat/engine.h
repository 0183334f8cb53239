// The MLAT engine: signed records in, fixes out. It does no I/O but logging, and is given the
// time, as Unix time. If that falls by more than a few seconds, it starts afresh.
#pragma once

#include "client/checker.h"
#include "mlat/locate.h"

// How often engine_advance should be called, if no records come.
#define ENGINE_TICK (200 * MILLISECOND)

// At most MAX_FIXES at a time.
typedef void engine_publish(void *context, const struct fix *fixes, size_t count, micros now);

struct engine;
struct engine *engine_new(engine_publish *publish, void *context);
void engine_free(struct engine *engine);

// Checks the records and takes those that pass, each at its time of arrival.
void engine_take(struct engine *engine, const struct capture_entry *entries, size_t count);
void engine_advance(struct engine *engine, micros now);
// Lets time pass until no transmission waits for copies.
void engine_drain(struct engine *engine);

struct engine_counts {
    uint64_t batches[VERDICT_END];
    uint64_t receptions, beacons, fixes, overflows, latecomers;
    uint64_t transmissions[OUTCOME_END];
    // Now:
    size_t receivers[STANDING_END], faults[FAULT_END];
    size_t aircraft, located;
};

struct engine_counts engine_count(const struct engine *engine);
enum fault engine_fault(const struct engine *engine, const struct key *receiver);
