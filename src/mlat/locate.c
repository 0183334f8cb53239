#include "mlat/locate.h"

#include <stdlib.h>

// Root mean square errors, in metres.
#define WORST_FIX 500.0
#define WORST_SOLUTION 2000.0
#define WORST_GUESS 3000.0

#define FIX_INTERVAL (900 * MILLISECOND * NANOS_PER_MICRO)
#define LATEST_COPY (60 * NANOS_PER_SECOND) // further back, it is the date that has changed
#define SEARCH_INTERVAL (200 * MILLISECOND)
#define ALTITUDE_LIFE (30 * SECOND)
#define ALTITUDE_PATIENCE (10 * SECOND)
#define TAINT_LIFE (5 * SECOND) // a track has forgotten older solutions
#define USUAL_CLIMB 8.0         // metres a second
#define ANY_HEIGHT 6000.0
// Four receivers can agree on a wrong place if one is faulty, so a track needs more behind it.
enum { ENOUGH_SUPPORT = 5 };
enum { MISSES_TO_RESTART = 3, LEAST_WITHOUT_ALTITUDE = 5, LEAST_TO_BLAME = 5 };

struct attempt {
    struct puzzle puzzle;
    struct receiver *receivers[MAX_ARRIVALS];
    size_t eligible;
    bool rehearsal;
    nanos time; // Unix
    double time_error;
    struct solution solution;
};

const char *outcome_name(enum outcome outcome)
{
    static const char *const NAMES[OUTCOME_END] = {
        "solved",        "too_few_receivers", "no_altitude", "no_solution",
        "poor_geometry", "off_track",         "skipped",
    };
    return NAMES[outcome];
}

static void pose(struct attempt *attempt, const struct match *match,
                 const struct registry *registry, double speed)
{
    struct puzzle *puzzle = &attempt->puzzle;
    puzzle->count = attempt->eligible = 0;
    attempt->time = 0;
    for (const struct copy *copy = match->copies; copy < match->copies + match->count; copy++) {
        struct receiver *receiver = receiver_of_copy(registry, copy);
        if (!receiver || receiver->clock.base != match->base || !receiver->dated)
            continue;
        nanos shared = clock_shared(&receiver->clock, copy->local);
        bool trusted = receiver_is_trusted(receiver);
        const struct health *health = &receiver->health;
        double scale = (health_is_proven(health) ? 1 : health->scale) * squared(METRES_PER_NANO);
        attempt->receivers[puzzle->count] = receiver;
        puzzle->arrivals[puzzle->count++] = (struct arrival){
            receiver->position,
            (double)(shared - match->shared) * speed,
            scale * health->noise,
            scale * clock_variance(&receiver->clock, copy->local),
            trusted,
            !health_is_sound(health),
        };
        if (trusted && (!attempt->eligible++ || shared + receiver->date.to_unix < attempt->time)) {
            attempt->time = shared + receiver->date.to_unix;
            attempt->time_error = receiver->date.error;
        }
    }
}

// A GPS receiver serves at once, since it must give a fix from one transmission.
static bool is_novice(const struct receiver *receiver)
{
    return !receiver->clock.disciplined && health_is_on_probation(&receiver->health);
}

// Where the others are enough, novices are only measured. Else they may solve, but not publish.
static void set_novices_aside(struct attempt *attempt)
{
    struct arrival *arrivals = attempt->puzzle.arrivals;
    size_t novices = 0;
    for (size_t i = 0; i < attempt->puzzle.count; i++)
        novices += arrivals[i].eligible && is_novice(attempt->receivers[i]);
    attempt->rehearsal = novices && attempt->eligible - novices < LEAST_TO_BLAME;
    if (attempt->rehearsal)
        return;
    attempt->eligible -= novices;
    for (size_t i = 0; i < attempt->puzzle.count; i++)
        arrivals[i].eligible &= !is_novice(attempt->receivers[i]);
}

