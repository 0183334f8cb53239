// Compact Position Reporting, airborne: a place as two 17-bit fractions of a zone. In degrees.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "modes/earth.h"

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
// The place nearest to `near` that the report can mean: right if that is within 300 km.
// Both set only the latitude and longitude, and fail for a place beyond a pole.
bool cpr_decode_near(struct cpr report, struct geodetic near, struct geodetic *place);
// The place of `report`, given one of the other parity from within 5 km. Also fails if the two
// lie on either side of a latitude at which the zones change.
bool cpr_decode_pair(struct cpr report, struct cpr other, struct geodetic *place);
