#include "status/history.h"

#include <math.h>

static const char *const NAMES[SERIES_END] = {
    "batches_per_s",    "receptions_per_s", "received_bytes_per_s",
    "sent_bytes_per_s", "latency_p50_ms",   "latency_p99_ms",
};

static double growth(const counter *now, const counter *before)
{
    return (double)(counter_get(now) - counter_get(before));
}

// Interpolates within a bucket, as Prometheus' histogram_quantile does.
static double quantile_ms(const counter *now, const counter *before, double share)
{
    double counts[LATENCY_BUCKETS], rank = 0;
    for (size_t i = 0; i < LATENCY_BUCKETS; i++)
        rank += share * (counts[i] = growth(&now[i], &before[i]));
    if (rank == 0)
        return NAN;
    double low = 0;
    for (size_t i = 0; i + 1 < LATENCY_BUCKETS; i++) {
        double high = (double)(LATENCY_FIRST_BOUND << i) / MILLISECOND;
        if (rank <= counts[i])
            return low + (high - low) * rank / counts[i];
        rank -= counts[i];
        low = high;
    }
    return low;
}

static void measure(double *sample, const struct counters *now, const struct counters *before,
                    double seconds)
{
    sample[SERIES_BATCHES] =
        growth(&now->batches_total[RESULT_ACCEPTED], &before->batches_total[RESULT_ACCEPTED]);
    sample[SERIES_RECEPTIONS] = growth(now->receptions_total, before->receptions_total);
    sample[SERIES_RECEIVED] = growth(now->received_bytes_total, before->received_bytes_total);
    sample[SERIES_SENT] = growth(now->sent_bytes_total, before->sent_bytes_total);
    for (enum series rate = SERIES_BATCHES; rate <= SERIES_SENT; rate++)
        sample[rate] /= seconds;
    sample[SERIES_P50] = quantile_ms(now->latency_buckets, before->latency_buckets, 0.5);
    sample[SERIES_P99] = quantile_ms(now->latency_buckets, before->latency_buckets, 0.99);
}

void history_record(struct history *history, const struct counters *counters, micros now)
{
    if (history->last_at)
        measure(history->samples[history->count++ % HISTORY_LENGTH], counters, &history->last,
                (double)(now - history->last_at) / SECOND);
    memcpy(&history->last, counters, sizeof *counters);
    history->last_at = now;
}

static json_t *sample_json(const struct history *history, size_t index, enum series series)
{
    double value = history->samples[index % HISTORY_LENGTH][series];
    return isfinite(value) ? json_real(round(value * 100) / 100) : json_null();
}

void history_put_latest(const struct history *history, json_t *object)
{
    for (enum series series = 0; series < SERIES_END; series++)
        json_object_set_new(object, NAMES[series],
                            history->count ? sample_json(history, history->count - 1, series)
                                           : json_null());
}

void history_put_series(const struct history *history, json_t *object)
{
    size_t first = history->count > HISTORY_LENGTH ? history->count - HISTORY_LENGTH : 0;
    for (enum series series = 0; series < SERIES_END; series++) {
        json_t *values = json_array();
        for (size_t i = first; i < history->count; i++)
            json_array_append_new(values, sample_json(history, i, series));
        json_object_set_new(object, NAMES[series], values);
    }
}
