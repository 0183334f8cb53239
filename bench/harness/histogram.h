// Durations, to within 2%, in fixed memory. All zeros is an empty one.
#pragma once

#include "base/clock.h"

enum { HISTOGRAM_STEPS = 64, HISTOGRAM_BUCKETS = 58 * HISTOGRAM_STEPS };

struct histogram {
    uint64_t count, buckets[HISTOGRAM_BUCKETS];
    micros longest;
};

void histogram_add(struct histogram *histogram, micros duration);
// What `share` of the durations do not exceed. It rounds up.
micros histogram_quantile(const struct histogram *histogram, double share);
