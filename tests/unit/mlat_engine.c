#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "mlat_mischief.h"
#include "support.h"
#include "trial.h"

static struct score score;
static struct trial trial;
static struct sky_plan plan;

static void set_up(void)
{
    plan = sky_default_plan(7);
    plan.flight_count = 20;
    plan.station_count = 10;
}

static void tear_down(void)
{
    score_free(&score);
}

TestSuite(mlat_engine, .init = set_up, .fini = tear_down);

static void play(int seconds)
{
    trial_begin(&trial, &plan, &score);
    trial_play(&trial, seconds);
}

static size_t receivers_in(enum standing standing)
{
    return engine_count(trial.engine).receivers[standing];
}

static uint64_t fixes_in(int seconds)
{
    uint64_t before = engine_count(trial.engine).fixes;
    trial_play(&trial, seconds);
    return engine_count(trial.engine).fixes - before;
}

static void end_well(double coverage)
{
    trial_end(&trial);
    cr_expect_leq(values_quantile(&score.errors, 0.5), 25);
    cr_expect_leq(values_quantile(&score.errors, 0.9), 60);
    cr_expect_geq(values_quantile(&score.coverages, 0), coverage);
    cr_expect_geq(values_share_within(&score.sigmas, 3), 0.98);
    cr_expect_eq(score.strays, 0);
    cr_expect_eq(score.accused, 0);
}

Test(mlat_engine, free_running_clocks_from_cold)
{
    play(60);
    cr_assert_eq(receivers_in(STANDING_USED), plan.station_count);
    end_well(0.85);
    cr_assert_float_eq(values_share_within(&score.sigmas, 1), 0.7, 0.15);
    cr_assert_lt(values_quantile(&score.delays, 1), 3);
}

Test(mlat_engine, crystals_at_either_extreme)
{
    play(0);
    for (size_t i = 0; i < 4; i++)
        trial.scene->sky->stations[i].drift = i % 2 ? 140e-6 : -140e-6;
    trial_play(&trial, 40);
    cr_assert_eq(receivers_in(STANDING_USED), plan.station_count);
    end_well(0.75);
}

Test(mlat_engine, across_the_antimeridian_near_a_pole_and_at_midnight)
{
    static const struct geodetic CENTRES[] = {{-17, 180}, {87, -179}};
    plan.start += 12 * HOUR - 20 * SECOND;
    for (size_t i = 0; i < COUNT(CENTRES); i++) {
        plan.centre = CENTRES[i];
        plan.gps_share = (double)i / 2;
        play(40);
        end_well(0.75);
    }
}

Test(mlat_engine, the_speed_of_radio_is_learnt)
{
    play(0);
    trial.scene->slowing = -2.5e-4;
    trial_play(&trial, 60);
    end_well(0.85);
    cr_assert_leq(values_quantile(&score.errors, 0.5), 13);
}

Test(mlat_engine, wall_clocks_that_all_say_1970)
{
    play(0);
    for (size_t i = 0; i < plan.station_count; i++)
        trial.scene->feeders[i].wall_error = -plan.start;
    trial_play(&trial, 40);
    end_well(0.75);
    cr_assert_geq(values_share_within(&score.sigmas, 2), 0.95);
}

static void check_defect(enum defect defect, size_t station)
{
    const char *log = support_file("log", BYTES(""));
    int file = open(log, O_WRONLY);
    cr_assert(file >= 0 && dup2(file, STDERR_FILENO) >= 0 && close(file) == 0);
    play(0);
    struct key_text key = key_text(&trial.scene->feeders[station].identity.key);
    scene_spoil(trial.scene, station, defect);
    trial_play(&trial, 40);
    cr_assert_eq(receivers_in(STANDING_FAULTY), 1);
    end_well(0.6);
    cr_assert_eq(score.found, 1);
    struct buffer text = {0};
    cr_assert(file_read(log, 1 << 20, &text, &(struct error){0}));
    assert_contains((char *)text.data, key.text);
    assert_contains((char *)text.data, "is left out");
    buffer_free(&text);
}

Test(mlat_engine, a_wrong_site)
{
    check_defect(DEFECT_WRONG_SITE, 0);
}

Test(mlat_engine, mixed_clocks)
{
    check_defect(DEFECT_MIXED_CLOCKS, 1);
}

Test(mlat_engine, noisy_lies)
{
    check_defect(DEFECT_NOISY_LIES, 2);
}

