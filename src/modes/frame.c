#include "modes/frame.h"

enum {
    DF_AIR_TO_AIR = 0,
    DF_ALTITUDE = 4,
    DF_IDENTITY = 5,
    DF_ALL_CALL = 11,
    DF_LONG_AIR_TO_AIR = 16,
    DF_SQUITTER = 17,
    DF_LONG_ALTITUDE = 20,
    DF_LONG_IDENTITY = 21,
};

enum { TYPE_FIRST_POSITION = 9, TYPE_LAST_PRECISE = 13, TYPE_LAST_POSITION = 18 };
enum { TYPE_VELOCITY = 19 };
enum { INTERROGATOR_CODES = 80 };

// Bits are numbered from 1, as in the standard.
static inline uint32_t field(const uint8_t *frame, unsigned first, unsigned last)
{
    unsigned from = (first - 1) / 8, to = (last + 7) / 8;
    return load_be(frame + from, to - from) >> (8 * to - last) & ((1U << (last - first + 1)) - 1);
}

static enum frame_kind squitter_kind(const uint8_t *frame)
{
    uint32_t type = field(frame, 33, 37);
    if (type >= TYPE_FIRST_POSITION && type <= TYPE_LAST_PRECISE)
        return FRAME_POSITION;
    return type == TYPE_VELOCITY ? FRAME_VELOCITY : FRAME_ANNOUNCED;
}

enum frame_kind frame_identify(struct span frame, uint32_t *address)
{
    if (frame.size == 0 || frame.size != (frame.data[0] & 0x80 ? MODES_LONG : MODES_SHORT))
        return FRAME_USELESS;
    uint32_t overlay = parity_overlay(frame);
    switch (field(frame.data, 1, 5)) {
    case DF_ALL_CALL:
        *address = field(frame.data, 9, 32);
        return overlay < INTERROGATOR_CODES ? FRAME_ANNOUNCED : FRAME_USELESS;
    case DF_SQUITTER:
        *address = field(frame.data, 9, 32);
        return overlay == 0 ? squitter_kind(frame.data) : FRAME_USELESS;
    case DF_AIR_TO_AIR:
    case DF_ALTITUDE:
    case DF_IDENTITY:
    case DF_LONG_AIR_TO_AIR:
    case DF_LONG_ALTITUDE:
    case DF_LONG_IDENTITY:
        *address = overlay;
        return FRAME_REPLY;
    default:
        return FRAME_USELESS;
    }
}

// The bits of an altitude code, without the one for metric units.
enum { D4, B4, D2, B2, Q, B1, A4, C4, A2, C2, A1, C1 };

static int32_t from_gray(uint32_t code, const uint8_t *bits, size_t count)
{
    int32_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 1 | (int32_t)((value ^ code >> bits[i]) & 1);
    return value;
}

// Gillham's code: one Gray code counts 500s, and another five 100s, up and down in turn.
static bool from_gillham(uint32_t code, int32_t *feet)
{
    static const uint8_t COARSE[] = {D2, D4, A1, A2, A4, B1, B2, B4}, FINE[] = {C1, C2, C4};
    int32_t coarse = from_gray(code, COARSE, sizeof COARSE);
    int32_t fine = from_gray(code, FINE, sizeof FINE);
    if (fine == 0 || fine == 5 || fine == 6)
        return false;
    fine = fine == 7 ? 5 : fine;
    *feet = 500 * coarse + 100 * (coarse & 1 ? 6 - fine : fine) - 1300;
    return true;
}

static bool from_altitude_code(uint32_t code, int32_t *feet)
{
    if (!(code >> Q & 1))
        return from_gillham(code, feet);
    *feet = 25 * (int32_t)(code >> (Q + 1) << Q | (code & ((1 << Q) - 1))) - 1000;
    return true;
}

bool frame_altitude(const uint8_t *frame, int32_t *feet)
{
    switch (field(frame, 1, 5)) {
    case DF_AIR_TO_AIR:
    case DF_ALTITUDE:
    case DF_LONG_AIR_TO_AIR:
    case DF_LONG_ALTITUDE:
        return !field(frame, 26, 26) &&
               from_altitude_code(field(frame, 20, 25) << 6 | field(frame, 27, 32), feet);
    case DF_SQUITTER:
        return field(frame, 33, 37) >= TYPE_FIRST_POSITION &&
               field(frame, 33, 37) <= TYPE_LAST_POSITION &&
               from_altitude_code(field(frame, 41, 52), feet);
    default:
        return false;
    }
}

struct cpr frame_cpr(const uint8_t *frame)
{
    return (struct cpr){field(frame, 54, 54), field(frame, 55, 71), field(frame, 72, 88)};
}

bool frame_height_excess(const uint8_t *frame, int32_t *feet)
{
    enum { UNKNOWN = 0, OFF_THE_SCALE = 127 };
    uint32_t subtype = field(frame, 38, 40);
    int32_t steps = (int32_t)field(frame, 82, 88);
    *feet = (field(frame, 81, 81) ? -25 : 25) * (steps - 1);
    return subtype >= 1 && subtype <= 4 && steps != UNKNOWN && steps != OFF_THE_SCALE;
}
