#include "mlat/engine.h"

#include "mlat/sync.h"
#include "mlat/traffic.h"

#define ROUND SECOND
#define LONGEST_STEP_BACK (10 * SECOND)
#define REPORTING_LIFE (10 * SECOND)
#define FRESH_ALTITUDE (5 * SECOND)
#define VELOCITY_PAUSE (15 * SECOND)
#define LOCATED_LIFE (10 * NANOS_PER_SECOND)

struct engine {
    engine_publish *publish;
    void *context;
    struct checker *checker;
    struct registry registry;
    struct traffic traffic;
    struct sync *sync;
    struct atmosphere atmosphere;
    micros now, next_tick, last_round;
    struct engine_counts counts;
    size_t fix_count;
    struct fix fixes[MAX_FIXES];
};

struct engine *engine_new(engine_publish *publish, void *context)
{
    struct engine *engine = memory_zeroed(1, sizeof *engine);
    engine->publish = publish;
    engine->context = context;
    engine->checker = checker_new();
    registry_init(&engine->registry);
    traffic_init(&engine->traffic, &engine->registry);
    engine->sync = sync_new(&engine->registry, &engine->atmosphere);
    return engine;
}

void engine_free(struct engine *engine)
{
    sync_free(engine->sync);
    traffic_free(&engine->traffic);
    registry_free(&engine->registry);
    checker_free(engine->checker);
    free(engine);
}

static bool is_mostly_in_range(const struct engine *engine, const struct match *match,
                               struct ecef origin)
{
    enum { ASKED = 5 };
    size_t asked = match->count < ASKED ? match->count : ASKED, near = 0;
    for (size_t i = 0; i < asked; i++)
        near += ecef_distance(engine->registry.items[match->copies[i].receiver].position, origin) <
                RADIO_RANGE;
    return 2 * near > asked;
}

static void use_position(struct engine *engine, struct aircraft *aircraft,
                         const struct match *match)
{
    aircraft->reporting_until = match->sent + REPORTING_LIFE;
    struct geodetic place;
    int32_t feet;
    if (!adsb_locate(&aircraft->adsb, frame_cpr(match->frame), match->sent, &place) ||
        !frame_altitude(match->frame, &feet))
        return;
    struct height height = atmosphere_height(&engine->atmosphere, feet * FOOT);
    place.height = height.metres;
    struct ecef origin = ecef_from_geodetic(place);
    if (!is_mostly_in_range(engine, match, origin)) {
        aircraft->adsb = (struct adsb){0};
        return;
    }
    // A frame that was sent twice is stale, and its copies are of two moments.
    if (match->repeats >= 2 && 3 * match->repeats > match->count)
        return;
    sync_add_beacon(engine->sync, origin, height.variance, match->copies, match->count);
    engine->counts.beacons++;
}

static void use_velocity(struct engine *engine, struct aircraft *aircraft,
                         const struct match *match)
{
    struct altitude altitude = aircraft->altitude;
    int32_t excess;
    if (!altitude.known || match->sent - altitude.sent > FRESH_ALTITUDE)
        return;
    if (frame_height_excess(match->frame, &excess)) {
        atmosphere_note(&engine->atmosphere, altitude.feet * FOOT, excess * FOOT);
        if (!atmosphere_knows_heights(&engine->atmosphere))
            return;
    }
    // Spread by address, or all aircraft would fall due together.
    aircraft->velocity_due = engine->now + VELOCITY_PAUSE + aircraft->address % 16 * SECOND;
}

static bool is_about_to_report(const struct aircraft *aircraft)
{
    for (size_t i = 0; i < aircraft->match_count; i++)
        if (aircraft->matches[i].kind == FRAME_POSITION && aircraft->matches[i].count >= 2)
            return true;
    return false;
}

// Returns whether it moved the aircraft's track.
static bool use_match(struct engine *engine, struct aircraft *aircraft, const struct match *match)
{
    // Nothing is believed on the word of one receiver.
    if (match->count < 2)
        return false;
    aircraft->confirmed = true;
    int32_t feet;
    if (frame_altitude(match->frame, &feet))
        aircraft->altitude = (struct altitude){true, feet, match->sent};
    if (match->kind == FRAME_POSITION) {
        use_position(engine, aircraft, match);
    } else if (match->kind == FRAME_VELOCITY) {
        use_velocity(engine, aircraft, match);
    } else if (match->sent >= aircraft->reporting_until && !is_about_to_report(aircraft)) {
        enum outcome outcome = locate(aircraft, match, &engine->registry, &engine->atmosphere);
        engine->counts.transmissions[outcome]++;
        return outcome == OUTCOME_SOLVED;
    }
    return false;
}

