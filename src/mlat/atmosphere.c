#include "mlat/atmosphere.h"

#include "mlat/units.h"

#define MEMORY 300.0 // seconds
// Unmeasured, the excess is within about this much, plus this share of the altitude.
#define USUAL_OFFSET 80.0
#define USUAL_SCALE 0.02
#define ALTIMETER_ERROR 25.0
#define LEAST_WEIGHT 4.0
// Reports from altitudes that differ by less say little about the slope.
#define TELLING_SPREAD 500.0

void atmosphere_note(struct atmosphere *atmosphere, double altitude, double excess)
{
    atmosphere->weight += 1;
    atmosphere->altitude += altitude;
    atmosphere->excess += excess;
    atmosphere->altitude2 += squared(altitude);
    atmosphere->both += altitude * excess;
    atmosphere->excess2 += squared(excess);
}

void atmosphere_fade(struct atmosphere *atmosphere, double seconds)
{
    double kept = exp(-seconds / MEMORY);
    struct atmosphere was = *atmosphere;
    *atmosphere =
        (struct atmosphere){kept * was.weight,    kept * was.altitude, kept * was.excess,
                            kept * was.altitude2, kept * was.both,     kept * was.excess2};
}

struct height atmosphere_height(const struct atmosphere *atmosphere, double altitude)
{
    double weight = atmosphere->weight;
    if (weight < LEAST_WEIGHT)
        return (struct height){altitude, squared(USUAL_OFFSET) + squared(USUAL_SCALE * altitude)};
    double mean_altitude = atmosphere->altitude / weight, mean = atmosphere->excess / weight;
    double spread = greater(atmosphere->altitude2 / weight - squared(mean_altitude), 0);
    double both = atmosphere->both / weight - mean_altitude * mean;
    double slope = both / (spread + squared(TELLING_SPREAD)), above = altitude - mean_altitude;
    double scatter = greater(atmosphere->excess2 / weight - squared(mean) - slope * both, 0);
    double unknown_slope =
        squared(USUAL_SCALE * TELLING_SPREAD) / (spread + squared(TELLING_SPREAD));
    return (struct height){altitude + mean + slope * above,
                           squared(ALTIMETER_ERROR) + scatter + unknown_slope * squared(above)};
}
