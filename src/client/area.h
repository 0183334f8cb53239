// The --region flag: H3 cells and circles, and the cells of the Subscribe that covers them.
#pragma once

#include "base/options.h"
#include "wire/record.h"

struct area {
    uint64_t cell;           // 0 for a circle
    double lat, lon, radius; // degrees and metres
};

// A cell in hexadecimal, or LAT,LON,RADIUS.
bool area_parse(const char *text, struct area *area, struct error *error);
option_parser option_area; // struct area

// Sets the cells of `subscribe`. Circles get the tightest cover that fits beside the named cells:
// it holds every point of them, and some around.
bool areas_cover(const struct area *areas, size_t count, struct subscribe *subscribe,
                 struct error *error);
