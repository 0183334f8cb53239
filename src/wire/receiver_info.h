// ReceiverInfo in format 1: a receiver's description of itself.
#pragma once

#include "wire/form.h"

enum receiver_clock {
    RECEIVER_CLOCK_UNKNOWN,
    RECEIVER_CLOCK_DUMP1090,
    RECEIVER_CLOCK_BEAST,
    RECEIVER_CLOCK_RADARCAPE_12MHZ,
    RECEIVER_CLOCK_RADARCAPE_GPS,
    RECEIVER_CLOCK_END,
};

// "other" for an unknown value.
const char *receiver_clock_name(uint8_t clock);

struct site {
    int32_t lat_e7, lon_e7; // as declared: they may be off the globe
    int32_t alt_m;          // above the WGS84 ellipsoid
    uint32_t precision_m;   // 0 if exact
};

struct receiver_info {
    uint64_t issued_ms;
    bool located;
    struct site site;
    uint8_t clock;
    struct span software; // any bytes, at most 255
    uint8_t relay_count;
    const struct key *relays;
};

// Fails for another format or a body cut short.
bool receiver_info_decode(const struct form *form, struct receiver_info *info);
void receiver_info_encode(struct buffer *out, const struct receiver_info *info,
                          const struct identity *signer);
