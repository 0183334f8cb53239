#include "mlat/atmosphere.h"

#include "base/memory.h"
#include "mlat/units.h"

#define MEMORY 300.0 // seconds
// Unmeasured, the excess is within about this much, plus this share of the altitude.
#define USUAL_OFFSET 80.0
#define USUAL_SCALE 0.02
#define ALTIMETER_ERROR 25.0
#define LEAST_WEIGHT 4.0
// Reports from altitudes that differ by less say little about the slope.
#define TELLING_SPREAD 500.0

#define SLOWING_MEMORY 10.0 // short, since the clocks hide part of each error for a while
#define USUAL_SLOWING 1e-4
#define LEAST_SLOWING (-3e-4) // a vacuum
#define MOST_SLOWING 1e-4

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
    double *sums[] = {&atmosphere->weight,    &atmosphere->altitude, &atmosphere->excess,
                      &atmosphere->altitude2, &atmosphere->both,     &atmosphere->excess2};
    for (size_t i = 0; i < COUNT(sums); i++)
        *sums[i] *= kept;
    atmosphere->slowing_information *= exp(-seconds / SLOWING_MEMORY);
}

bool atmosphere_knows_heights(const struct atmosphere *atmosphere)
{
    return atmosphere->weight >= LEAST_WEIGHT;
}

struct height atmosphere_height(const struct atmosphere *atmosphere, double altitude)
{
    double weight = atmosphere->weight;
    if (!atmosphere_knows_heights(atmosphere))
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

void atmosphere_note_delays(struct atmosphere *atmosphere, double product, double information)
{
    atmosphere->slowing_information += information;
    double step = product / (atmosphere->slowing_information + 1 / squared(USUAL_SLOWING));
    atmosphere->slowing = lesser(greater(atmosphere->slowing + step, LEAST_SLOWING), MOST_SLOWING);
}

double atmosphere_metres_per_nano(const struct atmosphere *atmosphere)
{
    return METRES_PER_NANO / (1 + atmosphere->slowing);
}
