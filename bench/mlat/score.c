#include "score.h"

#include "mlat/quantile.h"

void score_free(struct score *score)
{
    buffer_free(&score->errors);
    buffer_free(&score->sigmas);
    buffer_free(&score->delays);
    buffer_free(&score->coverages);
}

void score_add_fix(struct score *score, const struct fix *fix, struct geodetic truth)
{
    struct geodetic place = {fix->lat_e7 * 1e-7, fix->lon_e7 * 1e-7, truth.height};
    double error = ecef_distance(ecef_from_geodetic(place), ecef_from_geodetic(truth));
    values_add(&score->errors, error);
    values_add(&score->sigmas, error / fix->sigma_m);
}

void values_add(struct buffer *values, double value)
{
    buffer_put(values, &value, sizeof value);
}

size_t values_count(const struct buffer *values)
{
    return values->size / sizeof(double);
}

double values_quantile(struct buffer *values, double share)
{
    return values->size ? quantile((double *)(void *)values->data, values_count(values), share)
                        : NAN;
}

double values_share_within(const struct buffer *values, double limit)
{
    size_t within = 0;
    for (size_t i = 0; i < values_count(values); i++)
        within += ((const double *)(void *)values->data)[i] <= limit;
    return values->size ? (double)within / (double)values_count(values) : NAN;
}
