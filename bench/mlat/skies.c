#include <stdio.h>

#include "bench.h"
#include "trial.h"

// Each differs from the plain sky in what it sets.
static const struct variant {
    const char *name;
    enum defect defect; // of one receiver in ten, rounded up; DEFECT_END for each in turn
    size_t stations, flights;
    double adsb_share, gps_share, spread;
    bool rough, no_heights, no_walls;
    double slowing;
    bool late; // the defect begins halfway
} VARIANTS[] = {
    {"plain"},
    {"faulty", DEFECT_END},
    {"wrong-site", DEFECT_WRONG_SITE},
    {"mixed-clocks", DEFECT_MIXED_CLOCKS},
    {"noisy-lies", DEFECT_NOISY_LIES},
    {"targeted-lies", DEFECT_TARGETED_LIES},
    {"late-lies", DEFECT_TARGETED_LIES, .late = true},
    {"rough", .rough = true},
    {"thin-air", .slowing = -2.5e-4},
    {"no-heights", .no_heights = true},
    {"no-walls", .no_walls = true},
    {"little-adsb", .flights = 8, .adsb_share = 0.25},
    {"five-receivers", .stations = 5},
    {"some-gps", .gps_share = 0.3},
    {"gps-no-adsb", .flights = 8, .adsb_share = 0.01, .gps_share = 1},
    {"gps-faulty", DEFECT_END, .gps_share = 1},
    {"sparse", .stations = 60, .flights = 300, .spread = 8},
    {"wide", DEFECT_END, .stations = 100, .flights = 200, .spread = 7},
};

static struct sky_plan plan_of(const struct variant *variant, uint64_t seed)
{
    struct sky_plan plan = sky_default_plan(seed);
    plan.station_count = variant->stations ? variant->stations : 10 + seed % 11;
    plan.flight_count = variant->flights ? variant->flights : plan.flight_count;
    plan.adsb_share = variant->adsb_share ? variant->adsb_share : plan.adsb_share;
    plan.gps_share = variant->gps_share;
    plan.station_radius *= fmax(variant->spread, 1);
    plan.flight_radius *= fmax(variant->spread, 1);
    return plan;
}

// Stale ADS-B positions, crystals that wander ten times as much, and sites that are 10 m out.
static void roughen(struct scene *scene)
{
    scene->position_lag = 0.3;
    for (size_t i = 0; i < scene->sky->plan.station_count; i++) {
        struct station *station = &scene->sky->stations[i];
        for (size_t j = 0; j < STATION_WANDERS; j++)
            station->wanders[j].size *= 10;
        *(i % 2 ? &station->position.y : &station->position.z) += i % 4 < 2 ? 10 : -10;
    }
}

static void run_sky(const struct variant *variant, uint64_t seed, int seconds, struct score *score)
{
    struct sky_plan plan = plan_of(variant, seed);
    struct trial trial;
    trial_begin(&trial, &plan, score);
    trial.scene->slowing = variant->slowing;
    trial.scene->no_heights = variant->no_heights;
    for (size_t i = 0; variant->no_walls && i < plan.station_count; i++)
        trial.scene->feeders[i].wall_error = -plan.start;
    if (variant->rough)
        roughen(trial.scene);
    int sound_seconds = variant->late ? seconds / 2 : 0;
    trial_play(&trial, sound_seconds);
    for (size_t i = 0; variant->defect && i * 10 < plan.station_count; i++) {
        enum defect in_turn = 1 + (seed + i) % (DEFECT_END - 1);
        scene_spoil(trial.scene, i, variant->defect == DEFECT_END ? in_turn : variant->defect);
    }
    trial_play(&trial, seconds - sound_seconds);
    trial_end(&trial);
}

static void run_variant(const struct variant *variant, const struct request *request)
{
    struct score score = {0};
    for (uint64_t i = 0; i < request->skies; i++)
        run_sky(variant, request->seed + i, (int)request->seconds, &score);
    printf("%-15s %6zu ", variant->name, values_count(&score.errors));
    print_errors(&score);
    printf(" %7.1f%% %5.1f%% %5.2f s %4zu/%-4zu %3zu/%-4zu %3zu\n",
           100 * values_quantile(&score.coverages, 0.5), 100 * values_quantile(&score.coverages, 0),
           values_quantile(&score.delays, 1), score.found, score.faulty, score.accused, score.sound,
           score.strays);
    fflush(stdout);
    score_free(&score);
}

bool bench_skies(const struct request *request, struct error *error)
{
    size_t run = 0;
    for (size_t i = 0; i < COUNT(VARIANTS); i++) {
        if (!is_requested(request, VARIANTS[i].name))
            continue;
        if (run++ == 0)
            puts("sky              fixes " ERROR_HEADINGS
                 "  windows  least   delay   found   accused strays");
        run_variant(&VARIANTS[i], request);
    }
    return run || error_set(error, "--only '%s' names no kind of sky", request->only);
}
