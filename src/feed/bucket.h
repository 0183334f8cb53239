// A token bucket of bytes.
#pragma once

#include <math.h>
#include <stdbool.h>

#include "base/clock.h"

struct bucket {
    double rate, burst, tokens;
    micros filled_at;
};

static inline struct bucket bucket_full(double bytes_per_second, double burst, micros now)
{
    return (struct bucket){bytes_per_second, burst, burst, now};
}

// What is larger than the burst passes when the bucket is full, and leaves it in debt.
static inline bool bucket_take(struct bucket *bucket, size_t size, micros now)
{
    double earned = bucket->rate * (double)(now - bucket->filled_at) / SECOND;
    bucket->tokens = fmin(bucket->burst, bucket->tokens + earned);
    bucket->filled_at = now;
    if (bucket->rate == 0 || bucket->tokens < fmin((double)size, bucket->burst))
        return false;
    bucket->tokens -= (double)size;
    return true;
}
