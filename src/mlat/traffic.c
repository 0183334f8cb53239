#include "mlat/traffic.h"

#include "mlat/sync.h"

#define FIRST_GPS_TRANSIT (NANOS_PER_SECOND / 3) // until it is measured
#define CONFIRMED_LIFE MINUTE
#define UNCONFIRMED_LIFE (15 * SECOND)
// By how many nanoseconds two copies may lie further apart than their receivers do.
#define MATCH_SLACK 5000.0

// One receiver can fill neither an aircraft's matches nor the table, however many batches it sends.
enum { MAX_MATCHES = 256, MAX_LONE_MATCHES = 32, MAX_NEWCOMERS_A_SECOND = 512 };
// All that is needed of a velocity is that several heard it.
enum { VELOCITY_COPIES = 3, FIRST_COPIES = 16 };

// Receptions go in groups, so that the memory which each needs is fetched while others are read.
enum { GROUP = 32 };

// One reception on its way to a match.
struct hearing {
    uint8_t frame[MODES_LONG];
    enum frame_kind kind;
    uint32_t address;
    uint64_t counter;
    struct aircraft *aircraft;
    struct receiver *receiver;
    struct copy copy;
    timebase base;
    nanos shared;
};

void traffic_init(struct traffic *traffic, struct registry *registry)
{
    traffic->registry = registry;
    table_init(&traffic->table, struct aircraft, entry, address);
}

static struct aircraft **shortcut_to(struct traffic *traffic, uint32_t address)
{
    return &traffic->shortcuts[address * UINT32_C(0x9e3779b1) >> (32 - SHORTCUT_BITS)];
}

void traffic_release(struct traffic *traffic, struct match *match)
{
    traffic->match_bytes -= match->capacity * sizeof *match->copies;
    free(match->copies);
}

static void forget(struct traffic *traffic, struct aircraft *aircraft)
{
    for (size_t i = 0; i < aircraft->match_count; i++)
        traffic_release(traffic, &aircraft->matches[i]);
    traffic->match_bytes -= aircraft->match_capacity * sizeof *aircraft->matches;
    free(aircraft->matches);
    *shortcut_to(traffic, aircraft->address) = NULL;
    table_remove(&traffic->table, aircraft);
    list_remove(&traffic->aircraft, &aircraft->link);
    free(aircraft);
}

void traffic_expire(struct traffic *traffic, micros now)
{
    list_for_each (aircraft, &traffic->aircraft, struct aircraft, link)
        if (aircraft->confirmed ? now - aircraft->heard > CONFIRMED_LIFE
                                : now - aircraft->first_heard > UNCONFIRMED_LIFE)
            forget(traffic, aircraft);
}

void traffic_clear(struct traffic *traffic)
{
    list_for_each (aircraft, &traffic->aircraft, struct aircraft, link)
        forget(traffic, aircraft);
}

void traffic_free(struct traffic *traffic)
{
    traffic_clear(traffic);
    table_free(&traffic->table);
}

static struct aircraft *add_aircraft(struct traffic *traffic, struct receiver *receiver,
                                     uint32_t address, micros arrival)
{
    if (receiver->newcomers.second != arrival / SECOND)
        receiver->newcomers = (struct newcomers){arrival / SECOND};
    if (traffic->table.count == MAX_AIRCRAFT ||
        receiver->newcomers.count == MAX_NEWCOMERS_A_SECOND) {
        traffic->overflows++;
        return NULL;
    }
    receiver->newcomers.count++;
    struct aircraft *aircraft = memory_aligned(sizeof *aircraft);
    *aircraft =
        (struct aircraft){.address = address, .earliest = INT64_MAX, .first_heard = arrival};
    table_insert(&traffic->table, aircraft);
    list_append(&traffic->aircraft, &aircraft->link);
    return aircraft;
}

// Doubles an array of `size`-byte items, within the memory that matches may take.
static bool grow(struct traffic *traffic, void **items, uint16_t *capacity, size_t size,
                 uint16_t first)
{
    uint16_t more = *capacity ? *capacity : first;
    if (traffic->match_bytes + more * size > MAX_MATCH_BYTES) {
        traffic->overflows++;
        return false;
    }
    traffic->match_bytes += more * size;
    *capacity += more;
    *items = memory_resize(*items, *capacity, size);
    return true;
}

// An aircraft sends the same reply again and again, so these are told apart by their times.
static bool is_simultaneous(const struct traffic *traffic, const struct match *match,
                            const struct hearing *hearing)
{
    double apart = fabs((double)(hearing->shared - match->shared)) - MATCH_SLACK;
    if (apart * METRES_PER_NANO > RADIO_RANGE || match->base != hearing->base ||
        match->last == hearing->copy.receiver)
        return false;
    const struct receiver *first = &traffic->registry->items[match->first];
    return apart * METRES_PER_NANO < ecef_distance(first->position, hearing->receiver->position);
}

