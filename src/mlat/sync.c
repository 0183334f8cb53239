#include "mlat/sync.h"

#include "base/memory.h"
#include "base/random.h"
#include "mlat/beacon.h"
#include "mlat/network.h"
#include "mlat/plane.h"
#include "mlat/timebases.h"

enum {
    MAX_ROUND_BEACONS = 1 << 15,
    MAX_ROUND_COPIES = 1 << 21,
    // In one round, for one receiver. More beacons would cost time and gain little.
    WANTED_BEACONS = 12,
    MOST_LINKS = 20,
    MOST_SAMPLES = CLOCK_SAMPLES / 2,
    // So many link to each beacon even past their quota, and so many can put another in the wrong.
    QUORUM = 3,
};

struct beacon {
    struct ecef origin;
    double height_variance;
    size_t first, count; // among the round's copies
    bool chosen;
};

// One receiver's part in a round.
struct share {
    unsigned beacons, links, samples, firm_samples;
    int unknown;
    double information; // the inverse of the variance of what its links measure together
};

struct sync {
    struct registry *registry;
    struct atmosphere *atmosphere;
    struct timebases timebases;
    struct random random;
    struct buffer beacons, copies;
    // During a round:
    micros now;
    struct network_problem *problem;
    struct delays delays;
    struct share shares[MAX_RECEIVERS];
};

struct sync *sync_new(struct registry *registry, struct atmosphere *atmosphere)
{
    struct sync *sync = memory_zeroed(1, sizeof *sync);
    sync->registry = sync->timebases.registry = registry;
    sync->atmosphere = atmosphere;
    return sync;
}

void sync_free(struct sync *sync)
{
    buffer_free(&sync->beacons);
    buffer_free(&sync->copies);
    free(sync);
}

void sync_add_beacon(struct sync *sync, struct ecef origin, double height_variance,
                     const struct copy *copies, size_t count)
{
    struct beacon beacon = {origin, height_variance, sync->copies.size / sizeof *copies, count};
    if (sync->beacons.size / sizeof beacon == MAX_ROUND_BEACONS ||
        beacon.first + count > MAX_ROUND_COPIES)
        return;
    buffer_put(&sync->beacons, &beacon, sizeof beacon);
    buffer_put(&sync->copies, copies, count * sizeof *copies);
}

static const struct copy *copies_of(const struct sync *sync, const struct beacon *beacon)
{
    return (const struct copy *)(void *)sync->copies.data + beacon->first;
}

static struct share *share_of(struct sync *sync, const struct receiver *receiver)
{
    return &sync->shares[receiver - sync->registry->items];
}

static void choose_if_wanted(struct sync *sync, struct beacon *beacon)
{
    const struct copy *copies = copies_of(sync, beacon);
    for (size_t i = 0; i < beacon->count && !beacon->chosen; i++)
        beacon->chosen = sync->shares[copies[i].receiver].beacons < WANTED_BEACONS;
    for (size_t i = 0; i < beacon->count && beacon->chosen; i++)
        sync->shares[copies[i].receiver].beacons++;
}

// In random order, so that each receiver's come from all over its sky and the whole second.
static void choose_beacons(struct sync *sync, struct beacon *beacons, size_t count)
{
    uint32_t *order = memory_zeroed(count + 1, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(&sync->random, i + 1);
        order[i] = order[other];
        order[other] = (uint32_t)i;
    }
    for (size_t i = 0; i < count; i++)
        choose_if_wanted(sync, &beacons[order[i]]);
    free(order);
}

static void link_clock(struct sync *sync, const struct sighting *sighting, int beacon, double doubt,
                       double others_variance)
{
    struct receiver *receiver = sighting->receiver;
    struct clock *clock = &receiver->clock;
    struct share *share = share_of(sync, receiver);
    if (share->links++ == 0) {
        clock_move_to(clock, sighting->local + NANOS_PER_SECOND / 2);
        share->unknown = network_problem_add(sync->problem,
                                             receiver_weight(receiver) / clock->covariance.offset);
    }
    double away = seconds_of_nanos(sighting->local - clock->local);
    double variance = receiver->health.noise + sighting->flight_variance + doubt +
                      clock->covariance.drift * squared(away);
    network_problem_link(sync->problem, share->unknown, beacon, sighting->error,
                         receiver_weight(receiver) / variance);
    share->information += 1 / (variance + others_variance);
}