// Whether a receiver that has just lost its credit may have moved the track.
static bool is_tainted(const struct aircraft *aircraft, const struct attempt *attempt, micros sent)
{
    for (size_t i = 0; i < attempt->puzzle.count; i++) {
        const struct receiver *receiver = attempt->receivers[i];
        if (health_contradicts_fixes(&receiver->health) &&
            receiver->last_used >= aircraft->tracked && sent - receiver->last_used < TAINT_LIFE)
            return true;
    }
    return false;
}

// Of the last one heard and those of later transmissions that still wait, the nearest in time.
static struct altitude nearest_altitude(const struct aircraft *aircraft, micros sent)
{
    struct altitude nearest = aircraft->altitude;
    for (size_t i = 0; i < aircraft->match_count; i++) {
        const struct match *later = &aircraft->matches[i];
        int32_t feet;
        if ((!nearest.known || llabs(later->sent - sent) < llabs(nearest.sent - sent)) &&
            later->count >= 2 && frame_altitude(later->frame, &feet))
            nearest = (struct altitude){true, feet, later->sent};
    }
    nearest.known &= llabs(nearest.sent - sent) < ALTITUDE_LIFE;
    return nearest;
}

static bool set_height(struct attempt *attempt, struct aircraft *aircraft, micros sent,
                       const struct atmosphere *atmosphere)
{
    struct puzzle *puzzle = &attempt->puzzle;
    struct altitude altitude = aircraft->altitude = nearest_altitude(aircraft, sent);
    if (!altitude.known) {
        puzzle->height = ANY_HEIGHT;
        puzzle->height_variance = squared(ANY_HEIGHT / 2);
        return attempt->eligible >= LEAST_WITHOUT_ALTITUDE &&
               sent - aircraft->first_heard > ALTITUDE_PATIENCE;
    }
    struct height height = atmosphere_height(atmosphere, altitude.feet * FOOT);
    puzzle->height = height.metres;
    puzzle->height_variance =
        height.variance + squared(USUAL_CLIMB * seconds_of_micros(sent - altitude.sent));
    return true;
}

static bool is_within(const struct solution *solution, double metres)
{
    return solution->error.east + solution->error.north < squared(metres);
}

static enum outcome follow(struct aircraft *aircraft, struct attempt *attempt,
                           struct track *predicted)
{
    if (!solver_refine(&attempt->puzzle, predicted->position, track_variance(predicted),
                       &attempt->solution))
        return OUTCOME_NO_SOLUTION;
    if (!is_within(&attempt->solution, WORST_SOLUTION))
        return OUTCOME_POOR_GEOMETRY;
    if (!track_correct(predicted, &attempt->solution))
        return OUTCOME_OFF_TRACK;
    aircraft->track = *predicted;
    return OUTCOME_SOLVED;
}

static enum outcome search(struct aircraft *aircraft, struct attempt *attempt, micros sent)
{
    if (attempt->eligible < LEAST_TO_SEARCH)
        return OUTCOME_TOO_FEW;
    if (llabs(sent - aircraft->searched) < SEARCH_INTERVAL)
        return OUTCOME_SKIPPED;
    bool solved = solver_search(&attempt->puzzle, &attempt->solution);
    if (!solved || !is_within(&attempt->solution, WORST_SOLUTION)) {
        aircraft->searched = sent;
        return solved ? OUTCOME_POOR_GEOMETRY : OUTCOME_NO_SOLUTION;
    }
    track_start(&aircraft->track, attempt->time, &attempt->solution);
    aircraft->tracked = sent;
    aircraft->support = 0;
    return OUTCOME_SOLVED;
}

