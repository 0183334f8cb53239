// Positions in format 1: an MLAT engine's fixes.
#pragma once

#include "wire/form.h"

enum {
    FIX_SIZE = 30,
    MAX_FIXES = (MAX_BODY - CHAINED_PREFIX_SIZE - 12 - SIGNATURE_SIZE) / FIX_SIZE,
    FIX_NO_ALTITUDE = INT32_MIN,
};

struct fix {
    uint32_t address;
    uint64_t time_ms;
    int32_t lat_e7, lon_e7, alt_ft;
    uint32_t sigma_m;
    uint16_t receivers;
};

struct positions {
    uint64_t issued_ms;
    uint32_t count;
    const uint8_t *fixes; // encoded
};

// Fails for another format or a body cut short.
bool positions_decode(const struct form *form, struct positions *positions);
struct fix positions_fix(const struct positions *positions, size_t index);

// Appends the chain's next record, of at most MAX_FIXES.
void positions_encode(struct buffer *out, uint64_t issued_ms, const struct fix *fixes, size_t count,
                      struct chain *chain, const struct identity *signer);
