// A seeded sky: aircraft and receivers around one place. Everything in it is a function of the
// plan and the time, in seconds from 0, so any thread may ask about any moment.
//
//     struct sky *sky = sky_new(&plan);
//     sky_transmit(sky, second, second + 1, &sent);
//     batch.count = station_listen(&sky->stations[i], &sent, 49152, &observations);
//     truth = flight_at(sky_flight(sky, fix.address), time);
#pragma once

#include "sim/station.h"

struct sky_plan {
    uint64_t seed;
    micros start; // the Unix time of second 0, which GPS clocks show
    struct geodetic centre;

    size_t flight_count;
    double flight_radius; // of their homes; they stray up to 60 km from them
    double adsb_share;
    uint32_t first_address;

    size_t station_count;
    double station_radius;
    double gps_share;
    double range, loss, noise; // as in struct station
};

struct sky {
    struct sky_plan plan;
    struct flight *flights;
    struct station *stations;
};

// 40 aircraft, a fifth without ADS-B, over 15 free-running receivers with 60 ns of noise and 30%
// loss.
struct sky_plan sky_default_plan(uint64_t seed);

struct sky *sky_new(const struct sky_plan *plan);
void sky_free(struct sky *sky);

// Replaces `out` with the transmissions of the times [from, to), earliest first.
void sky_transmit(const struct sky *sky, double from, double to, struct transmissions *out);
// NULL for an address that is not in this sky.
const struct flight *sky_flight(const struct sky *sky, uint32_t address);
