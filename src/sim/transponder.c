#include "sim/transponder.h"

#include "base/memory.h"
#include "modes/cpr.h"
#include "sim/chance.h"

enum { AIRBORNE = 5, GRAVITY = 10 };

// A frame being written, from its first bit on.
struct draft {
    const struct flight *flight;
    struct flight_state state;
    int64_t number; // among the frames of its kind
    uint8_t *frame;
    unsigned bits;
};

static void put(struct draft *draft, unsigned width, uint64_t value)
{
    for (; width--; draft->bits++)
        draft->frame[draft->bits / 8] |= (value >> width & 1) << (7 - draft->bits % 8);
}

static void put_parity(struct draft *draft, uint32_t overlay)
{
    put(draft, 24, parity_of((struct span){draft->frame, draft->bits / 8 + PARITY_SIZE}) ^ overlay);
}

// A sign, then the size plus one, since zero means unknown.
static void put_magnitude(struct draft *draft, unsigned width, double value)
{
    put(draft, 1, value < 0);
    put(draft, width, (uint64_t)fmin(round(fabs(value)) + 1, (1 << width) - 1));
}

// In steps of 25 feet. Replies have a bit for metric units where squitters have none.
static void put_altitude(struct draft *draft, bool reply)
{
    uint64_t steps = (uint64_t)lround((draft->state.barometric_altitude / FOOT + 1000) / 25);
    put(draft, 6, steps >> 5);
    put(draft, reply, 0);
    put(draft, 1, steps >> 4);
    put(draft, 1, 1);
    put(draft, 4, steps);
}

static void put_address_header(struct draft *draft, unsigned format)
{
    put(draft, 5, format);
    put(draft, 3, AIRBORNE);
    put(draft, 24, draft->flight->address);
}

static void put_reply_header(struct draft *draft, unsigned format)
{
    put(draft, 5, format);
    put(draft, 14, 0);
}

static void write_position(struct draft *draft)
{
    struct cpr cpr = cpr_encode(draft->state.place.lat, draft->state.place.lon, draft->number & 1);
    put_address_header(draft, 17);
    put(draft, 5, 11); // barometric altitude, contained within 186 m
    put(draft, 3, 0);
    put_altitude(draft, false);
    put(draft, 2, cpr.odd);
    put(draft, 17, cpr.lat);
    put(draft, 17, cpr.lon);
    put_parity(draft, 0);
}

static void write_velocity(struct draft *draft)
{
    const struct flight_state *state = &draft->state;
    put_address_header(draft, 17);
    put(draft, 5, 19);
    put(draft, 3, 1); // over the ground, subsonic
    put(draft, 5, 2); // within 3 m/s
    put_magnitude(draft, 10, state->east_speed / KNOT);
    put_magnitude(draft, 10, state->north_speed / KNOT);
    put(draft, 1, 1); // the rate is barometric
    put_magnitude(draft, 9, state->climb_rate / FOOT * 60 / 64);
    put(draft, 2, 0);
    put_magnitude(draft, 7, (state->place.height - state->barometric_altitude) / FOOT / 25);
    put_parity(draft, 0);
}

static void write_identification(struct draft *draft)
{
    put_address_header(draft, 17);
    put(draft, 5, 4);
    put(draft, 3, 3); // a large aircraft
    for (int i = 0; i < 8; i++)
        put(draft, 6, draft->flight->callsign[i] ? (uint8_t)draft->flight->callsign[i] : ' ');
    put_parity(draft, 0);
}

static void write_squitter(struct draft *draft)
{
    put_address_header(draft, 11);
    put_parity(draft, 0);
}

// Four radars ask in turn.
static void write_all_call_reply(struct draft *draft)
{
    put_address_header(draft, 11);
    put_parity(draft, 1 + (draft->number & 3));
}