// A GPS receiver keeps its timebase, and is not trusted until samples give it a new bias.
static void note_wild(struct receiver *receiver)
{
    if (health_note_wild(&receiver->health) && !receiver->clock.disciplined)
        receiver->clock.base = TIMEBASE_NONE;
}

// Measures it against the mean of the others, whose variance it returns.
static double note_error(const struct sighting *sighting, struct consensus consensus)
{
    struct health *health = &sighting->receiver->health;
    double others = 1 / (consensus.say - sighting->say);
    double error = sighting->error * consensus.say * others;
    double own_share = health->noise / (sighting->variance + others + consensus.doubt);
    health_note_error(health, squared(error) * own_share, greater(own_share, 0.1));
    return others;
}

static void measure(struct sync *sync, const struct sighting *sightings, size_t count,
                    struct consensus consensus)
{
    // The slight weight keeps a beacon that gets no link from making the problem singular.
    int beacon = network_problem_add(sync->problem, consensus.say * 1e-9);
    const struct receiver *tied = NULL;
    size_t links = 0;
    for (const struct sighting *each = sightings; each < sightings + count; each++) {
        struct receiver *receiver = each->receiver;
        bool sound = !receiver->health.fault;
        if (each->wild && consensus.agreeing >= 2)
            note_wild(receiver);
        if (each->wild || consensus.agreeing < 1U + sound)
            continue;
        double others = note_error(each, consensus);
        if (share_of(sync, receiver)->links >= MOST_LINKS && (links >= QUORUM || !sound))
            continue;
        link_clock(sync, each, beacon, consensus.doubt, others);
        links += sound;
        if (sound && tied)
            timebases_tie(&sync->timebases, tied, receiver);
        tied = sound ? receiver : tied;
    }
}

static void offer_sample(struct sync *sync, const struct sighting *sighting, timebase base,
                         struct consensus consensus)
{
    struct receiver *receiver = sighting->receiver;
    struct share *share = share_of(sync, receiver);
    bool gps = base == TIMEBASE_GPS;
    // Half the quota is kept for free timebases, in case what GPS says is false.
    if (share->samples >= (gps ? MOST_SAMPLES : 2 * MOST_SAMPLES))
        return;
    share->samples++;
    share->firm_samples += consensus.agreeing >= QUORUM;
    struct clock_sample sample = {sighting->local, consensus.sent + (nanos)sighting->flight};
    clock_samples_add(gps ? &receiver->gps_samples : &receiver->free_samples, base, sample);
}

// Moves the sightings on the best timebase among them to the front, and counts them.
static size_t gather_best(struct sighting *sightings, size_t count)
{
    timebase best = TIMEBASE_NONE;
    for (size_t i = 0; i < count; i++) {
        timebase base = sightings[i].receiver->clock.base;
        best = base && (!best || base < best) ? base : best;
    }
    size_t gathered = 0;
    for (size_t i = 0; i < count && best; i++) {
        if (sightings[i].receiver->clock.base == best) {
            struct sighting held = sightings[gathered];
            sightings[gathered++] = sightings[i];
            sightings[i] = held;
        }
    }
    return gathered;
}

// The first `members` share a timebase, which the rest of the `count` would rather be on.
static void use_timebase(struct sync *sync, struct sighting *sightings, size_t members,
                         size_t count)
{
    timebase base = sightings[0].receiver->clock.base;
    struct consensus consensus;
    if (!beacon_agree(sightings, members, &consensus))
        return;
    sightings[0].receiver->lent += members == 1 && count > 1;
    for (size_t i = 0; i < count && consensus.settled; i++) {
        struct receiver *receiver = sightings[i].receiver;
        if (i >= members || (receiver->clock.disciplined && sightings[i].wild))
            offer_sample(sync, &sightings[i], base, consensus);
        else if (receiver->clock.disciplined)
            receiver->gps_samples.added = 0;
    }
    if (members == 1)
        return;
    beacon_add_delays(sightings, members, consensus, &sync->delays);
    measure(sync, sightings, members, consensus);
}

