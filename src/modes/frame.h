// As much of a Mode S frame as locating its sender needs (ICAO Annex 10, volume IV).
#pragma once

#include "modes/cpr.h"
#include "modes/parity.h"

enum frame_kind {
    FRAME_USELESS,   // damaged, of the wrong length, or not from a transponder
    FRAME_REPLY,     // its address is recovered from the parity, so any damage gives a false one
    FRAME_ANNOUNCED, // its address is spelt out and checked, as in the two kinds below
    FRAME_POSITION,  // ADS-B, airborne, and claiming to be within 1 km or so
    FRAME_VELOCITY,  // ADS-B
};

// For any bytes. Sets the address unless the frame is useless.
enum frame_kind frame_identify(struct span frame, uint32_t *address);

// The rest take a frame that is not useless. Heights are in feet.
// Barometric. Fails for a frame that has none.
bool frame_altitude(const uint8_t *frame, int32_t *feet);
// Of a FRAME_POSITION.
struct cpr frame_cpr(const uint8_t *frame);
// Of a FRAME_VELOCITY: how far the height by satellite is above the barometric altitude.
bool frame_height_excess(const uint8_t *frame, int32_t *feet);
