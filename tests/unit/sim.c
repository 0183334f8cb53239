#include <criterion/criterion.h>

#include "base/memory.h"
#include "modes/cpr.h"
#include "sim/sky.h"

static struct sky *sky;
static struct transmissions sent;

static void make_sky(void)
{
    struct sky_plan plan = sky_default_plan(7);
    plan.station_count = 2000;
    plan.gps_share = 0.1;
    sky = sky_new(&plan);
    sky_transmit(sky, 100, 130, &sent);
}

static void free_sky(void)
{
    free(sent.items);
    sky_free(sky);
}

TestSuite(sim, .init = make_sky, .fini = free_sky);

Test(sim, parity_and_cpr_match_a_frame_from_the_air)
{
    const uint8_t frame[] = "\x8d\x40\x62\x1d\x58\xc3\x82\xd6\x90\xc8\xac\x28\x63\xa7";
    cr_assert_eq(parity_of((struct span){frame, MODES_LONG}), 0x2863a7);
    struct cpr cpr = cpr_encode(52.2572021, 3.9193726, false);
    cr_assert(cpr.lat == 93000 && cpr.lon == 51372);
}

Test(sim, frames_carry_their_address_and_half_are_long)
{
    size_t long_ones = 0;
    for (const struct transmission *one = sent.items; one < sent.items + sent.count; one++) {
        unsigned format = one->frame[0] >> 3;
        uint32_t overlay = parity_overlay(transmission_frame(one));
        bool spelt_out = format == 11 || format == 17;
        cr_assert_eq(spelt_out ? load_be(one->frame + 1, 3) : overlay, one->flight->address);
        cr_assert(format != 17 || (overlay == 0 && one->flight->adsb));
        cr_assert_eq(one->size, format < 16 ? MODES_SHORT : MODES_LONG);
        long_ones += one->size == MODES_LONG;
    }
    cr_assert_float_eq((double)long_ones / (double)sent.count, 0.49, 0.005);
}

Test(sim, any_split_of_a_period_gives_the_same_transmissions)
{
    struct transmissions part = {0};
    size_t at = 0;
    for (int eighth = 800; eighth < 1040; eighth++) {
        sky_transmit(sky, eighth / 8.0, (eighth + 1) / 8.0, &part);
        for (size_t i = 0; i < part.count; i++, at++)
            cr_assert(part.items[i].time == sent.items[at].time &&
                      part.items[i].seed == sent.items[at].seed);
    }
    cr_assert_eq(at, sent.count);
    free(part.items);
}

Test(sim, flights_move_as_they_say_and_stay_near_home)
{
    for (size_t i = 0; i < sky->plan.flight_count; i++) {
        const struct flight *flight = &sky->flights[i];
        bool turned = false, climbed = false;
        for (int time = 0; time < 3000; time++) {
            struct flight_state now = flight_at(flight, time), next = flight_at(flight, time + 1);
            struct geodetic expected = geodetic_moved(now.place, now.east_speed, now.north_speed);
            struct ecef reached = ecef_from_geodetic(next.place);
            if (ecef_distance(ecef_from_geodetic(expected), reached) > 20 ||
                ecef_distance(ecef_from_geodetic(flight->home), reached) > 75e3)
                cr_assert_fail("flight %zu at %d s", i, time);
            turned |= now.turn_rate != 0;
            climbed |= now.climb_rate != 0;
        }
        cr_assert(turned && climbed);
    }
}

Test(sim, ecef_converts_both_ways)
{
    for (size_t i = 0; i < sent.count; i += 50) {
        struct geodetic truth = flight_at(sent.items[i].flight, sent.items[i].time).place;
        struct geodetic back = geodetic_from_ecef(sent.items[i].origin);
        cr_assert(fabs(back.lat - truth.lat) < 1e-8 && fabs(back.lon - truth.lon) < 1e-8 &&
                  fabs(back.height - truth.height) < 1e-3);
    }
    cr_assert_float_eq(ecef_from_geodetic((struct geodetic){90, 0, 0}).z, 6356752.314, 1e-3);
}

Test(sim, clocks_drift_as_real_ones_do)
{
    double free_running = 0, below_median = 0, below_p90 = 0;
    for (const struct station *station = sky->stations; station < sky->stations + 2000; station++) {
        uint64_t early = station_counter(station, 1.25), late = station_counter(station, 101.25);
        if (station->clock == RECEIVER_CLOCK_RADARCAPE_GPS) {
            cr_assert_eq(early, (UINT64_C(43201) << 30) + 250000000);
            continue;
        }
        double ppm = fabs((double)(late - early) / 1200 - 1e6);
        cr_assert_lt(ppm, 140.3);
        free_running++;
        below_median += ppm < 1.4;
        below_p90 += ppm < 55;
    }
    cr_assert_eq(free_running, 1800);
    cr_assert_float_eq(below_median / free_running, 0.5, 0.04);
    cr_assert_float_eq(below_p90 / free_running, 0.9, 0.03);
}

Test(sim, a_station_has_its_loss_and_noise)
{
    struct station station = sky->stations[0];
    station.position = ecef_from_geodetic(sky->plan.centre);
    double heard = 0, squares = 0;
    for (const struct transmission *one = sent.items; one < sent.items + sent.count; one++) {
        struct observation observation;
        if (!station_hear(&station, one, &observation))
            continue;
        uint64_t exact = station_counter(&station, station_arrival(&station, one));
        squares += pow((double)(int64_t)(observation.counter - exact) / 12e-3, 2);
        heard++;
    }
    cr_assert_float_eq(heard / (double)sent.count, 0.7, 0.02);
    cr_assert_float_eq(sqrt(squares / heard), hypot(60, 34), 4); // both counters are rounded
    station.range = 1000;
    cr_assert_eq(station_listen(&station, &sent, 49152, &(struct buffer){0}), 0);
}
