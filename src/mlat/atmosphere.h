// How far above its barometric altitude an aircraft really is. ADS-B aircraft report that, and
// a line through their recent reports serves the others. In metres.
#pragma once

// All zeros knows nothing.
struct atmosphere {
    double weight, altitude, excess, altitude2, both, excess2; // fading sums
};

struct height {
    double metres, variance; // above the ellipsoid
};

void atmosphere_note(struct atmosphere *atmosphere, double altitude, double excess);
void atmosphere_fade(struct atmosphere *atmosphere, double seconds);
struct height atmosphere_height(const struct atmosphere *atmosphere, double altitude);
