// Compact Position Reporting, airborne: a place as two 17-bit fractions of a zone. In degrees.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { CPR_STEPS = 1 << 17 };

struct cpr {
    bool odd;
    uint32_t lat, lon;
};

// How many zones of longitude an even report has at this latitude: NL, from 59 down to 1.
int cpr_zone_count(double lat);
double cpr_zone_height(bool odd);
double cpr_zone_width(double lat, bool odd);

struct cpr cpr_encode(double lat, double lon, bool odd);