static struct match *find_match(const struct traffic *traffic, const struct aircraft *aircraft,
                                const struct hearing *hearing)
{
    for (size_t i = aircraft->match_count; i--;) {
        struct match *match = &aircraft->matches[i];
        if (memcmp(match->frame, hearing->frame, sizeof match->frame) == 0 &&
            (!hearing->base || is_simultaneous(traffic, match, hearing)))
            return match;
    }
    return NULL;
}

// An untrusted receiver's time is as good as any here: copies that disagree with it do not join.
static micros time_sent(struct traffic *traffic, const struct hearing *hearing, micros arrival)
{
    const struct receiver *receiver = hearing->receiver;
    if (!hearing->base)
        return arrival;
    nanos to_arrival = receiver->dated ? receiver->date.to_arrival : FIRST_GPS_TRANSIT;
    micros sent = (hearing->shared + to_arrival) / NANOS_PER_MICRO;
    // One that is late waits anew: other slow receivers may be all that hear the aircraft.
    bool late = arrival - sent > MATCH_WAIT;
    traffic->latecomers += late;
    return sent < arrival && !late ? sent : arrival;
}

static bool has_room_for(const struct aircraft *aircraft, uint16_t receiver)
{
    size_t lone = 0;
    for (size_t i = 0; i < aircraft->match_count; i++)
        lone += aircraft->matches[i].count == 1 && aircraft->matches[i].first == receiver;
    return lone < MAX_LONE_MATCHES && aircraft->match_count < MAX_MATCHES;
}

static void open_match(struct traffic *traffic, struct aircraft *aircraft,
                       const struct hearing *hearing, micros arrival)
{
    micros sent = time_sent(traffic, hearing, arrival);
    if (!has_room_for(aircraft, hearing->copy.receiver))
        return;
    if (aircraft->match_count == aircraft->match_capacity &&
        !grow(traffic, (void **)&aircraft->matches, &aircraft->match_capacity, sizeof(struct match),
              4))
        return;
    struct match match = {
        .kind = hearing->kind, .base = hearing->base, hearing->shared, sent, .count = 1};
    match.first = match.last = hearing->copy.receiver;
    memcpy(match.frame, hearing->frame, sizeof match.frame);
    if (!grow(traffic, (void **)&match.copies, &match.capacity, sizeof(struct copy), FIRST_COPIES))
        return;
    match.copies[0] = hearing->copy;
    aircraft->matches[aircraft->match_count++] = match;
    aircraft->earliest = sent < aircraft->earliest ? sent : aircraft->earliest;
}

static void join_match(struct traffic *traffic, struct match *match, const struct hearing *hearing)
{
    size_t most = match->kind == FRAME_POSITION   ? MAX_BEACON_COPIES
                  : match->kind == FRAME_VELOCITY ? VELOCITY_COPIES
                                                  : MAX_ARRIVALS;
    if (match->count == most)
        return;
    if (match->last == hearing->copy.receiver) {
        match->repeats += !match->last_repeated;
        match->last_repeated = true;
        return;
    }
    if (match->count == match->capacity &&
        !grow(traffic, (void **)&match->copies, &match->capacity, sizeof(struct copy), 0))
        return;
    match->copies[match->count++] = hearing->copy;
    match->last = hearing->copy.receiver;
    match->last_repeated = false;
}

static void match_hearing(struct traffic *traffic, struct hearing *hearing, micros arrival)
{
    const struct receiver *receiver = hearing->receiver;
    hearing->copy = (struct copy){0, receiver->era, receiver - traffic->registry->items};
    if (!receiver_local_time(receiver, hearing->counter, arrival, &hearing->copy.local))
        return;
    hearing->shared = clock_shared(&receiver->clock, hearing->copy.local);
    struct match *match = find_match(traffic, hearing->aircraft, hearing);
    if (match)
        join_match(traffic, match, hearing);
    else if (hearing->kind == FRAME_POSITION || !receiver->health.fault)
        open_match(traffic, hearing->aircraft, hearing, arrival);
}

static struct aircraft *sender_of(struct traffic *traffic, const struct hearing *hearing,
                                  micros arrival)
{
    struct aircraft **shortcut = shortcut_to(traffic, hearing->address);
    if (*shortcut && (*shortcut)->address == hearing->address)
        return *shortcut;
    struct aircraft *aircraft = table_find(&traffic->table, &hearing->address);
    if (!aircraft && hearing->kind != FRAME_REPLY)
        aircraft = add_aircraft(traffic, hearing->receiver, hearing->address, arrival);
    return aircraft ? *shortcut = aircraft : NULL;
}