static void write_air_to_air_reply(struct draft *draft)
{
    put(draft, 5, 0);
    put(draft, 3, 1); // airborne, with cross-link
    put(draft, 3, 7); // sensitivity level
    put(draft, 6, 3); // gives vertical advisories
    put(draft, 2, 0);
    put_altitude(draft, true);
    put_parity(draft, draft->flight->address);
}

static void write_altitude_reply(struct draft *draft)
{
    put_reply_header(draft, 4);
    put_altitude(draft, true);
    put_parity(draft, draft->flight->address);
}

static void write_identity_reply(struct draft *draft)
{
    // C1 A1 C2 A2 C4 A4 X B1 D1 B2 D2 B4 D4, as bits of the octal ABCD.
    static const uint8_t ORDER[] = {3, 9, 4, 10, 5, 11, 12, 6, 0, 7, 1, 8, 2};
    put_reply_header(draft, 5);
    for (size_t i = 0; i < COUNT(ORDER); i++)
        put(draft, 1, draft->flight->squawk >> ORDER[i]);
    put_parity(draft, draft->flight->address);
}

// A bit that says "known", then two's complement.
static void put_known(struct draft *draft, unsigned width, double value)
{
    put(draft, 1, 1);
    put(draft, width, (uint64_t)lround(value));
}

// Comm-B with register 5,0.
static void write_track_and_turn_reply(struct draft *draft)
{
    const struct flight_state *state = &draft->state;
    double speed = hypot(state->east_speed, state->north_speed);
    put_reply_header(draft, 20);
    put_altitude(draft, true);
    put_known(draft, 10, atan(-state->turn_rate * speed / GRAVITY) / DEGREE * 256 / 45);
    put_known(draft, 11, atan2(state->east_speed, state->north_speed) / DEGREE * 512 / 90);
    put_known(draft, 10, speed / KNOT / 2);
    put_known(draft, 10, -state->turn_rate / DEGREE * 32);
    put_known(draft, 10, speed / KNOT / 2);
    put_parity(draft, draft->flight->address);
}

// Where four aircraft in five have ADS-B, these periods make 49% of frames long.
static const struct kind {
    void (*write)(struct draft *draft);
    double period;
    bool adsb;
} KINDS[] = {
    {write_position, 0.5, true}, {write_velocity, 0.5, true}, {write_identification, 5, true},
    {write_squitter, 1},         {write_all_call_reply, 1},   {write_air_to_air_reply, 1},
    {write_altitude_reply, 0.8}, {write_identity_reply, 3.5}, {write_track_and_turn_reply, 1},
};

static void transmit(const struct flight *flight, const struct kind *kind, int64_t number,
                     double time, uint64_t seed, struct transmissions *out)
{
    if (out->count == out->capacity) {
        out->capacity = 2 * out->capacity + 64;
        out->items = memory_resize(out->items, out->capacity, sizeof *out->items);
    }
    struct transmission *sent = &out->items[out->count++];
    struct draft draft = {flight, flight_at(flight, time), number, sent->frame};
    *sent = (struct transmission){time, ecef_from_geodetic(draft.state.place),
                                  draft.state.place.height, flight, seed};
    kind->write(&draft);
    sent->size = (uint8_t)(draft.bits / 8);
}

void transponder_transmit(const struct flight *flight, double from, double to,
                          struct transmissions *out)
{
    for (const struct kind *kind = KINDS; kind < KINDS + COUNT(KINDS); kind++) {
        if (kind->adsb && !flight->adsb)
            continue;
        struct random schedule = chance_for(flight->seed, (uint64_t)(kind - KINDS));
        double phase = random_unit(&schedule);
        int64_t last = (int64_t)(to / kind->period);
        for (int64_t number = (int64_t)(from / kind->period) - 2; number <= last; number++) {
            struct random random = chance_for(schedule.state, (uint64_t)number);
            double time = ((double)number + phase + chance_between(&random, 0, 0.2)) * kind->period;
            if (time >= from && time < to)
                transmit(flight, kind, number, time, random_next(&random), out);
        }
    }
}
