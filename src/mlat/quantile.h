#pragma once

#include <stddef.h>

// The value with that share of the others below it. Reorders them; there must be at least one.
double quantile(double *values, size_t count, double share);

// The upper one, if the count is even.
static inline double median(double *values, size_t count)
{
    return quantile(values, count, 0.5);
}