static void flush_fixes(struct engine *engine)
{
    if (engine->fix_count)
        engine->publish(engine->context, engine->fixes, engine->fix_count, engine->now);
    engine->counts.fixes += engine->fix_count;
    engine->fix_count = 0;
}

static void tick(struct engine *engine)
{
    if (engine->now - engine->last_round >= ROUND) {
        sync_round(engine->sync, engine->now);
        registry_review(&engine->registry, engine->now);
        traffic_expire(&engine->traffic, engine->now);
        atmosphere_fade(&engine->atmosphere, seconds_of_micros(engine->now - engine->last_round));
        engine->last_round = engine->now - engine->now % ROUND;
    }
    list_for_each (aircraft, &engine->traffic.aircraft, struct aircraft, link) {
        bool moved = false;
        for (struct match match; traffic_take(aircraft, engine->now - MATCH_WAIT, &match);) {
            moved |= use_match(engine, aircraft, &match);
            traffic_release(&engine->traffic, &match);
        }
        engine->fix_count += moved && locate_fix(aircraft, &engine->fixes[engine->fix_count]);
        if (engine->fix_count == MAX_FIXES)
            flush_fixes(engine);
    }
    flush_fixes(engine);
}

// Runs the ticks up to `now`, but skips those that could have nothing to do.
static void run_ticks(struct engine *engine, micros now)
{
    micros idle = engine->now + MATCH_WAIT + ENGINE_TICK;
    while (engine->next_tick <= now) {
        if (engine->next_tick > idle)
            engine->next_tick = now - now % ENGINE_TICK;
        engine->now = engine->next_tick;
        engine->next_tick += ENGINE_TICK;
        tick(engine);
    }
    engine->now = now;
}

void engine_drain(struct engine *engine)
{
    run_ticks(engine, engine->now + MATCH_WAIT + ENGINE_TICK);
}

void engine_advance(struct engine *engine, micros now)
{
    if (now < engine->now - LONGEST_STEP_BACK) {
        engine_drain(engine);
        traffic_clear(&engine->traffic);
        registry_restart(&engine->registry, now);
        engine->now = engine->next_tick = engine->last_round = 0;
    }
    if (now > engine->now)
        run_ticks(engine, now);
}

static void take_form(struct engine *engine, const struct form *form, micros arrival)
{
    struct receiver_info info;
    struct batch batch;
    engine_advance(engine, arrival);
    if (form->kind == RECORD_RECEIVER_INFO && receiver_info_decode(form, &info))
        registry_describe(&engine->registry, form->key, &info, arrival);
    if (form->kind != RECORD_BATCH || !batch_decode(form, &batch))
        return;
    struct receiver *receiver = registry_admit(&engine->registry, form, &batch, arrival);
    if (receiver)
        engine->counts.receptions += traffic_hear(&engine->traffic, receiver, batch, arrival);
}

void engine_take(struct engine *engine, const struct capture_entry *entries, size_t count)
{
    struct checked results[CHECKER_GROUP];
    for (size_t i = 0; i < count; i++) {
        if (i % CHECKER_GROUP == 0)
            checker_check(engine->checker, entries + i,
                          count - i < CHECKER_GROUP ? count - i : CHECKER_GROUP, results);
        const struct checked *result = &results[i % CHECKER_GROUP];
        engine->counts.batches[result->verdict] += entries[i].record.kind == RECORD_BATCH;
        if (result->verdict == VERDICT_ACCEPTED && entries[i].arrival_us < END_OF_TIME)
            take_form(engine, &result->form, (micros)entries[i].arrival_us);
    }
}

struct engine_counts engine_count(const struct engine *engine)
{
    struct engine_counts counts = engine->counts;
    counts.overflows = engine->traffic.overflows;
    counts.latecomers = engine->traffic.latecomers;
    registry_count(&engine->registry, engine->now, counts.receivers, counts.faults);
    list_for_each (aircraft, &engine->traffic.aircraft, struct aircraft, link) {
        counts.aircraft += aircraft->confirmed;
        counts.located += aircraft->published &&
                          engine->now * NANOS_PER_MICRO - aircraft->published < LOCATED_LIFE;
    }
    return counts;
}

enum fault engine_fault(const struct engine *engine, const struct key *receiver)
{
    return registry_fault(&engine->registry, receiver);
}
