// All times and durations are in microseconds.
#pragma once

#include <stdint.h>
#include <time.h>

typedef int64_t micros;

#define MILLISECOND ((micros)1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

static inline micros clock_read(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec / 1000;
}

// Never steps: for every deadline and duration.
static inline micros clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

// May step, and may say 1970: only for stamping what others read.
static inline micros clock_unix(void)
{
    return clock_read(CLOCK_REALTIME);
}

static inline struct timespec clock_timespec(micros time)
{
    return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND * 1000};
}
