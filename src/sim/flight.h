// One simulated aircraft. Its path is a function of time, in seconds, and never ends: straight
// legs and turns around a home point, with climbs and descents.
#pragma once

#include <stdbool.h>

#include "base/random.h"
#include "modes/earth.h"

enum { FLIGHT_LEGS = 6 };

struct flight_leg {
    double seconds, turn_rate; // radians a second, to the left
};

// How the geometric height exceeds the barometric altitude: by offset + scale * altitude.
struct weather {
    double offset, scale;
};

struct flight {
    uint32_t address;
    bool adsb; // else it has Mode S only, and never says where it is
    char callsign[9];
    uint16_t squawk; // four octal digits
    uint64_t seed;

    struct geodetic home;
    double speed, head_start;
    // A lap is these legs. Each lap is the one before, rotated about home by `lap_turn`.
    struct flight_leg legs[FLIGHT_LEGS];
    double lap_seconds, lap_turn;
    double start_east, start_north, start_direction;
    double low, high, climb_rate, level_seconds; // barometric
    struct weather weather;
};

// The truth, in metres and seconds.
struct flight_state {
    struct geodetic place;
    double barometric_altitude;
    double east_speed, north_speed, climb_rate, turn_rate;
};

void flight_init(struct flight *flight, uint32_t address, bool adsb, struct geodetic home,
                 struct weather weather, struct random *random);
// For times from 0.
struct flight_state flight_at(const struct flight *flight, double time);
