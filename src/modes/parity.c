#include "modes/parity.h"

enum { GENERATOR = 0xfff409, MASK = 0xffffff };

static uint32_t remainders[256];

__attribute__((constructor)) static void divide_every_byte(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t rest = byte << 16;
        for (int bit = 0; bit < 8; bit++)
            rest = (rest << 1 ^ (rest >> 23 ? GENERATOR : 0)) & MASK;
        remainders[byte] = rest;
    }
}

uint32_t parity_of(struct span frame)
{
    uint32_t parity = 0;
    for (size_t i = 0; i + PARITY_SIZE < frame.size; i++)
        parity = (parity << 8 & MASK) ^ remainders[parity >> 16 ^ frame.data[i]];
    return parity;
}