static enum outcome update_track(struct aircraft *aircraft, struct attempt *attempt, micros sent)
{
    struct track predicted;
    if (is_tainted(aircraft, attempt, sent))
        aircraft->track.started = false;
    if (!track_predict(&aircraft->track, attempt->time, &predicted)) {
        nanos behind = aircraft->track.time - attempt->time;
        return behind > 0 && behind < LATEST_COPY ? OUTCOME_SKIPPED
                                                  : search(aircraft, attempt, sent);
    }
    if (track_variance(&predicted) > squared(WORST_GUESS))
        return search(aircraft, attempt, sent);
    enum outcome outcome = follow(aircraft, attempt, &predicted);
    bool lost = outcome != OUTCOME_SOLVED &&
                (++aircraft->misses >= MISSES_TO_RESTART || aircraft->support < ENOUGH_SUPPORT);
    return lost && attempt->eligible >= LEAST_TO_SEARCH ? search(aircraft, attempt, sent) : outcome;
}

static void note_parts(const struct attempt *attempt, micros sent)
{
    for (size_t i = 0; i < attempt->puzzle.count; i++) {
        struct receiver *receiver = attempt->receivers[i];
        const struct arrival *arrival = &attempt->puzzle.arrivals[i];
        health_note_solution(&receiver->health);
        if (attempt->solution.used >= LEAST_TO_BLAME)
            health_note_misfit(&receiver->health, arrival->deviations);
        if (arrival->used)
            receiver->last_used = sent;
    }
}

enum outcome locate(struct aircraft *aircraft, const struct match *match,
                    const struct registry *registry, const struct atmosphere *atmosphere)
{
    if (match->count < LEAST_TO_REFINE)
        return OUTCOME_TOO_FEW;
    struct attempt attempt;
    pose(&attempt, match, registry, atmosphere_metres_per_nano(atmosphere));
    set_novices_aside(&attempt);
    if (attempt.eligible < LEAST_TO_REFINE)
        return OUTCOME_TOO_FEW;
    if (!set_height(&attempt, aircraft, match->sent, atmosphere))
        return OUTCOME_NO_ALTITUDE;
    enum outcome outcome = update_track(aircraft, &attempt, match->sent);
    for (size_t i = 0; i < attempt.puzzle.count && outcome == OUTCOME_NO_SOLUTION; i++)
        health_note_no_solution(&attempt.receivers[i]->health);
    if (outcome != OUTCOME_SOLVED)
        return outcome;
    aircraft->misses = 0;
    if (aircraft->support < ENOUGH_SUPPORT)
        aircraft->support += attempt.solution.used - 2;
    aircraft->receivers = attempt.solution.used;
    aircraft->time_error = attempt.time_error;
    aircraft->rehearsal = attempt.rehearsal;
    note_parts(&attempt, match->sent);
    return outcome;
}

static bool awaits_support(const struct aircraft *aircraft)
{
    for (size_t i = 0; i < aircraft->match_count && aircraft->support < ENOUGH_SUPPORT; i++)
        if (aircraft->matches[i].count >= LEAST_TO_SEARCH)
            return true;
    return false;
}

bool locate_fix(struct aircraft *aircraft, struct fix *fix)
{
    const struct track *track = &aircraft->track;
    double variance = track_variance(track) + squared(track_speed(track) * aircraft->time_error);
    if (!track->started || aircraft->rehearsal || awaits_support(aircraft) ||
        llabs(track->time - aircraft->published) < FIX_INTERVAL || !(variance < squared(WORST_FIX)))
        return false;
    aircraft->published = track->time;
    struct geodetic place = geodetic_from_ecef(track->position);
    *fix = (struct fix){
        .address = aircraft->address,
        .time_ms = (uint64_t)llround((double)track->time * 1e-6),
        .lat_e7 = (int32_t)lround(place.lat * 1e7),
        .lon_e7 = (int32_t)lround(place.lon * 1e7),
        .alt_ft = aircraft->altitude.known ? aircraft->altitude.feet : FIX_NO_ALTITUDE,
        .sigma_m = (uint32_t)ceil(sqrt(variance)),
        .receivers = (uint16_t)aircraft->receivers,
    };
    return true;
}
