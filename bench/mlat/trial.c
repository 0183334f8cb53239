#include "trial.h"

enum { WINDOW_SECONDS = 5 };

void score_sky_fix(struct score *score, const struct sky *sky, micros start, const struct fix *fix,
                   micros published)
{
    const struct flight *flight = sky_flight(sky, fix->address);
    micros time = (micros)fix->time_ms * MILLISECOND;
    if (!flight || flight->adsb) {
        score->strays++;
        return;
    }
    score_add_fix(score, fix, flight_at(flight, fmax(seconds_of_micros(time - start), 0)).place);
    values_add(&score->delays, seconds_of_micros(published - time));
}

static void on_fixes(void *context, const struct fix *fixes, size_t count, micros now)
{
    struct trial *trial = context;
    const struct sky *sky = trial->scene->sky;
    for (size_t i = 0; i < count; i++)
        score_sky_fix(trial->score, sky, sky->plan.start, &fixes[i], now);
    buffer_put(&trial->fixes, fixes, count * sizeof *fixes);
}

void trial_begin(struct trial *trial, const struct sky_plan *plan, struct score *score)
{
    *trial = (struct trial){scene_new(plan), engine_new(on_fixes, trial), score};
}

void engine_take_all(struct engine *engine, struct span entries)
{
    struct capture_entry group[CHECKER_GROUP];
    for (size_t count = CHECKER_GROUP; count == CHECKER_GROUP; engine_take(engine, group, count))
        for (count = 0; count < CHECKER_GROUP && capture_next(&entries, &group[count]);)
            count++;
}

static void note_accused(const struct trial *trial)
{
    for (size_t i = 0; i < trial->scene->sky->plan.station_count; i++) {
        struct feeder *feeder = &trial->scene->feeders[i];
        feeder->accused |= !feeder->spoilt && engine_fault(trial->engine, &feeder->identity.key);
    }
}

void trial_play(struct trial *trial, int seconds)
{
    struct buffer entries = {0};
    for (int i = 0; i < seconds; i++) {
        entries.size = 0;
        scene_play(trial->scene, &entries);
        engine_take_all(trial->engine, buffer_span(&entries));
        note_accused(trial);
    }
    buffer_free(&entries);
}

static double coverage_of(const struct trial *trial, uint32_t address)
{
    const struct fix *fixes = (const struct fix *)(void *)trial->fixes.data;
    int64_t windows = trial->scene->second / WINDOW_SECONDS, covered = 0, last = -1;
    for (size_t i = 0; i < trial->fixes.size / sizeof *fixes; i++) {
        micros since = (micros)fixes[i].time_ms * MILLISECOND - trial->scene->sky->plan.start;
        int64_t window = since / (WINDOW_SECONDS * SECOND);
        if (fixes[i].address == address && window > last && window < windows) {
            covered++;
            last = window;
        }
    }
    return windows ? (double)covered / (double)windows : 0;
}

void trial_end(struct trial *trial)
{
    const struct sky *sky = trial->scene->sky;
    struct score *score = trial->score;
    engine_drain(trial->engine);
    for (size_t i = 0; i < sky->plan.flight_count; i++)
        if (!sky->flights[i].adsb)
            values_add(&score->coverages, coverage_of(trial, sky->flights[i].address));
    for (size_t i = 0; i < sky->plan.station_count; i++) {
        const struct feeder *feeder = &trial->scene->feeders[i];
        bool blamed = engine_fault(trial->engine, &feeder->identity.key);
        *(feeder->defect ? &score->faulty : &score->sound) += 1;
        score->found += feeder->defect && blamed;
        score->accused += feeder->accused;
    }
    engine_free(trial->engine);
    scene_free(trial->scene);
    buffer_free(&trial->fixes);
}
