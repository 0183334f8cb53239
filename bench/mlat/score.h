// Fixes against the truth.
#pragma once

#include "base/clock.h"
#include "modes/earth.h"
#include "wire/positions.h"

// All zeros is an empty one. Each buffer holds doubles.
struct score {
    struct buffer errors; // level, in metres
    struct buffer sigmas; // errors as multiples of sigma_m
    struct buffer delays; // from transmission to publication, in seconds
    // For each aircraft without ADS-B, the share of its 5 s windows that have a fix.
    struct buffer coverages;
    size_t strays;                        // fixes of aircraft that have ADS-B or do not exist
    size_t faulty, found, sound, accused; // receivers: found by the end, accused at any time
};

void score_free(struct score *score);
void score_add_fix(struct score *score, const struct fix *fix, struct geodetic truth);

void values_add(struct buffer *values, double value);
size_t values_count(const struct buffer *values);
// Both give NAN for no values.
double values_quantile(struct buffer *values, double share);
double values_share_within(const struct buffer *values, double limit);
