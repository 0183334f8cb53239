// The compression function of BLAKE2s, one input in each lane.
#include "crypto/lanes/blake2s.h"
#include "crypto/lanes/simd/vector.h"

static const uint8_t word_order[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
    {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
    {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
    {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
    {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

// Half of the function G on each of the four columns, or with a `slant` of 1, the diagonals.
INLINE void mix(words32 v[16], const words32 m[16], const uint8_t *order, int slant, int d_bits,
                int b_bits)
{
    UNROLLED
    for (int i = 0; i < 4; i++) {
        words32 *a = &v[i], *b = &v[4 + (i + slant) % 4];
        words32 *c = &v[8 + (i + 2 * slant) % 4], *d = &v[12 + (i + 3 * slant) % 4];
        words32 early = *a + m[order[2 * i]];
        SETTLE(early);
        *a = early + *b;
        *d = rotate32(*d ^ *a, d_bits);
        *c += *d;
        *b = rotate32(*b ^ *c, b_bits);
    }
}

INLINE void count_block(words32 state[BLAKE2S_ROWS])
{
    words32 before = state[BLAKE2S_COUNT_LOW], after = before + (uint32_t)BLAKE2S_BLOCK_SIZE;
    state[BLAKE2S_COUNT_LOW] = after;
    state[BLAKE2S_COUNT_HIGH] += (before & ~after) >> 31;
}

INLINE void compress_block(words32 state[BLAKE2S_ROWS], const uint8_t *const *blocks, size_t offset)
{
    words32 v[16], m[16];
    UNROLLED
    for (int i = 0; i < 4; i++)
        load32(m + 4 * i, blocks, offset + 16 * i);
    count_block(state);
    UNROLLED
    for (int i = 0; i < 8; i++) {
        v[i] = state[i];
        v[8 + i] = (words32){0} + blake2s_iv[i];
    }
    v[12] ^= state[BLAKE2S_COUNT_LOW];
    v[13] ^= state[BLAKE2S_COUNT_HIGH];
    v[14] ^= state[BLAKE2S_FINAL];
    UNROLLED
    for (int round = 0; round < 10; round++) {
        mix(v, m, word_order[round], 0, 16, 12);
        mix(v, m, word_order[round] + 1, 0, 8, 7);
        mix(v, m, word_order[round] + 8, 1, 16, 12);
        mix(v, m, word_order[round] + 9, 1, 8, 7);
    }
    UNROLLED
    for (int i = 0; i < 8; i++)
        state[i] ^= v[i] ^ v[8 + i];
}

static void compress(uint8_t *rows, const uint8_t *const *blocks, size_t count)
{
    words32 state[BLAKE2S_ROWS];
    for (size_t row = 0; row < BLAKE2S_ROWS; row++)
        memcpy(&state[row], rows + row * HASH_ROW_SIZE, sizeof state[row]);
    for (size_t block = 0; block < count; block++)
        compress_block(state, blocks, block * BLAKE2S_BLOCK_SIZE);
    for (size_t row = 0; row < BLAKE2S_ROWS; row++)
        memcpy(rows + row * HASH_ROW_SIZE, &state[row], sizeof state[row]);
}

const struct hash_kernel OF_VARIANT(blake2s) = {LANES32, compress};
