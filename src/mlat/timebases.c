#include "mlat/timebases.h"

#include <stdlib.h>

#include "mlat/quantile.h"

// How long a clock, or a group of them, stays comparable with others when nothing ties them.
#define HOLDOVER (30 * SECOND)
// A founder whom nobody could follow in this long and this many beacons is likely at fault.
#define FOUNDER_PATIENCE (3 * SECOND)
enum { FOUNDER_BEACONS = 24 };

#define FRESH (3 * SECOND)
// In nanoseconds: how closely set wall clocks agree, and how long a batch may take to come.
#define WALL_AGREEMENT 30e6
#define USUAL_TRANSIT 500e6
#define LONGEST_TRANSIT (5 * NANOS_PER_SECOND)
// In seconds, the errors of a date that nothing here can measure: what wall clocks that agree have
// in common, and the transit of the quickest batches.
#define WALL_DATE_ERROR 0.005
#define ARRIVAL_DATE_ERROR 0.06

struct group {
    struct receiver **members;
    size_t count;
};

// What to add to shared time, beyond a known offset.
struct offsets {
    double date, arrival;
    bool by_wall;
};

static timebase new_timebase(struct timebases *timebases)
{
    return TIMEBASE_GPS + ++timebases->count;
}

void timebases_found(struct timebases *timebases, struct receiver *founder, nanos local, micros now)
{
    founder->clock = clock_of_founder(new_timebase(timebases), local, now * NANOS_PER_MICRO);
    founder->clock_started = founder->clock_corrected = now;
    founder->dated = false;
    founder->lent = 0;
    founder->foundings++;
}

// Islands are a union-find forest over the receivers' places.
static uint16_t island_of(const struct timebases *timebases, const struct receiver *receiver)
{
    struct receiver *items = timebases->registry->items;
    uint16_t at = (uint16_t)(receiver - items);
    while (items[at].island != at)
        at = items[at].island = items[items[at].island].island;
    return at;
}

void timebases_tie(struct timebases *timebases, const struct receiver *a, const struct receiver *b)
{
    uint16_t one = island_of(timebases, a), other = island_of(timebases, b);
    // Pointing downward only, so that a place that is cleared or reused can close no loop.
    timebases->registry->items[one > other ? one : other].island = one > other ? other : one;
}

// Islands that nothing has tied together drift apart, so all but one get a timebase of their own.
static void part(struct timebases *timebases, struct group group)
{
    timebase bases[MAX_RECEIVERS] = {0}, old = group.members[0]->clock.base;
    if (old != TIMEBASE_GPS)
        bases[island_of(timebases, group.members[0])] = old;
    for (size_t i = 0; i < group.count; i++)
        if (group.members[i]->clock.disciplined)
            bases[island_of(timebases, group.members[i])] = old;
    for (size_t i = 0; i < group.count; i++) {
        timebase *base = &bases[island_of(timebases, group.members[i])];
        if (!*base)
            *base = new_timebase(timebases);
        group.members[i]->clock.base = *base;
    }
}

// Shared time measures distances too, so it must run true: 100 ppm is 20 m in 200 km. The median
// crystal is good to a few ppm.
static void keep_pace(const struct timebases *timebases, struct group group)
{
    double drifts[MAX_RECEIVERS];
    for (size_t i = 0; i < group.count; i++)
        drifts[i] = group.members[i]->clock.drift;
    double excess = median(drifts, group.count);
    struct clock pivot = group.members[0]->clock;
    for (size_t i = 0; i < group.count; i++) {
        struct clock *clock = &group.members[i]->clock;
        clock->shared -= llround(excess * seconds_of_nanos(clock->shared - pivot.shared));
        clock->drift -= excess * (1 + clock->drift * 1e-9);
    }
    // Samples from before a change of pace would not line up with later ones.
    for (size_t i = 0; fabs(excess) > 200 && i < timebases->registry->count; i++)
        if (timebases->registry->items[i].free_samples.base == pivot.base)
            timebases->registry->items[i].free_samples.added = 0;
}

