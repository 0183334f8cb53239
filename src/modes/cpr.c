#include "modes/cpr.h"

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

static double nearest(uint32_t steps, double zone, double near)
{
    double fraction = (double)steps / CPR_STEPS;
    return zone * (round(near / zone - fraction) + fraction);
}

bool cpr_decode_near(struct cpr report, struct geodetic near, struct geodetic *place)
{
    place->lat = nearest(report.lat, cpr_zone_height(report.odd), near.lat);
    double lon = nearest(report.lon, cpr_zone_width(place->lat, report.odd), near.lon);
    place->lon = remainder(lon, 360);
    return fabs(place->lat) <= 90;
}

// Odd zones are one fewer around the circle, so the two fractions differ as a vernier's scales do.
static double from_vernier(uint32_t even, uint32_t odd, int even_zones, bool of_odd)
{
    double zone = round(((double)even * (even_zones - 1) - (double)odd * even_zones) / CPR_STEPS);
    double fraction = (double)(of_odd ? odd : even) / CPR_STEPS;
    return remainder((zone + fraction) * 360 / fmax(even_zones - of_odd, 1), 360);
}

bool cpr_decode_pair(struct cpr report, struct cpr other, struct geodetic *place)
{
    struct cpr even = report.odd ? other : report, odd = report.odd ? report : other;
    place->lat = from_vernier(even.lat, odd.lat, LATITUDE_ZONES, report.odd);
    double other_lat = from_vernier(even.lat, odd.lat, LATITUDE_ZONES, other.odd);
    int zones = cpr_zone_count(place->lat);
    place->lon = from_vernier(even.lon, odd.lon, zones, report.odd);
    return fabs(place->lat) <= 90 && zones == cpr_zone_count(other_lat);
}
