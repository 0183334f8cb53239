// One receiver's clock: how its own time maps to the time that it shares with others, and how well
// that is known. A Kalman filter of an offset and a wandering drift.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "mlat/units.h"

// Only times on one timebase can be compared. Where two meet, the lower number takes over.
typedef uint64_t timebase;
#define TIMEBASE_NONE ((timebase)0)
#define TIMEBASE_GPS ((timebase)1)

// Of the errors of the offset, in nanoseconds, and of the drift.
struct clock_covariance {
    double offset, both, drift;
};

struct clock {
    timebase base;
    bool disciplined;    // by GPS: it has a fixed bias, and no drift
    nanos local, shared; // one moment, in both times
    double drift;        // the nanoseconds that shared time gains in a second
    struct clock_covariance covariance;
    double wander; // the variance that the drift gains in a second
    bool defining; // a founder, until others have followed it
};

struct clock clock_of_gps(void);
// The first clock of a timebase, which is right by definition.
struct clock clock_of_founder(timebase base, nanos local, nanos shared);

static inline nanos clock_shared(const struct clock *clock, nanos local)
{
    nanos elapsed = local - clock->local;
    return clock->shared + elapsed + (nanos)(clock->drift * seconds_of_nanos(elapsed));
}

// Of the error of clock_shared.
double clock_variance(const struct clock *clock, nanos local);

// Makes `local` the moment that the offset and its covariance refer to.
void clock_move_to(struct clock *clock, nanos local);
// Adds `step` to the offset, on the strength of measurements that together have that variance.
void clock_correct(struct clock *clock, double step, double variance);

enum { CLOCK_SAMPLES = 24 };

// The latest moments known in both times, from which a clock can be started. All zeros is none.
struct clock_samples {
    timebase base;
    size_t added;
    struct clock_sample {
        nanos local, shared;
    } items[CLOCK_SAMPLES];
};

// Drops the samples held for those of a better timebase, or of any once they are stale.
void clock_samples_add(struct clock_samples *samples, timebase base, struct clock_sample sample);
// Starts `clock` afresh if most samples lie on one line, and gives their variance about it.
bool clock_fit(struct clock *clock, const struct clock_samples *samples, double *variance);