static bool is_wanted(struct hearing *hearing, micros arrival)
{
    bool reply = hearing->kind == FRAME_REPLY || hearing->kind == FRAME_ANNOUNCED;
    const struct receiver *receiver = hearing->receiver;
    hearing->base = reply ? receiver->clock.base : TIMEBASE_NONE;
    if (reply)
        return hearing->base && (receiver->dated || receiver->clock.disciplined) &&
               arrival >= hearing->aircraft->reporting_until;
    return hearing->kind == FRAME_POSITION || arrival >= hearing->aircraft->velocity_due;
}

static void match_group(struct traffic *traffic, struct hearing *group, size_t count,
                        micros arrival)
{
    struct hearing *wanted[GROUP];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(*shortcut_to(traffic, group[i].address));
    for (struct hearing *hearing = group; hearing < group + count; hearing++) {
        struct aircraft *aircraft = hearing->aircraft = sender_of(traffic, hearing, arrival);
        if (!aircraft)
            continue;
        aircraft->heard = arrival;
        if (!is_wanted(hearing, arrival))
            continue;
        wanted[kept++] = hearing;
        for (size_t i = 0; i < aircraft->match_count && i < GROUP; i++)
            __builtin_prefetch(&aircraft->matches[i]);
    }
    for (size_t i = 0; i < kept; i++)
        match_hearing(traffic, wanted[i], arrival);
}

static bool is_mode_s(const struct observation *observation)
{
    return observation->format == OBSERVATION_SHORT || observation->format == OBSERVATION_LONG;
}

// Notes the batch's last counter, which dates the others. Fails for a batch that is cut short.
static bool note_end(struct receiver *receiver, struct batch batch, micros arrival)
{
    uint64_t last = 0;
    struct observation observation;
    while (batch_next(&batch, &observation))
        last = is_mode_s(&observation) && observation.counter ? observation.counter : last;
    nanos local;
    if (batch.count == 0 && receiver_local_time(receiver, last, arrival, &local)) {
        micros wall = batch.wall_ms < END_OF_TIME / MILLISECOND ? batch.wall_ms : 0;
        receiver->latest = (struct batch_end){local, arrival, wall * MILLISECOND};
    }
    return batch.count == 0;
}

static bool read_hearing(const struct observation *observation, struct receiver *receiver,
                         struct hearing *hearing)
{
    if (!is_mode_s(observation) ||
        (hearing->kind = frame_identify(observation->data, &hearing->address)) == FRAME_USELESS)
        return false;
    hearing->receiver = receiver;
    hearing->counter = observation->counter;
    memset(hearing->frame, 0, MODES_LONG);
    memcpy(hearing->frame, observation->data.data, MODES_SHORT);
    if (observation->data.size == MODES_LONG)
        memcpy(hearing->frame, observation->data.data, MODES_LONG);
    return true;
}

size_t traffic_hear(struct traffic *traffic, struct receiver *receiver, struct batch batch,
                    micros arrival)
{
    size_t count = batch.count;
    if (!note_end(receiver, batch, arrival))
        return 0;
    struct hearing group[GROUP];
    size_t grouped = 0;
    for (struct observation observation; batch_next(&batch, &observation);) {
        grouped += read_hearing(&observation, receiver, &group[grouped]);
        if (grouped == GROUP || batch.count == 0) {
            match_group(traffic, group, grouped, arrival);
            grouped = 0;
        }
    }
    return count;
}

static void drop_repeats(struct match *match)
{
    uint64_t seen[MAX_RECEIVERS / 64] = {0};
    uint16_t kept = 0;
    for (size_t i = 0; i < match->count; i++) {
        uint16_t receiver = match->copies[i].receiver;
        if (!(seen[receiver / 64] >> receiver % 64 & 1))
            match->copies[kept++] = match->copies[i];
        seen[receiver / 64] |= UINT64_C(1) << receiver % 64;
    }
    match->repeats += match->count - kept;
    match->count = kept;
}

bool traffic_take(struct aircraft *aircraft, micros limit, struct match *match)
{
    if (aircraft->earliest > limit)
        return false;
    struct match *earliest = NULL;
    for (size_t i = 0; i < aircraft->match_count; i++)
        if (!earliest || aircraft->matches[i].sent < earliest->sent)
            earliest = &aircraft->matches[i];
    aircraft->earliest = earliest ? earliest->sent : INT64_MAX;
    if (!earliest || earliest->sent > limit)
        return false;
    *match = *earliest;
    *earliest = aircraft->matches[--aircraft->match_count];
    drop_repeats(match);
    return true;
}
