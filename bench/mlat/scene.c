#include "scene.h"

#include "base/memory.h"
#include "sim/chance.h"

#define GPS_BIAS 80e-9 // of cables and antennas

enum { SCENE_PART = 100, MAX_OBSERVATION_BYTES = 49152, DF_SQUITTER = 17, TYPE_VELOCITY = 19 };

struct scene *scene_new(const struct sky_plan *plan)
{
    struct scene *scene = memory_new(sizeof *scene);
    *scene =
        (struct scene){sky_new(plan), memory_zeroed(plan->station_count, sizeof(struct feeder)),
                       .random = chance_for(plan->seed, SCENE_PART)};
    struct random *random = &scene->random;
    for (size_t i = 0; i < plan->station_count; i++) {
        struct feeder *feeder = &scene->feeders[i];
        uint8_t seed[KEY_SIZE];
        random_fill(random, seed, sizeof seed);
        identity_from_seed(&feeder->identity, seed);
        feeder->chain.boot = random_next(random);
        if (scene->sky->stations[i].clock == RECEIVER_CLOCK_RADARCAPE_GPS)
            scene->sky->stations[i].offset += GPS_BIAS * chance_normal(random);
        feeder->severity = random_unit(random);
        feeder->phase = random_unit(random);
        feeder->delay = (micros)(chance_between(random, 10, i % 8 == 7 ? 1000 : 200) * MILLISECOND);
        feeder->wall_error =
            (micros)(chance_normal(random) * (i % 5 == 4 ? HOUR : 5 * MILLISECOND));
    }
    return scene;
}

void scene_free(struct scene *scene)
{
    sky_free(scene->sky);
    free(scene->feeders);
    free(scene->sent.items);
    buffer_free(&scene->waiting);
    buffer_free(&scene->observations);
    buffer_free(&scene->record);
    free(scene);
}

static double between(const struct feeder *feeder, double mildest, double worst)
{
    return mildest * pow(worst / mildest, feeder->severity);
}

void scene_spoil(struct scene *scene, size_t station, enum defect defect)
{
    struct feeder *feeder = &scene->feeders[station];
    feeder->defect = defect;
    feeder->spoilt = true;
    if (defect != DEFECT_WRONG_SITE)
        return;
    struct ecef *position = &scene->sky->stations[station].position;
    double distance = between(feeder, 200, 5000), bearing = 2 * M_PI * feeder->phase;
    *position = ecef_from_geodetic(geodetic_moved(
        geodetic_from_ecef(*position), distance * sin(bearing), distance * cos(bearing)));
}

// How many seconds off its counter is.
static double lie(const struct feeder *feeder, const struct transmission *sent,
                  struct random *random)
{
    switch (feeder->defect) {
    case DEFECT_MIXED_CLOCKS:
        return random_unit(random) < between(feeder, 0.2, 0.5) ? 1.8 + 2e-5 * sent->time : 0;
    case DEFECT_NOISY_LIES:
        return between(feeder, 1e-6, 20e-6) * chance_normal(random);
    case DEFECT_TARGETED_LIES:
        return sent->frame[0] >> 3 == DF_SQUITTER ? 0 : between(feeder, 1e-6, 10e-6);
    default:
        return 0;
    }
}

static uint32_t listen_until(struct scene *scene, size_t index, double sealed)
{
    const struct station *station = &scene->sky->stations[index];
    uint32_t count = 0;
    scene->observations.size = 0;
    for (size_t i = 0; i < scene->sent.count; i++) {
        const struct transmission *sent = &scene->sent.items[i];
        struct observation observation;
        if (sent->time < sealed - 1 || sent->time >= sealed ||
            scene->observations.size > MAX_OBSERVATION_BYTES ||
            !station_hear(station, sent, &observation))
            continue;
        if (scene->no_heights && sent->frame[0] >> 3 == DF_SQUITTER &&
            sent->frame[4] >> 3 == TYPE_VELOCITY)
            continue;
        double off = lie(&scene->feeders[index], sent, &scene->random) +
                     scene->slowing * (station_arrival(station, sent) - sent->time);
        if (off != 0)
            observation.counter =
                station_counter(station, station_arrival(station, sent) + off +
                                             station->noise * chance_normal(&scene->random));
        observation_encode(&scene->observations, &observation);
        count++;
    }
    return count;
}

