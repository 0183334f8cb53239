#include "histogram.h"

// Each doubling has HISTOGRAM_STEPS buckets.
void histogram_add(struct histogram *histogram, micros duration)
{
    int shift = 0;
    while (duration >> shift >= 2 * HISTOGRAM_STEPS)
        shift++;
    histogram->buckets[shift * HISTOGRAM_STEPS + (duration >> shift)]++;
    histogram->count++;
    if (duration > histogram->longest)
        histogram->longest = duration;
}

static micros bucket_end(int bucket)
{
    int shift = bucket < HISTOGRAM_STEPS ? 0 : bucket / HISTOGRAM_STEPS - 1;
    return ((micros)(bucket - shift * HISTOGRAM_STEPS + 1) << shift) - 1;
}

micros histogram_quantile(const struct histogram *histogram, double share)
{
    int bucket = 0;
    for (uint64_t below = histogram->buckets[0]; (double)below < share * (double)histogram->count;)
        below += histogram->buckets[++bucket];
    return bucket_end(bucket) < histogram->longest ? bucket_end(bucket) : histogram->longest;
}
