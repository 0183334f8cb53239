// The part of vector.h that goes lane by lane, for plain integers and for SSE2 or NEON.
#pragma once

INLINE void load32(words32 words[4], const uint8_t *const *lanes, size_t offset)
{
    UNROLLED
    for (size_t i = 0; i < 4; i++) {
        words32 row = {0};
        UNROLLED
        for (size_t lane = 0; lane < LANES32; lane++) {
            uint32_t word;
            memcpy(&word, lanes[lane] + offset + 4 * i, sizeof word);
            LANE(row, lane) = le32toh(word);
        }
        words[i] = row;
    }
}

INLINE void load64(words64 words[2], const uint8_t *const *lanes, size_t offset)
{
    UNROLLED
    for (size_t i = 0; i < 2; i++) {
        words64 row = {0};
        UNROLLED
        for (size_t lane = 0; lane < LANES64; lane++) {
            uint64_t word;
            memcpy(&word, lanes[lane] + offset + 8 * i, sizeof word);
            LANE(row, lane) = le64toh(word);
        }
        words[i] = row;
    }
}

INLINE words32 rotate32(words32 value, int bits)
{
    return value >> bits | value << (32 - bits);
}

INLINE words64 swap64(words64 value)
{
    UNROLLED
    for (size_t lane = 0; lane < LANES64; lane++)
        LANE(value, lane) = __builtin_bswap64(LANE(value, lane));
    return value;
}
