// Two things that the air does, and that ADS-B aircraft let us measure. In metres.
// It lifts an aircraft above its barometric altitude: a line through their reports serves the rest.
// And it slows radio, less than at the ground: 100 ppm of error in that moves a fix by 10 m.
#pragma once

#include <stdbool.h>

// All zeros knows nothing.
struct atmosphere {
    double weight, altitude, excess, altitude2, both, excess2; // fading sums
    double slowing, slowing_information; // beyond RADIO_SPEED's, as a fraction
};

struct height {
    double metres, variance; // above the ellipsoid
};

void atmosphere_note(struct atmosphere *atmosphere, double altitude, double excess);
void atmosphere_fade(struct atmosphere *atmosphere, double seconds);
bool atmosphere_knows_heights(const struct atmosphere *atmosphere);
struct height atmosphere_height(const struct atmosphere *atmosphere, double altitude);

// Takes the weighted sums of a regression of timing errors on times of flight.
void atmosphere_note_delays(struct atmosphere *atmosphere, double product, double information);
double atmosphere_metres_per_nano(const struct atmosphere *atmosphere);
