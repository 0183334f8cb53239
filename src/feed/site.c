#include "feed/site.h"

#include <math.h>

#define METRES_PER_DEGREE 111195.0
// An exact altitude and a contour map would give away much of what the grid hides.
#define LARGEST_ALTITUDE_STEP 100.0

// Cuts the range [-span/2, span/2] into equal steps, and gives the middle of the value's.
static double middle_of_step(double value, double span, double wanted_step)
{
    double steps = fmax(1, floor(span / wanted_step)), step = span / steps;
    return (fmin(floor((value + span / 2) / step), steps - 1) + 0.5) * step - span / 2;
}

struct site site_on_grid(double lat, double lon, double alt, uint32_t precision)
{
    if (precision) {
        double step = precision / METRES_PER_DEGREE, rise = fmin(precision, LARGEST_ALTITUDE_STEP);
        lat = middle_of_step(lat, 180, step);
        lon = middle_of_step(lon, 360, step / cos(lat * M_PI / 180));
        alt = round(alt / rise) * rise;
    }
    return (struct site){(int32_t)lround(lat * 1e7), (int32_t)lround(lon * 1e7),
                         (int32_t)lround(alt), precision};
}