Test(mlat_engine, lies_about_replies_alone)
{
    check_defect(DEFECT_TARGETED_LIES, 3);
}

// As the benchmark's skies are: these seeds are the hard ones among hundreds.
static void play_hard_sky(uint64_t seed, enum defect defect, int seconds)
{
    plan = sky_default_plan(seed);
    plan.station_count = 10 + seed % 11;
    play(0);
    for (size_t i = 0; i * 10 < plan.station_count; i++)
        scene_spoil(trial.scene, i, defect);
    trial_play(&trial, seconds);
    trial_end(&trial);
}

Test(mlat_engine, a_liar_spoils_no_fix_before_it_is_found)
{
    play_hard_sky(41, DEFECT_TARGETED_LIES, 14);
    play_hard_sky(78, DEFECT_TARGETED_LIES, 14);
    cr_assert_eq(score.found, score.faulty);
    cr_assert_lt(values_quantile(&score.sigmas, 1), 5);
}

Test(mlat_engine, those_who_first_followed_a_wrong_site_are_not_blamed)
{
    play_hard_sky(100, DEFECT_WRONG_SITE, 30);
    cr_assert_eq(score.found, score.faulty);
    cr_assert_eq(score.accused, 0);
}

Test(mlat_engine, a_founder_is_not_blamed_for_its_followers_drift)
{
    play_hard_sky(65, DEFECT_TARGETED_LIES, 14);
    cr_assert_eq(score.accused, 0);
}

Test(mlat_engine, beacons_of_unknown_height_get_nobody_blamed)
{
    plan = sky_default_plan(38);
    plan.flight_count = 8;
    plan.adsb_share = 0.25;
    play(150);
    trial_end(&trial);
    cr_assert_eq(score.accused, 0);
}

Test(mlat_engine, a_gps_receiver_at_a_wrong_site)
{
    plan.gps_share = 1;
    check_defect(DEFECT_WRONG_SITE, 4);
}

Test(mlat_engine, the_only_gps_receiver_cannot_mislead_the_rest)
{
    plan.gps_share = 0.1;
    for (enum defect defect = DEFECT_WRONG_SITE; defect < DEFECT_END; defect++) {
        play(0);
        cr_assert_eq(trial.scene->sky->stations[9].clock, RECEIVER_CLOCK_RADARCAPE_GPS);
        scene_spoil(trial.scene, 9, defect);
        trial_play(&trial, 40);
        end_well(0.6);
    }
}

Test(mlat_engine, a_mended_receiver_comes_back)
{
    play(0);
    scene_spoil(trial.scene, 0, DEFECT_NOISY_LIES);
    trial_play(&trial, 30);
    cr_assert_eq(receivers_in(STANDING_FAULTY), 1);
    scene_spoil(trial.scene, 0, DEFECT_NONE);
    trial_play(&trial, 60);
    cr_assert_eq(receivers_in(STANDING_USED), plan.station_count);
    end_well(0.8);
}

Test(mlat_engine, rounded_sites_and_unknown_clocks_take_no_part)
{
    play(0);
    for (size_t i = 0; i < 7; i++)
        trial.scene->sky->stations[i].site.precision_m = 2000;
    trial.scene->sky->stations[7].clock = RECEIVER_CLOCK_UNKNOWN;
    cr_assert_eq(fixes_in(20), 0);
    cr_assert_eq(receivers_in(STANDING_NO_SITE), 7);
    cr_assert_eq(receivers_in(STANDING_NO_CLOCK), 1);
    trial_end(&trial);
}

Test(mlat_engine, a_new_boot_epoch_or_site_and_a_silent_jump)
{
    play(20);
    struct station *stations = trial.scene->sky->stations;
    struct feeder *feeders = trial.scene->feeders;
    stations[0].offset = stations[1].offset = 1;
    feeders[0].chain = (struct chain){.boot = 99};
    feeders[1].epoch++;
    stations[2].site.lat_e7 += 1000000;
    struct site site = stations[2].site;
    stations[2].position =
        ecef_from_geodetic((struct geodetic){site.lat_e7 * 1e-7, site.lon_e7 * 1e-7, site.alt_m});
    feeders[2].described = false;
    stations[3].offset += 20e-6;
    feeders[3].spoilt = true;
    trial_play(&trial, 2);
    cr_assert_leq(receivers_in(STANDING_USED), plan.station_count - 3);
    trial_play(&trial, 20);
    cr_assert_eq(receivers_in(STANDING_USED), plan.station_count);
    end_well(0.75);
}

