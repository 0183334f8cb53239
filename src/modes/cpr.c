#include "modes/cpr.h"

#include <math.h>

#include "modes/earth.h"

enum { LATITUDE_ZONES = 60 };

int cpr_zone_count(double lat)
{
    if (fabs(lat) >= 87)
        return fabs(lat) > 87 ? 1 : 2;
    double narrowing = cos(lat * DEGREE);
    double width = acos(1 - (1 - cos(2 * M_PI / LATITUDE_ZONES)) / (narrowing * narrowing));
    return (int)fmin(2 * M_PI / width, LATITUDE_ZONES - 1);
}

double cpr_zone_height(bool odd)
{
    return 360.0 / (LATITUDE_ZONES - odd);
}

double cpr_zone_width(double lat, bool odd)
{
    return 360.0 / fmax(cpr_zone_count(lat) - odd, 1);
}

struct cpr cpr_encode(double lat, double lon, bool odd)
{
    double lat_step = cpr_zone_height(odd) / CPR_STEPS;
    double lat_steps = floor(lat / lat_step + 0.5);
    // The decoder knows only the rounded latitude, so that one picks the width.
    double lon_step = cpr_zone_width(lat_steps * lat_step, odd) / CPR_STEPS;
    double lon_steps = floor(lon / lon_step + 0.5);
    return (struct cpr){odd, (uint32_t)(int32_t)lat_steps % CPR_STEPS,
                        (uint32_t)(int32_t)lon_steps % CPR_STEPS};
}
