#include "mlat/adsb.h"
#include "mlat/atmosphere.h"
#include "mlat/clock.h"
#include "mlat/network.h"
#include "mlat/quantile.h"
#include "mlat/track.h"
#include "sim/chance.h"
#include "support.h"

#define NOISE 20.0

Test(mlat_parts, a_quantile_has_its_share_below_it)
{
    struct random random = {1};
    for (size_t count = 1; count < 200; count++) {
        double values[200], share = random_unit(&random);
        for (size_t i = 0; i < count; i++)
            values[i] = (double)random_below(&random, count);
        double found = quantile(values, count, share);
        size_t below = 0, equal = 0, rank = (size_t)lround(share * (double)(count - 1));
        for (size_t i = 0; i < count; i++) {
            below += values[i] < found;
            equal += values[i] == found;
        }
        cr_assert(below <= rank && rank < below + equal);
    }
}

Test(mlat_parts, a_correction_reaches_along_a_chain_of_clocks)
{
    struct network_problem *problem = network_problem_new();
    int clock = network_problem_add(problem, 1e6);
    for (int i = 0; i < 300; i++) {
        int beacon = network_problem_add(problem, 0);
        network_problem_link(problem, clock, beacon, 0, 1);
        clock = network_problem_add(problem, 1e-12);
        network_problem_link(problem, clock, beacon, 10, 1);
    }
    cr_assert_float_eq(network_problem_solve(problem)[clock], -3000, 0.01);
    network_problem_free(problem);
}

static bool fit_with_wild_samples(int every, struct clock *clock)
{
    struct clock_samples samples = {0};
    for (int i = 0; i < CLOCK_SAMPLES; i++) {
        nanos local = i * NANOS_PER_SECOND / 10, wild = i % every ? 0 : 50000;
        clock_samples_add(&samples, 7,
                          (struct clock_sample){local, 500 + local + i * 14000 + wild});
    }
    return clock_fit(clock, &samples, &(double){0});
}

Test(mlat_parts, a_clock_starts_despite_a_few_wild_samples_but_not_many)
{
    struct clock clock = {0};
    cr_assert_not(fit_with_wild_samples(2, &clock));
    cr_assert_eq(clock.base, TIMEBASE_NONE);
    cr_assert(fit_with_wild_samples(5, &clock));
    cr_assert_eq(clock.base, 7);
    cr_assert_float_eq(clock.drift, 140e3, 1);
    cr_assert_leq(llabs(clock_shared(&clock, 0) - 500), 2);
}

Test(mlat_parts, the_atmosphere_is_learnt_and_forgotten)
{
    struct atmosphere atmosphere = {0};
    for (int altitude = 1000; altitude <= 12000; altitude += 500)
        atmosphere_note(&atmosphere, altitude, 50 - 0.03 * altitude);
    struct height height = atmosphere_height(&atmosphere, 10000);
    cr_assert_float_eq(height.metres, 9750, 5);
    cr_assert_lt(height.variance, squared(40));
    atmosphere_fade(&atmosphere, 3600);
    height = atmosphere_height(&atmosphere, 10000);
    cr_assert(height.metres == 10000 && height.variance > squared(150));
}

static bool report(struct adsb *adsb, double lat, int second)
{
    struct geodetic place;
    bool located = adsb_locate(adsb, cpr_encode(lat, 9, second & 1), second * SECOND, &place);
    cr_assert(!located || fabs(place.lat - lat) < 1e-4);
    return located;
}

Test(mlat_parts, a_report_needs_a_recent_partner_and_a_possible_speed)
{
    struct adsb adsb = {0};
    cr_assert_not(report(&adsb, 45, 1));
    cr_assert_not(report(&adsb, 45.03, 20), "the partner is stale");
    cr_assert(report(&adsb, 45.031, 21));
    cr_assert(report(&adsb, 45.05, 31));
    cr_assert_not(report(&adsb, 45.5, 32), "50 km in a second");
    cr_assert_not(report(&adsb, 45.5, 33));
    cr_assert(report(&adsb, 45.501, 34));
}

static struct ecef offset_from(struct geodetic centre, double east, double north, double height)
{
    struct ecef point = ecef_from_geodetic(centre);
    struct plane plane = plane_at(point);
    return ecef_at_height(plane_step(&plane, point, east, north, 0), height);
}

// Receivers on a ring of 60 km, and an aircraft within it.
static struct ecef pose(struct puzzle *puzzle, size_t count, struct random *random)
{
    struct geodetic centre = {chance_between(random, -89, 89), chance_between(random, -180, 180)};
    struct ecef truth = offset_from(centre, chance_between(random, -25e3, 25e3),
                                    chance_between(random, -25e3, 25e3), 9000);
    *puzzle = (struct puzzle){.count = count, 9000 + 50 * chance_normal(random), squared(50)};
    for (size_t i = 0; i < count; i++) {
        double bearing = 2 * M_PI * (double)i / (double)count;
        struct ecef site = offset_from(centre, 60e3 * sin(bearing), 60e3 * cos(bearing), 100);
        double range = ecef_distance(site, truth) + NOISE * chance_normal(random) - 12345;
        puzzle->arrivals[i] = (struct arrival){site, range, squared(NOISE), .eligible = true};
    }
    return truth;
}