Test(mlat_engine, three_receivers_keep_a_track_but_start_none)
{
    plan.loss = 0;
    play(20);
    for (size_t i = 3; i < plan.station_count; i++)
        trial.scene->feeders[i].silent = true;
    trial_play(&trial, 5);
    cr_assert_geq(fixes_in(10), 10);
    const struct fix *end = (struct fix *)(void *)(trial.fixes.data + trial.fixes.size);
    cr_assert_eq(end[-1].receivers, 3);
    trial_end(&trial);
    cr_assert_geq(values_share_within(&score.sigmas, 3), 0.98);

    plan.station_count = 3;
    play(0);
    cr_assert_eq(fixes_in(20), 0);
    cr_assert_eq(receivers_in(STANDING_USED), 3);
    trial_end(&trial);
}

Test(mlat_engine, receivers_in_one_village_give_no_fix)
{
    plan.station_radius = 300;
    play(0);
    cr_assert_eq(fixes_in(20), 0);
    cr_assert_eq(receivers_in(STANDING_USED), plan.station_count);
    trial_end(&trial);
}

Test(mlat_engine, without_adsb_free_clocks_stop_giving_fixes)
{
    play(20);
    for (size_t i = 0; i < plan.flight_count; i++)
        trial.scene->sky->flights[i].adsb = false;
    trial_play(&trial, 40);
    cr_assert_eq(fixes_in(5), 0);
    trial_end(&trial);
    cr_assert_geq(values_share_within(&score.sigmas, 3), 0.98);
}

Test(mlat_engine, gps_clocks_need_no_adsb_even_at_midnight)
{
    plan.gps_share = 1;
    plan.adsb_share = 0;
    plan.flight_count = 5;
    plan.start += 12 * HOUR - 10 * SECOND;
    play(20);
    trial_end(&trial);
    cr_assert_eq(values_quantile(&score.coverages, 0), 1);
    cr_assert_lt(values_quantile(&score.errors, 1), 200);
}

Test(mlat_engine, gps_biases_are_learnt)
{
    static const double BIASES[] = {300e-9, -400e-9, 3e-6, 18};
    plan.gps_share = 1;
    play(0);
    for (size_t i = 0; i < COUNT(BIASES); i++)
        trial.scene->sky->stations[i].offset += BIASES[i];
    trial.scene->feeders[2].spoilt = trial.scene->feeders[3].spoilt = true;
    trial_play(&trial, 60);
    cr_assert_eq(receivers_in(STANDING_USED), plan.station_count);
    end_well(0.85);
    cr_assert_leq(values_quantile(&score.errors, 0.5), 15);
}

Test(mlat_engine, gps_and_free_clocks_work_together)
{
    plan.gps_share = 0.5;
    plan.loss = 0;
    play(30);
    const struct fix *end = (struct fix *)(void *)(trial.fixes.data + trial.fixes.size);
    cr_assert_gt(end[-1].receivers, plan.station_count / 2);
    end_well(0.8);
}

Test(mlat_engine, it_starts_afresh_when_its_own_clock_steps)
{
    play(15);
    for (int direction = -1; direction <= 1; direction += 2) {
        trial.scene->sky->plan.start += direction * HOUR;
        trial.scene->waiting.size = 0;
        for (size_t i = 0; i < plan.station_count; i++)
            trial.scene->feeders[i].last_arrival = 0;
        trial_play(&trial, 15);
        cr_assert_geq(fixes_in(5), 12);
        const struct fix *end = (struct fix *)(void *)(trial.fixes.data + trial.fixes.size);
        micros now = trial.scene->sky->plan.start + trial.scene->second * SECOND;
        cr_assert_lt(llabs(now - (micros)end[-1].time_ms * MILLISECOND), 4 * SECOND);
    }
    trial_end(&trial);
}

Test(mlat_engine, islands_join_into_one_network)
{
    plan.station_count = 40;
    plan.flight_count = 60;
    plan.station_radius = plan.flight_radius = 350e3;
    play(30);
    cr_assert_geq(receivers_in(STANDING_USED), 38);
    end_well(0);
    cr_assert_geq(values_quantile(&score.coverages, 0.5), 0.8);
}

Test(mlat_engine, any_mischief_leaves_fixes_well_formed)
{
    struct random random = {1};
    size_t fixes = 0;
    for (int i = 0; i < 30; i++)
        fixes += mischief_run(support_random(&random, 1000));
    cr_assert_gt(fixes, 100);
}
