#include "sim/flight.h"

#include <complex.h>
#include <stdio.h>

#include "sim/chance.h"

// On a plane around home: east is real and north imaginary.
struct pose {
    double complex place;
    double direction, turn_rate;
};

static struct pose fly_leg(struct pose from, double speed, double turn_rate, double seconds)
{
    double turn = turn_rate * seconds;
    double chord = turn_rate == 0 ? speed * seconds : 2 * speed / turn_rate * sin(turn / 2);
    return (struct pose){from.place + chord * cexp(I * (from.direction + turn / 2)),
                         from.direction + turn, turn_rate};
}

static struct pose fly_lap(const struct flight *flight, double seconds)
{
    struct pose pose = {flight->start_east + I * flight->start_north, flight->start_direction};
    for (int i = 0; i < FLIGHT_LEGS && seconds > 0; i++) {
        const struct flight_leg *leg = &flight->legs[i];
        pose = fly_leg(pose, flight->speed, leg->turn_rate, fmin(seconds, leg->seconds));
        seconds -= leg->seconds;
    }
    return pose;
}

static void plan_lap(struct flight *flight, struct random *random)
{
    // Two turns one way and a smaller one back never add up to a straight line or a circle.
    static const double TURNS[FLIGHT_LEGS / 2][2] = {{80, 140}, {-60, -20}, {80, 140}};
    double hand = chance_sign(random);
    for (int i = 0; i < FLIGHT_LEGS; i += 2) {
        double turn = hand * chance_between(random, TURNS[i / 2][0], TURNS[i / 2][1]) * DEGREE;
        double rate = chance_between(random, 1, 3) * DEGREE;
        flight->legs[i] = (struct flight_leg){chance_between(random, 30, 120), 0};
        flight->legs[i + 1] = (struct flight_leg){fabs(turn) / rate, copysign(rate, turn)};
        flight->lap_seconds += flight->legs[i].seconds + flight->legs[i + 1].seconds;
        flight->lap_turn += turn;
    }
    flight->start_direction = chance_between(random, 0, 2 * M_PI);
    // The start from which one lap ends where a rotation about home would.
    double complex start =
        fly_lap(flight, flight->lap_seconds).place / (cexp(I * flight->lap_turn) - 1);
    flight->start_east = creal(start);
    flight->start_north = cimag(start);
}

static void plan_altitudes(struct flight *flight, struct random *random)
{
    flight->low = (double)(6 + random_below(random, 30)) * 1000 * FOOT;
    flight->high = flight->low + (double)(2 + random_below(random, 5)) * 1000 * FOOT;
    flight->climb_rate = chance_between(random, 800, 2500) * FOOT / 60;
    flight->level_seconds = chance_between(random, 100, 500);
}

void flight_init(struct flight *flight, uint32_t address, bool adsb, struct geodetic home,
                 struct weather weather, struct random *random)
{
    *flight = (struct flight){.address = address, .adsb = adsb, .home = home, .weather = weather};
    snprintf(flight->callsign, sizeof flight->callsign, "SIM%04u", address % 10000);
    flight->squawk = (uint16_t)(01000 + random_below(random, 06000)); // short of the emergencies
    flight->seed = random_next(random);
    flight->weather.offset += 10 * chance_normal(random); // its own altimeter's error
    flight->head_start = chance_between(random, 0, 10000);
    plan_altitudes(flight, random);
    flight->speed = chance_between(random, 80, 120) + flight->low / 80;
    plan_lap(flight, random);
}

// Level, climbing, level, descending, and again.
static void set_altitude(const struct flight *flight, double time, struct flight_state *state)
{
    double half = flight->level_seconds + (flight->high - flight->low) / flight->climb_rate;
    bool upward = fmod(time, 2 * half) < half;
    double moving = fmax(fmod(time, half) - flight->level_seconds, 0);
    double rate = upward ? flight->climb_rate : -flight->climb_rate;
    state->climb_rate = moving > 0 ? rate : 0;
    state->barometric_altitude = (upward ? flight->low : flight->high) + rate * moving;
    state->place.height =
        state->barometric_altitude * (1 + flight->weather.scale) + flight->weather.offset;
}

struct flight_state flight_at(const struct flight *flight, double time)
{
    time += flight->head_start;
    double laps = floor(time / flight->lap_seconds);
    struct pose pose = fly_lap(flight, time - laps * flight->lap_seconds);
    double complex rotation = cexp(I * laps * flight->lap_turn), place = pose.place * rotation;
    double complex velocity = flight->speed * cexp(I * pose.direction) * rotation;
    struct flight_state state = {
        .place = geodetic_moved(flight->home, creal(place), cimag(place)),
        .north_speed = cimag(velocity),
        .turn_rate = pose.turn_rate,
    };
    state.east_speed =
        creal(velocity) * cos(state.place.lat * DEGREE) / cos(flight->home.lat * DEGREE);
    set_altitude(flight, time, &state);
    return state;
}
