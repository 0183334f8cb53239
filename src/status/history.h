// Rates and latency for each of the last five minutes' seconds.
#pragma once

#include <jansson.h>

#include "relay/counters.h"

enum { HISTORY_LENGTH = 300 };

enum series {
    SERIES_BATCHES,
    SERIES_RECEPTIONS,
    SERIES_RECEIVED,
    SERIES_SENT,
    SERIES_P50,
    SERIES_P99,
    SERIES_END,
};

// All zeros is an empty history.
struct history {
    struct counters last;
    micros last_at;
    size_t count;
    double samples[HISTORY_LENGTH][SERIES_END]; // a ring; NAN where there was nothing to measure
};

// Adds a sample of what happened since the call before.
void history_record(struct history *history, const struct counters *counters, micros now);
// Both set one member of `object` for each series: its latest value, or an array, oldest first.
void history_put_latest(const struct history *history, json_t *object);
void history_put_series(const struct history *history, json_t *object);
