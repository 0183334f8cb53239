// Times of arrival are whole nanoseconds; their errors are doubles, also in nanoseconds.
#pragma once

#include "base/clock.h"
#include "modes/earth.h"

typedef int64_t nanos;

#define NANOS_PER_MICRO 1000
#define NANOS_PER_SECOND INT64_C(1000000000)
#define METRES_PER_NANO (RADIO_SPEED * 1e-9)
// Later Unix times, from the year 2106, are refused: sums of them in nanoseconds must not overflow.
#define END_OF_TIME ((micros)UINT32_MAX * SECOND)
// Further than any receiver hears, in metres.
#define RADIO_RANGE 550e3

static inline double seconds_of_nanos(nanos time)
{
    return (double)time * 1e-9;
}

static inline double seconds_of_micros(micros time)
{
    return (double)time * 1e-6;
}

static inline double squared(double value)
{
    return value * value;
}

// Unlike fmin and fmax these compile to one instruction.
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}
