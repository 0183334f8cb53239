// What a simulated aircraft transmits, and when.
#pragma once

#include "modes/parity.h"
#include "sim/flight.h"

struct transmission {
    double time; // seconds since the sky began
    struct ecef origin;
    double height; // of the origin
    const struct flight *flight;
    uint64_t seed; // decides who hears it, and with what noise
    uint8_t size, frame[MODES_LONG];
};

// All zeros is an empty list. Free `items`.
struct transmissions {
    struct transmission *items;
    size_t count, capacity;
};

// Appends those of the times [from, to), in no order. Any split of a period gives the same ones.
void transponder_transmit(const struct flight *flight, double from, double to,
                          struct transmissions *out);

static inline struct span transmission_frame(const struct transmission *transmission)
{
    return (struct span){transmission->frame, transmission->size};
}