// Each gets its turn, since a faulty one can be known only by failing.
static void found_timebase(struct sync *sync, const struct sighting *sightings, size_t count)
{
    const struct sighting *founder = NULL;
    for (const struct sighting *each = sightings; each < sightings + count; each++)
        if (!each->receiver->health.fault &&
            (!founder || each->receiver->foundings < founder->receiver->foundings))
            founder = each;
    if (founder)
        timebases_found(&sync->timebases, founder->receiver, founder->local, sync->now);
}

static void use_beacon(struct sync *sync, const struct beacon *beacon)
{
    struct sighting sightings[MAX_BEACON_COPIES];
    size_t count = 0;
    bool led = false;
    double speed = atmosphere_metres_per_nano(sync->atmosphere);
    struct ecef up = plane_at(beacon->origin).up;
    const struct copy *copies = copies_of(sync, beacon);
    for (const struct copy *copy = copies; copy < copies + beacon->count; copy++) {
        struct receiver *receiver = receiver_of_copy(sync->registry, copy);
        if (!receiver)
            continue;
        struct ecef away = ecef_step(beacon->origin, receiver->position, -1);
        double distance = sqrt(ecef_dot(away, away)) + 1e-6;
        // An error of height matters to those who see the aircraft from below.
        double steepness = ecef_dot(away, up) / distance;
        sightings[count++] =
            (struct sighting){receiver, copy->local, distance / speed,
                              beacon->height_variance * squared(steepness / speed)};
        led |= receiver->clock.base && !receiver->clock.disciplined && !receiver->health.fault;
    }
    size_t done = 0;
    for (size_t members; (members = gather_best(sightings + done, count - done)); done += members)
        use_timebase(sync, sightings + done, members, count - done);
    if (!led && count - done >= 2)
        found_timebase(sync, sightings + done, count - done);
}

static void correct_clocks(struct sync *sync)
{
    const double *steps = network_problem_solve(sync->problem);
    for (size_t i = 0; steps && i < sync->registry->count; i++) {
        struct receiver *receiver = &sync->registry->items[i];
        const struct share *share = &sync->shares[i];
        if (share->links && receiver->clock.base) {
            clock_correct(&receiver->clock, steps[share->unknown], 1 / share->information);
            receiver->clock_corrected = sync->now;
        }
    }
}

static bool start_clock(struct sync *sync, struct receiver *receiver,
                        const struct clock_samples *samples)
{
    timebase base = receiver->clock.base;
    double noise;
    // One that has a clock is in no hurry.
    if ((base && (samples->base > base || samples->added < CLOCK_SAMPLES)) ||
        !clock_fit(&receiver->clock, samples, &noise))
        return false;
    // One that only changes timebase has proved itself already.
    if (!base || receiver->clock.disciplined)
        health_note_fit(&receiver->health, noise);
    receiver->gps_samples.added = receiver->free_samples.added = 0;
    receiver->clock_started = receiver->clock_corrected = sync->now;
    receiver->dated = false;
    return true;
}

static void start_clocks(struct sync *sync)
{
    for (size_t i = 0; i < sync->registry->count; i++) {
        struct receiver *receiver = &sync->registry->items[i];
        if (!sync->shares[i].samples || start_clock(sync, receiver, &receiver->gps_samples) ||
            start_clock(sync, receiver, &receiver->free_samples))
            continue;
        bool ample = receiver->gps_samples.added + receiver->free_samples.added >= CLOCK_SAMPLES;
        bool adrift = !receiver->clock.base || receiver->clock.disciplined;
        if (ample && adrift && sync->shares[i].firm_samples)
            health_note_failed_fit(&receiver->health);
    }
}

void sync_round(struct sync *sync, micros now)
{
    struct beacon *beacons = (struct beacon *)(void *)sync->beacons.data;
    size_t count = sync->beacons.size / sizeof *beacons;
    sync->now = now;
    sync->delays = (struct delays){0};
    sync->problem = network_problem_new();
    memset(sync->shares, 0, sync->registry->count * sizeof *sync->shares);
    choose_beacons(sync, beacons, count);
    for (size_t i = 0; i < count; i++)
        if (beacons[i].chosen)
            use_beacon(sync, &beacons[i]);
    correct_clocks(sync);
    start_clocks(sync);
    atmosphere_note_delays(sync->atmosphere, sync->delays.product, sync->delays.information);
    timebases_review(&sync->timebases, now);
    network_problem_free(sync->problem);
    sync->beacons.size = sync->copies.size = 0;
}
