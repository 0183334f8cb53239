#include "mlat_mischief.h"

#include "trial.h"

enum { STATIONS = 6, WARM_SECONDS = 9, MOST_STEPS = 40, MOST_SECONDS = 30 };
enum { PLAY, JUMP, DRIFT, MOVE, RESTART, SPOIL, BATCH, DESCRIBE, TIME, STEP_KINDS };

static void send_record(struct trial *trial, struct buffer *record)
{
    const struct scene *scene = trial->scene;
    struct span rest = buffer_span(record);
    struct capture_entry entry = {(uint64_t)(scene->sky->plan.start + scene->second * SECOND)};
    if (record_next(&rest, &entry.record))
        engine_take(trial->engine, &entry, 1);
    buffer_free(record);
}

static void send_batch(struct trial *trial, struct feeder *feeder, uint64_t wall, struct span bytes)
{
    struct buffer record = {0};
    struct batch batch = {feeder->epoch, wall, .count = UINT32_MAX, .observations = bytes};
    struct batch rest = batch;
    while (batch_next(&rest, &(struct observation){0}))
        continue;
    batch.count -= rest.count;
    batch_encode(&record, RECORD_BATCH, &batch, &feeder->chain, &feeder->identity);
    send_record(trial, &record);
}

static void send_description(struct trial *trial, const struct feeder *feeder, struct span bytes)
{
    struct buffer record = {0};
    size_t start = form_begin(&record, RECORD_RECEIVER_INFO, &feeder->identity.key);
    buffer_put(&record, bytes.data, bytes.size);
    form_end(&record, start, &feeder->identity);
    send_record(trial, &record);
}

static void take_step(struct trial *trial, struct reader *script)
{
    unsigned kind = reader_be(script, 1) % STEP_KINDS, index = reader_be(script, 1) % STATIONS;
    uint64_t number = reader_be(script, 2);
    // From a billionth to a million, of either sign.
    double amount = pow(10, (double)(number >> 1) / 32768 * 15 - 9) * (number & 1 ? -1 : 1);
    struct station *station = &trial->scene->sky->stations[index];
    struct feeder *feeder = &trial->scene->feeders[index];
    switch (kind) {
    case PLAY:
        trial_play(trial, trial->scene->second < MOST_SECONDS);
        break;
    case JUMP:
        station->offset = fabs(station->offset + amount);
        break;
    case DRIFT:
        station->drift = fmod(amount, 1);
        break;
    case MOVE:
        station->site.lat_e7 += (int32_t)amount;
        feeder->described = false;
        break;
    case RESTART:
        feeder->epoch++;
        break;
    case SPOIL:
        scene_spoil(trial->scene, index, number % DEFECT_END);
        break;
    case BATCH:
        send_batch(trial, feeder, number << number % 49, span_take(&script->rest, number % 256));
        break;
    case DESCRIBE:
        send_description(trial, feeder, span_take(&script->rest, number % 64));
        break;
    default:
        trial->scene->sky->plan.start += (micros)(amount * SECOND);
    }
}

static bool makes_sense(const struct fix *fix)
{
    return abs(fix->lat_e7) <= 900000000 && abs(fix->lon_e7) <= 1800000000 && fix->sigma_m >= 1 &&
           fix->sigma_m <= 500 && fix->receivers >= 3 && fix->receivers <= STATIONS;
}

size_t mischief_run(struct span script)
{
    struct reader reader = {script};
    struct sky_plan plan = sky_default_plan(1);
    plan.station_count = STATIONS;
    plan.flight_count = 5;
    plan.loss = 0.05;
    plan.gps_share = (double)(reader_be(&reader, 1) % 3) / 2;
    struct score score = {0};
    struct trial trial;
    trial_begin(&trial, &plan, &score);
    trial_play(&trial, WARM_SECONDS);
    for (int i = 0; i < MOST_STEPS && reader.rest.size && !reader.truncated; i++)
        take_step(&trial, &reader);
    trial_play(&trial, 2);
    engine_drain(trial.engine);
    size_t count = trial.fixes.size / sizeof(struct fix);
    for (size_t i = 0; i < count; i++)
        if (!makes_sense((struct fix *)(void *)trial.fixes.data + i))
            abort();
    trial_end(&trial);
    score_free(&score);
    return count;
}
