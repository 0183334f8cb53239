// The 24-bit parity that ends every Mode S frame.
#pragma once

#include "base/bytes.h"

enum { MODES_SHORT = 7, MODES_LONG = 14, PARITY_SIZE = 3 };

// Of the bytes before a whole frame's parity field.
uint32_t parity_of(struct span frame);

// What the sender laid over the parity: 0 in DF17, the interrogator's code in DF11, and the
// aircraft's address in the replies that do not spell it out.
static inline uint32_t parity_overlay(struct span frame)
{
    const uint8_t *field = frame.data + frame.size - PARITY_SIZE;
    return parity_of(frame) ^ (uint32_t)load_be(field, PARITY_SIZE);
}
