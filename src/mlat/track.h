// One aircraft's level path: a Kalman filter of position, velocity and acceleration.
#pragma once

#include "mlat/solver.h"

enum { TRACK_STATES = 6 };

// All zeros is no track.
struct track {
    bool started;
    nanos time; // Unix
    struct ecef position;
    // East and north of `position`, then the velocity, then the acceleration.
    double state[TRACK_STATES], covariance[TRACK_STATES][TRACK_STATES];
    double lasting;  // a standard deviation: of the error that its solutions have in common
    double averaged; // the share of that error's variance which `covariance` has averaged away
    double bend[2];  // the recent mean of its surprises, which shows a turn beginning or ending
};

void track_start(struct track *track, nanos time, const struct solution *solution);
// Fails for no track, and for a time too far from its own. Sets `predicted` only.
bool track_predict(const struct track *track, nanos time, struct track *predicted);
// Of a predicted track. Fails, and changes nothing, for a solution too far from it.
bool track_correct(struct track *track, const struct solution *solution);
// The mean square of its level error.
double track_variance(const struct track *track);
// The root mean square of what its speed may be.
double track_speed(const struct track *track);