// A batch is sealed, and then arrives, soon after its last reception. Wall clocks leave out the
// transit, but count only where enough of them agree.
static bool measure_offsets(struct group group, nanos known, micros now, struct offsets *offsets)
{
    double arrivals[MAX_RECEIVERS], walls[MAX_RECEIVERS];
    size_t count = 0, credible = 0, agreeing = 0;
    for (size_t i = 0; i < group.count; i++) {
        const struct receiver *member = group.members[i];
        if (now - member->latest.arrival > FRESH || !receiver_is_trusted(member))
            continue;
        nanos last = clock_shared(&member->clock, member->latest.local) + known;
        arrivals[count] = (double)(member->latest.arrival * NANOS_PER_MICRO - last);
        walls[count++] = (double)(member->latest.wall * NANOS_PER_MICRO - last);
    }
    if (count == 0)
        return false;
    // Not the very quickest, who may be lying.
    double quick = quantile(arrivals, count, count < 4 ? 0 : 0.01 + 1 / (double)count);
    double usual = quantile(arrivals, count, 0.2), slow = median(arrivals, count);
    for (size_t i = 0; i < count; i++)
        if (walls[i] <= slow && walls[i] > usual - USUAL_TRANSIT)
            walls[credible++] = walls[i];
    double wall = credible ? median(walls, credible) : 0;
    for (size_t i = 0; i < credible; i++)
        agreeing += fabs(walls[i] - wall) < WALL_AGREEMENT;
    bool by_wall = 3 * agreeing > count;
    *offsets = (struct offsets){by_wall ? wall : quick, usual, by_wall};
    return true;
}

// Delays only ever add, so from arrivals an earlier date is believed sooner than a later one.
static double belief_in(struct offsets offsets)
{
    if (fabs(offsets.date) > LONGEST_TRANSIT)
        return 1;
    return offsets.date < 0 || offsets.by_wall ? 0.5 : 0.05;
}

static void correct_date(struct date *date, struct offsets offsets, double belief, timebase base)
{
    double error = offsets.by_wall ? WALL_DATE_ERROR : ARRIVAL_DATE_ERROR;
    date->to_arrival = date->to_unix + (nanos)offsets.arrival;
    date->to_unix += (nanos)(belief * offsets.date);
    date->error += belief * (error - date->error);
    if (base == TIMEBASE_GPS && llabs(date->to_arrival) < LONGEST_TRANSIT)
        *date = (struct date){.to_arrival = date->to_arrival};
}

static void date_group(struct group group, micros now)
{
    const struct receiver *dated = NULL;
    for (size_t i = 0; i < group.count && !dated; i++)
        dated = group.members[i]->dated ? group.members[i] : NULL;
    struct date date = dated ? dated->date : (struct date){0};
    struct offsets offsets;
    if (measure_offsets(group, date.to_unix, now, &offsets))
        correct_date(&date, offsets, dated ? belief_in(offsets) : 1, group.members[0]->clock.base);
    else if (!dated)
        return;
    for (size_t i = 0; i < group.count; i++) {
        group.members[i]->date = date;
        group.members[i]->dated = true;
    }
}

static bool is_failed_founder(struct group group, micros now)
{
    const struct receiver *founder = group.members[0];
    return group.count == 1 && !founder->clock.disciplined && founder->lent >= FOUNDER_BEACONS &&
           now - founder->clock_started >= FOUNDER_PATIENCE;
}

static void review_group(struct timebases *timebases, struct group group, bool parting, micros now)
{
    if (is_failed_founder(group, now)) {
        group.members[0]->clock.base = TIMEBASE_NONE;
        return;
    }
    if (group.members[0]->clock.base != TIMEBASE_GPS && group.count >= 3)
        keep_pace(timebases, group);
    date_group(group, now);
    if (parting)
        part(timebases, group);
}

static int by_timebase(const void *left, const void *right)
{
    const struct receiver *a = *(struct receiver *const *)left;
    const struct receiver *b = *(struct receiver *const *)right;
    if (a->clock.base != b->clock.base)
        return a->clock.base < b->clock.base ? -1 : 1;
    return (a > b) - (a < b);
}

void timebases_review(struct timebases *timebases, micros now)
{
    struct registry *registry = timebases->registry;
    struct receiver *members[MAX_RECEIVERS];
    size_t count = 0;
    for (struct receiver *each = registry->items; each < registry->items + registry->count;
         each++) {
        if (!each->clock.disciplined && now - each->clock_corrected > HOLDOVER)
            each->clock.base = TIMEBASE_NONE;
        if (each->clock.base)
            members[count++] = each;
    }
    qsort(members, count, sizeof *members, by_timebase);
    bool parting = llabs(now - timebases->parted) >= HOLDOVER / 2;
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && members[to]->clock.base == members[from]->clock.base)
            to++;
        review_group(timebases, (struct group){members + from, to - from}, parting, now);
    }
    if (!parting)
        return;
    timebases->parted = now;
    for (size_t i = 0; i < registry->count; i++)
        registry->items[i].island = (uint16_t)i;
}
