// One aircraft's own position reports, decoded and checked against each other.
#pragma once

#include "base/clock.h"
#include "modes/cpr.h"

// All zeros has heard nothing.
struct adsb {
    struct cpr reports[2]; // the latest even and odd
    micros heard[2];
    struct geodetic place;
    micros placed;
};

// Sets the latitude and longitude. Fails until an even and an odd report agree, and after a jump
// that no aircraft could make.
bool adsb_locate(struct adsb *adsb, struct cpr report, micros time, struct geodetic *place);
