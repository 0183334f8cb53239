// The part of vector.h that needs AVX2 or AVX-512 shuffles.
#pragma once

#include <immintrin.h>

INLINE __m128i load_piece(const uint8_t *bytes)
{
    return _mm_loadu_si128((const __m128i_u *)bytes);
}

#if VECTOR_SIZE == 64
typedef __m512i native;
#define NATIVE(operation) _mm512_##operation
#define REPEAT_PIECE(low, high) low, high, low, high, low, high, low, high
#else
typedef __m256i native;
#define NATIVE(operation) _mm256_##operation
#define REPEAT_PIECE(low, high) low, high, low, high
#endif

// Joins 16 bytes from every `stride`th lane.
INLINE native load_pieces(const uint8_t *const *lanes, size_t stride, size_t offset)
{
#if VECTOR_SIZE == 64
    native all = _mm512_castsi128_si512(load_piece(lanes[0] + offset));
    all = _mm512_inserti32x4(all, load_piece(lanes[stride] + offset), 1);
    all = _mm512_inserti32x4(all, load_piece(lanes[2 * stride] + offset), 2);
    return _mm512_inserti32x4(all, load_piece(lanes[3 * stride] + offset), 3);
#else
    return _mm256_set_m128i(load_piece(lanes[stride] + offset), load_piece(lanes[0] + offset));
#endif
}

INLINE void interleave64(words64 words[2], native even, native odd)
{
    words[0] = (words64)NATIVE(unpacklo_epi64)(even, odd);
    words[1] = (words64)NATIVE(unpackhi_epi64)(even, odd);
}

INLINE void load64(words64 words[2], const uint8_t *const *lanes, size_t offset)
{
    interleave64(words, load_pieces(lanes, 2, offset), load_pieces(lanes + 1, 2, offset));
}

INLINE void load32(words32 words[4], const uint8_t *const *lanes, size_t offset)
{
    native a = load_pieces(lanes, 4, offset), b = load_pieces(lanes + 1, 4, offset);
    native c = load_pieces(lanes + 2, 4, offset), d = load_pieces(lanes + 3, 4, offset);
    words64 rows[4];
    interleave64(rows, NATIVE(unpacklo_epi32)(a, b), NATIVE(unpacklo_epi32)(c, d));
    interleave64(rows + 2, NATIVE(unpackhi_epi32)(a, b), NATIVE(unpackhi_epi32)(c, d));
    UNROLLED
    for (int i = 0; i < 4; i++)
        words[i] = (words32)rows[i];
}

INLINE native shuffle_bytes(native value, uint64_t low, uint64_t high)
{
    return NATIVE(shuffle_epi8)(value, (native)(words64){REPEAT_PIECE(low, high)});
}

INLINE words32 rotate32(words32 value, int bits)
{
    // AVX2 has no rotation, but whole bytes move in one shuffle.
    if (VECTOR_SIZE == 32 && bits == 16)
        return (words32)shuffle_bytes((native)value, 0x0504070601000302, 0x0d0c0f0e09080b0a);
    if (VECTOR_SIZE == 32 && bits == 8)
        return (words32)shuffle_bytes((native)value, 0x0407060500030201, 0x0c0f0e0d080b0a09);
    return value >> bits | value << (32 - bits);
}

INLINE words64 swap64(words64 value)
{
    return (words64)shuffle_bytes((native)value, 0x0001020304050607, 0x08090a0b0c0d0e0f);
}
