#include "sim/sky.h"

#include "base/memory.h"
#include "sim/chance.h"

enum { WEATHER, FLIGHTS, STATIONS };

struct sky_plan sky_default_plan(uint64_t seed)
{
    return (struct sky_plan){
        .seed = seed,
        .start = 1767268800 * SECOND,
        .centre = {50.0, 8.5, 150},
        .flight_count = 40,
        .flight_radius = 80e3,
        .adsb_share = 0.8,
        .first_address = 0x400001,
        .station_count = 15,
        .station_radius = 100e3,
        .range = 300e3,
        .loss = 0.3,
        .noise = 60e-9,
    };
}

static struct geodetic somewhere_within(struct geodetic centre, double radius,
                                        struct random *random)
{
    double distance = radius * sqrt(random_unit(random));
    double bearing = chance_between(random, 0, 2 * M_PI);
    return geodetic_moved(centre, distance * sin(bearing), distance * cos(bearing));
}

// Spreads a share evenly over the indexes, so that a small sky has it too.
static bool is_among(size_t index, double share)
{
    return floor((double)(index + 1) * share) > floor((double)index * share);
}

static void place_flights(struct sky *sky)
{
    const struct sky_plan *plan = &sky->plan;
    struct random random = chance_for(plan->seed, WEATHER);
    struct weather weather = {.offset = chance_between(&random, -100, 200)};
    weather.scale = chance_between(&random, -0.03, 0.04);
    random = chance_for(plan->seed, FLIGHTS);
    for (size_t i = 0; i < plan->flight_count; i++) {
        struct geodetic home = somewhere_within(plan->centre, plan->flight_radius, &random);
        flight_init(&sky->flights[i], plan->first_address + (uint32_t)i,
                    is_among(i, plan->adsb_share), home, weather, &random);
    }
}

static void place_stations(struct sky *sky)
{
    const struct sky_plan *plan = &sky->plan;
    struct random random = chance_for(plan->seed, STATIONS);
    for (size_t i = 0; i < plan->station_count; i++) {
        struct station *station = &sky->stations[i];
        struct geodetic place = somewhere_within(plan->centre, plan->station_radius, &random);
        place.height += chance_between(&random, 0, 400);
        station_init(station, place, plan->range, &random);
        station->loss = plan->loss;
        station->noise = plan->noise;
        if (is_among(i, plan->gps_share))
            station_use_gps(station, plan->start);
    }
}

struct sky *sky_new(const struct sky_plan *plan)
{
    struct sky *sky = memory_new(sizeof *sky);
    *sky = (struct sky){*plan, memory_zeroed(plan->flight_count, sizeof *sky->flights),
                        memory_zeroed(plan->station_count, sizeof *sky->stations)};
    place_flights(sky);
    place_stations(sky);
    return sky;
}

void sky_free(struct sky *sky)
{
    free(sky->flights);
    free(sky->stations);
    free(sky);
}

static int by_time(const void *left, const void *right)
{
    const struct transmission *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

void sky_transmit(const struct sky *sky, double from, double to, struct transmissions *out)
{
    out->count = 0;
    for (size_t i = 0; i < sky->plan.flight_count; i++)
        transponder_transmit(&sky->flights[i], from, to, out);
    if (out->count)
        qsort(out->items, out->count, sizeof *out->items, by_time);
}

const struct flight *sky_flight(const struct sky *sky, uint32_t address)
{
    uint32_t index = address - sky->plan.first_address;
    return index < sky->plan.flight_count ? &sky->flights[index] : NULL;
}