static double level_error(struct ecef position, struct ecef truth)
{
    return ecef_distance(ecef_at_height(position, 0), ecef_at_height(truth, 0));
}

Test(mlat_parts, solutions_are_as_good_as_they_say_anywhere_on_earth)
{
    struct random random = {2};
    double errors = 0, claims = 0;
    size_t solved = 0;
    for (size_t i = 0; i < 1000; i++) {
        struct puzzle puzzle;
        struct solution solution;
        struct ecef truth = pose(&puzzle, 4 + i % 12, &random);
        if (!solver_search(&puzzle, &solution))
            continue;
        solved++;
        errors += squared(level_error(solution.position, truth));
        claims += solution.error.east + solution.error.north;
    }
    cr_assert_geq(solved, 995);
    cr_assert_float_eq(sqrt(errors / claims), 1, 0.15);
}

Test(mlat_parts, outliers_are_left_out_and_the_ineligible_only_measured)
{
    struct random random = {3};
    for (int i = 0; i < 100; i++) {
        struct puzzle puzzle;
        struct solution solution;
        struct ecef truth = pose(&puzzle, 10, &random);
        puzzle.arrivals[1].range += 400;
        puzzle.arrivals[4].range -= 20e3;
        puzzle.arrivals[7].eligible = false;
        cr_assert(i % 2 ? solver_search(&puzzle, &solution)
                        : solver_refine(&puzzle, truth, squared(200), &solution));
        cr_assert_lt(level_error(solution.position, truth), 80);
        cr_assert_eq(solution.used, 7);
        cr_assert(puzzle.arrivals[1].deviations > 8 && puzzle.arrivals[7].deviations < 5);
    }
}

Test(mlat_parts, three_receivers_need_a_guess)
{
    struct puzzle puzzle;
    struct solution solution;
    struct ecef truth = pose(&puzzle, 3, &(struct random){4});
    cr_assert_not(solver_search(&puzzle, &solution));
    cr_assert(solver_refine(&puzzle, ecef_step(truth, plane_at(truth).east, 300), 1e5, &solution));
    cr_assert_lt(level_error(solution.position, truth), 100);
}

Test(mlat_parts, receivers_in_a_line_cannot_tell_left_from_right)
{
    struct geodetic centre = {50, 8};
    struct ecef truth = offset_from(centre, 40e3, 10e3, 9000);
    struct puzzle puzzle = {.count = 6, 9000, squared(50)};
    for (size_t i = 0; i < puzzle.count; i++) {
        struct ecef site = offset_from(centre, 0, 30e3 * (double)i - 75e3, 0);
        puzzle.arrivals[i] =
            (struct arrival){site, ecef_distance(site, truth), squared(NOISE), .eligible = true};
    }
    struct solution solution;
    cr_assert_not(solver_search(&puzzle, &solution));
    puzzle.arrivals[2].position = offset_from(centre, -20e3, 0, 0);
    puzzle.arrivals[2].range = ecef_distance(puzzle.arrivals[2].position, truth);
    cr_assert(solver_search(&puzzle, &solution));
}

Test(mlat_parts, a_track_averages_through_a_turn_and_refuses_a_jump)
{
    struct random random = {5};
    struct geodetic centre = {-33, 179.99};
    struct track track = {0};
    struct solution solution = {.error = {squared(NOISE), 0, squared(NOISE)}};
    double errors = 0;
    nanos time = 0;
    for (int i = 0; i < 500; i++, time += NANOS_PER_SECOND / 5) {
        double angle = 2 * DEGREE * seconds_of_nanos(time);
        double east = 6000 * sin(angle), north = 6000 * cos(angle);
        solution.position = offset_from(centre, east + NOISE * chance_normal(&random),
                                        north + NOISE * chance_normal(&random), 9000);
        if (i == 0)
            track_start(&track, time, &solution);
        else
            cr_assert(track_predict(&track, time, &track) && track_correct(&track, &solution));
        errors += squared(level_error(track.position, offset_from(centre, east, north, 9000)));
    }
    cr_assert_lt(sqrt(errors / 500), 0.7 * M_SQRT2 * NOISE);
    solution.position = ecef_step(solution.position, plane_at(solution.position).east, 500);
    cr_assert_not(track_correct(&track, &solution));
    cr_assert_not(track_predict(&track, time + 60 * NANOS_PER_SECOND, &track));
}
