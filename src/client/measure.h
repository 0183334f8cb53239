// Coordinates and lengths as people type them. What could mean two things is an error.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

// Decimal degrees, with a point or a comma, and a sign or a hemisphere: -9.19, 45,4642, 45.4642°N.
bool measure_latitude(struct span text, double *degrees, struct error *error);
bool measure_longitude(struct span text, double *degrees, struct error *error);

struct length_rule {
    double least, most; // metres
    bool bare_metres;   // a number without a unit is metres, and not an error
    const char *examples;
};

// A number and its unit: m, km, ft, mi or NM, also spelt out.
bool measure_length(struct span text, const struct length_rule *rule, double *metres,
                    struct error *error);
