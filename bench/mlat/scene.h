// A simulated sky as a relay would deliver it: signed batches with their times of arrival, over
// links of unequal delay, from receivers of which some are faulty or have a wrong wall clock.
#pragma once

#include "sim/sky.h"
#include "wire/capture.h"

enum defect {
    DEFECT_NONE,
    DEFECT_WRONG_SITE,    // by 200 m to 5 km
    DEFECT_MIXED_CLOCKS,  // 20 to 50% of its counters come from a second radio
    DEFECT_NOISY_LIES,    // each counter is moved at random, by 1 to 20 µs
    DEFECT_TARGETED_LIES, // true for ADS-B, and 1 to 10 µs off for all else
    DEFECT_END,
};

// Change any field between two seconds.
struct feeder {
    struct identity identity;
    struct chain chain;
    uint32_t epoch;
    bool described, silent;
    enum defect defect;
    bool spoilt, accused; // ever: given a defect, and left out before that
    double severity;      // from 0 to 1
    double phase;         // of the second at which it seals
    micros delay, wall_error, last_arrival;
};

struct scene {
    struct sky *sky;
    struct feeder *feeders; // one for each station
    double position_lag;    // each aircraft's ADS-B positions are stale by up to this many seconds
    double slowing;         // radio is slower than RADIO_SPEED by this fraction
    bool no_heights;        // nobody hears the velocity frames, which tell true heights
    int second;
    uint64_t receptions;
    struct random random;
    struct transmissions sent;
    struct buffer waiting, observations, record;
};

struct scene *scene_new(const struct sky_plan *plan);
void scene_free(struct scene *scene);

void scene_spoil(struct scene *scene, size_t station, enum defect defect);
// Appends the capture entries that arrive in the next second, in order.
void scene_play(struct scene *scene, struct buffer *out);
