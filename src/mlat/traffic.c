#include "mlat/traffic.h"

#include "mlat/sync.h"

#define LONGEST_BATCH (1100 * MILLISECOND)
#define CONFIRMED_LIFE MINUTE
#define UNCONFIRMED_LIFE (15 * SECOND)
// By how many nanoseconds two copies may lie further apart than their receivers do.
#define MATCH_SLACK 5000.0

// One receiver can fill neither an aircraft's matches nor the table.
enum { MAX_MATCHES = 256, MAX_OPENED_BY_BATCH = 16, MAX_NEWCOMERS_BY_BATCH = 512 };
// All that is needed of a velocity is that several heard it.
enum { VELOCITY_COPIES = 3, FIRST_COPIES = 16 };

// One reception on its way to a match.
struct hearing {
    const struct receiver *receiver;
    struct copy copy;
    uint8_t frame[16];
    enum frame_kind kind;
    timebase base;
    nanos shared;
    micros sent;
};

void traffic_init(struct traffic *traffic, struct registry *registry)
{
    *traffic = (struct traffic){registry};
    table_init(&traffic->table, struct aircraft, entry, address);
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
    table_remove(&traffic->table, aircraft);
    list_remove(&traffic->aircraft, &aircraft->link);
    free(aircraft);
}

void traffic_expire(struct traffic *traffic, micros now)
{
    list_for_each (aircraft, &traffic->aircraft, struct aircraft, link)
        if (now - aircraft->heard > (aircraft->confirmed ? CONFIRMED_LIFE : UNCONFIRMED_LIFE))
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

static struct aircraft *add_aircraft(struct traffic *traffic, uint32_t address, micros arrival)
{
    if (traffic->table.count == MAX_AIRCRAFT || traffic->newcomers == MAX_NEWCOMERS_BY_BATCH) {
        traffic->overflows++;
        return NULL;
    }
    traffic->newcomers++;
    struct aircraft *aircraft = memory_new(sizeof *aircraft);
    *aircraft = (struct aircraft){.address = address, .first_heard = arrival};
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
        match->copies[match->count - 1].receiver == hearing->copy.receiver)
        return false;
    const struct receiver *first = &traffic->registry->items[match->copies[0].receiver];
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

static void open_match(struct traffic *traffic, struct aircraft *aircraft,
                       const struct hearing *hearing)
{
    if (aircraft->opener != traffic->batches)
        aircraft->opened = 0;
    aircraft->opener = traffic->batches;
    if (aircraft->opened++ >= MAX_OPENED_BY_BATCH || aircraft->match_count == MAX_MATCHES)
        return;
    if (aircraft->match_count == aircraft->match_capacity &&
        !grow(traffic, (void **)&aircraft->matches, &aircraft->match_capacity, sizeof(struct match),
              4))
        return;
    struct match match = {.base = hearing->base, hearing->shared, hearing->sent, hearing->kind, 1};
    memcpy(match.frame, hearing->frame, sizeof match.frame);
    if (!grow(traffic, (void **)&match.copies, &match.capacity, sizeof(struct copy), FIRST_COPIES))
        return;
    match.copies[0] = hearing->copy;
    aircraft->matches[aircraft->match_count++] = match;
}

static void join_match(struct traffic *traffic, struct match *match, const struct hearing *hearing)
{
    if (hearing->sent < match->sent)
        match->sent = hearing->sent;
    size_t most = match->kind == FRAME_POSITION   ? MAX_BEACON_COPIES
                  : match->kind == FRAME_VELOCITY ? VELOCITY_COPIES
                                                  : MAX_ARRIVALS;
    if (match->count == most)
        return;
    if (match->copies[match->count - 1].receiver == hearing->copy.receiver) {
        match->repeats += !match->last_repeated;
        match->last_repeated = true;
        return;
    }
    if (match->count == match->capacity &&
        !grow(traffic, (void **)&match->copies, &match->capacity, sizeof(struct copy), 0))
        return;
    match->copies[match->count++] = hearing->copy;
    match->last_repeated = false;
}

// The aircraft that sent it, if the frame is of use.
static struct aircraft *identify(struct traffic *traffic, struct span frame, micros arrival,
                                 struct hearing *hearing)
{
    uint32_t address;
    enum frame_kind kind = hearing->kind = frame_identify(frame, &address);
    if (kind == FRAME_USELESS)
        return NULL;
    struct aircraft *aircraft = table_find(&traffic->table, &address);
    if (!aircraft && (kind == FRAME_REPLY || !(aircraft = add_aircraft(traffic, address, arrival))))
        return NULL;
    aircraft->heard = arrival;
    if (kind == FRAME_POSITION || kind == FRAME_VELOCITY) {
        hearing->base = TIMEBASE_NONE;
        return aircraft;
    }
    hearing->base = hearing->receiver->clock.base;
    return hearing->base && arrival >= aircraft->reporting_until ? aircraft : NULL;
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

size_t traffic_hear(struct traffic *traffic, struct receiver *receiver, struct batch batch,
                    micros arrival)
{
    size_t count = batch.count;
    if (!note_end(receiver, batch, arrival))
        return 0;
    traffic->batches++;
    traffic->newcomers = 0;
    // Only a trusted receiver's word makes a transmission older, and so ends its wait sooner.
    micros oldest = receiver_is_trusted(receiver) ? LONGEST_BATCH : 0;
    struct hearing hearing = {receiver, {0, receiver->era, receiver - traffic->registry->items}};
    for (struct observation observation; batch_next(&batch, &observation);) {
        if (!is_mode_s(&observation))
            continue;
        struct aircraft *aircraft = identify(traffic, observation.data, arrival, &hearing);
        if (!aircraft ||
            !receiver_local_time(receiver, observation.counter, arrival, &hearing.copy.local))
            continue;
        memset(hearing.frame, 0, sizeof hearing.frame);
        memcpy(hearing.frame, observation.data.data, observation.data.size);
        hearing.shared = clock_shared(&receiver->clock, hearing.copy.local);
        micros age = (receiver->latest.local - hearing.copy.local) / NANOS_PER_MICRO;
        hearing.sent = arrival - (age < 0 ? 0 : age < oldest ? age : oldest);
        struct match *match = find_match(traffic, aircraft, &hearing);
        if (match)
            join_match(traffic, match, &hearing);
        else if (hearing.kind == FRAME_POSITION || !receiver->health.fault)
            open_match(traffic, aircraft, &hearing);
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
    struct match *earliest = NULL;
    for (size_t i = 0; i < aircraft->match_count; i++)
        if (aircraft->matches[i].sent <= (earliest ? earliest->sent : limit))
            earliest = &aircraft->matches[i];
    if (!earliest)
        return false;
    *match = *earliest;
    *earliest = aircraft->matches[--aircraft->match_count];
    drop_repeats(match);
    return true;
}