static void send_records(struct scene *scene, struct feeder *feeder, micros sealed)
{
    micros jitter = (micros)(-log(1 - random_unit(&scene->random)) * 30 * MILLISECOND);
    micros arrival = sealed + feeder->delay + jitter;
    struct span records = buffer_span(&scene->record);
    for (struct capture_entry entry; record_next(&records, &entry.record);) {
        feeder->last_arrival = arrival > feeder->last_arrival ? arrival : feeder->last_arrival + 1;
        entry.arrival_us = (uint64_t)feeder->last_arrival;
        capture_encode(&scene->waiting, &entry);
    }
}

static void seal_batch(struct scene *scene, size_t index)
{
    struct feeder *feeder = &scene->feeders[index];
    double time = scene->second + feeder->phase;
    micros sealed = scene->sky->plan.start + (micros)(time * SECOND);
    uint64_t wall_ms = (uint64_t)((sealed + feeder->wall_error) / MILLISECOND);
    scene->record.size = 0;
    if (!feeder->described) {
        struct receiver_info info = station_info(&scene->sky->stations[index], wall_ms);
        receiver_info_encode(&scene->record, &info, &feeder->identity);
        feeder->described = true;
    }
    struct batch batch = {feeder->epoch, wall_ms, .count = listen_until(scene, index, time)};
    batch.observations = buffer_span(&scene->observations);
    scene->receptions += batch.count;
    if (batch.count)
        batch_encode(&scene->record, RECORD_BATCH, &batch, &feeder->chain, &feeder->identity);
    send_records(scene, feeder, sealed);
}

// An aircraft whose report is stale has flown on from where it says it is.
static void make_reports_stale(struct scene *scene)
{
    for (size_t i = 0; scene->position_lag > 0 && i < scene->sent.count; i++) {
        struct transmission *sent = &scene->sent.items[i];
        struct random random = chance_for(sent->flight->seed, SCENE_PART);
        double time = sent->time + scene->position_lag * random_unit(&random);
        if (sent->flight->adsb)
            sent->origin = ecef_from_geodetic(flight_at(sent->flight, time).place);
    }
}

static int by_arrival(const void *left, const void *right)
{
    const struct capture_entry *a = left, *b = right;
    return (a->arrival_us > b->arrival_us) - (a->arrival_us < b->arrival_us);
}

static void deliver(struct scene *scene, micros until, struct buffer *out)
{
    struct buffer listed = {0}, later = {0};
    struct span rest = buffer_span(&scene->waiting);
    for (struct capture_entry entry; capture_next(&rest, &entry);)
        buffer_put(&listed, &entry, sizeof entry);
    struct capture_entry *entries = (struct capture_entry *)(void *)listed.data;
    size_t count = listed.size / sizeof *entries;
    if (count)
        qsort(entries, count, sizeof *entries, by_arrival);
    for (size_t i = 0; i < count; i++)
        capture_encode((micros)entries[i].arrival_us < until ? out : &later, &entries[i]);
    buffer_free(&listed);
    buffer_free(&scene->waiting);
    scene->waiting = later;
}

void scene_play(struct scene *scene, struct buffer *out)
{
    sky_transmit(scene->sky, fmax(scene->second - 1, 0), scene->second + 1, &scene->sent);
    make_reports_stale(scene);
    for (size_t i = 0; i < scene->sky->plan.station_count; i++)
        if (!scene->feeders[i].silent)
            seal_batch(scene, i);
    scene->second++;
    deliver(scene, scene->sky->plan.start + scene->second * SECOND, out);
}
