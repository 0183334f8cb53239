#include "mlat/clock.h"

#include <stdlib.h>

#define GPS_BIAS 100.0       // before any is learnt
#define GPS_BIAS_WANDER 0.05 // the variance that it gains in a second
#define LEAST_WANDER 4.0
#define FIRST_WANDER 100.0
#define MOST_WANDER 1e5
#define MOST_DRIFT 400e3 // two crystals that err in opposite ways, with room to spare

#define FIT_TOLERANCE 1500.0
#define FIT_LEAST_NOISE 100.0
#define FIT_LEAST_SPAN 0.3 // seconds
#define FIT_LEAST_SHARE 0.7
#define SAMPLES_STALE (2 * NANOS_PER_SECOND)
enum { FIT_LEAST_SAMPLES = 6 };

struct clock clock_of_gps(void)
{
    return (struct clock){TIMEBASE_GPS, true, .covariance = {squared(GPS_BIAS)}};
}

struct clock clock_of_founder(timebase base, nanos local, nanos shared)
{
    return (struct clock){base,         false,           local, shared, .covariance = {1, 0, 1},
                          LEAST_WANDER, .defining = true};
}

static struct clock_covariance covariance_at(const struct clock *clock, nanos local)
{
    struct clock_covariance was = clock->covariance;
    double time = seconds_of_nanos(local - clock->local), gained = clock->wander * fabs(time);
    if (clock->disciplined) {
        double drifted = was.offset + GPS_BIAS_WANDER * fabs(time);
        return (struct clock_covariance){lesser(drifted, greater(was.offset, squared(GPS_BIAS)))};
    }
    return (struct clock_covariance){
        was.offset + time * (2 * was.both + time * (was.drift + gained / 3)),
        was.both + time * (was.drift + gained / 2),
        was.drift + gained,
    };
}

double clock_variance(const struct clock *clock, nanos local)
{
    return covariance_at(clock, local).offset;
}

void clock_move_to(struct clock *clock, nanos local)
{
    clock->covariance = covariance_at(clock, local);
    clock->shared = clock_shared(clock, local);
    clock->local = local;
}

// Steps larger than the covariance expects mean a crystal that wanders more than was thought.
static void adapt_wander(struct clock *clock, double step, double gain)
{
    double surprise = squared(step) / (gain * clock->covariance.offset);
    double wander = clock->wander * exp(0.1 * (lesser(surprise, 12) - 1));
    clock->wander = lesser(greater(wander, LEAST_WANDER), MOST_WANDER);
}

void clock_correct(struct clock *clock, double step, double variance)
{
    struct clock_covariance was = clock->covariance;
    double gain = was.offset / (was.offset + variance);
    adapt_wander(clock, step, gain);
    clock->shared += llround(step);
    clock->drift =
        lesser(greater(clock->drift + step * was.both / was.offset, -MOST_DRIFT), MOST_DRIFT);
    clock->covariance = (struct clock_covariance){
        was.offset * (1 - gain),
        was.both * (1 - gain),
        was.drift - gain * squared(was.both) / was.offset,
    };
    // Followers share its errors of that moment. Held stiff, it would be blamed as they drift off.
    if (clock->defining) {
        clock->covariance =
            (struct clock_covariance){squared(FIT_LEAST_NOISE), 0, squared(FIT_LEAST_NOISE)};
        clock->wander = FIRST_WANDER;
        clock->defining = false;
    }
}

static struct clock_sample newest(const struct clock_samples *samples)
{
    return samples->items[(samples->added - 1) % CLOCK_SAMPLES];
}

void clock_samples_add(struct clock_samples *samples, timebase base, struct clock_sample sample)
{
    if (base != samples->base) {
        if (samples->added && base > samples->base &&
            llabs(sample.local - newest(samples).local) < SAMPLES_STALE)
            return;
        samples->base = base;
        samples->added = 0;
    }
    samples->items[samples->added++ % CLOCK_SAMPLES] = sample;
}

// A sample, from the newest: how much later in seconds, and how much shared time has gained.
struct point {
    double time, gain;
};

struct line {
    struct point through;
    double slope;
};

static double off_line(struct line line, struct point point)
{
    return point.gain - line.through.gain - line.slope * (point.time - line.through.time);
}

static size_t keep_near(struct line line, const struct point *points, size_t count,
                        struct point *kept)
{
    size_t near = 0;
    for (size_t i = 0; i < count; i++)
        if (fabs(off_line(line, points[i])) < FIT_TOLERANCE)
            kept[near++] = points[i];
    return near;
}

// The most points that lie near a line through two of them.
static size_t keep_consensus(const struct point *points, size_t count, bool level,
                             struct point *kept)
{
    struct line best = {0};
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        struct point a = points[i], b = points[(i + count / 2) % count];
        struct line line = {a};
        if (!level && a.time != b.time)
            line.slope = (b.gain - a.gain) / (b.time - a.time);
        size_t near = keep_near(line, points, count, kept);
        if (near > most) {
            most = near;
            best = line;
        }
    }
    return keep_near(best, points, count, kept);
}

// By least squares. `spread` is the sum of the squares of the times about their mean.
static struct line fit_line(const struct point *points, size_t count, bool level, double *spread)
{
    struct line line = {0};
    for (size_t i = 0; i < count; i++) {
        line.through.time += points[i].time / (double)count;
        line.through.gain += points[i].gain / (double)count;
    }
    double product = 0;
    *spread = 0;
    for (size_t i = 0; i < count; i++) {
        *spread += squared(points[i].time - line.through.time);
        product += (points[i].time - line.through.time) * (points[i].gain - line.through.gain);
    }
    line.slope = level || *spread == 0 ? 0 : product / *spread;
    return line;
}

bool clock_fit(struct clock *clock, const struct clock_samples *samples, double *variance)
{
    size_t count = samples->added < CLOCK_SAMPLES ? samples->added : CLOCK_SAMPLES;
    if (count < FIT_LEAST_SAMPLES)
        return false;
    struct clock_sample origin = newest(samples);
    struct point points[CLOCK_SAMPLES], kept[CLOCK_SAMPLES];
    for (size_t i = 0; i < count; i++) {
        nanos later = samples->items[i].local - origin.local;
        points[i] = (struct point){seconds_of_nanos(later),
                                   (double)(samples->items[i].shared - origin.shared - later)};
    }
    size_t near = keep_consensus(points, count, clock->disciplined, kept);
    if (near < FIT_LEAST_SAMPLES || (double)near < FIT_LEAST_SHARE * (double)count)
        return false;
    double spread, sum = 0;
    struct line line = fit_line(kept, near, clock->disciplined, &spread);
    if (spread < squared(FIT_LEAST_SPAN) || fabs(line.slope) > MOST_DRIFT)
        return false;
    for (size_t i = 0; i < near; i++)
        sum += squared(off_line(line, kept[i]));
    *variance = greater(sum / (double)(near - 2), squared(FIT_LEAST_NOISE));
    clock->base = samples->base;
    clock->defining = false;
    clock->local = origin.local + llround(line.through.time * 1e9);
    clock->shared = origin.shared + (clock->local - origin.local) + llround(line.through.gain);
    clock->drift = line.slope;
    clock->covariance = (struct clock_covariance){*variance, 0, 4 * *variance / spread};
    clock->wander = FIRST_WANDER;
    return true;
}
