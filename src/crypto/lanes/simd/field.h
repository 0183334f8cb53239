// Integers modulo p = 2^255 - 19, one in each lane, as five limbs of 51 bits.
#pragma once

#include "crypto/lanes/simd/vector.h"

#define LIMB_MASK ((UINT64_C(1) << 51) - 1)

// A value whose limbs are small enough to multiply.
struct field {
    words64 limb[5];
};

// A product, or a sum or difference of at most four. field_tighten makes it a factor again,
// but on plain integers it does nothing: only field_carry makes a sum count as one term.
struct loose {
    words64 limb[5];
};

// AVX-512 multiplies in one step, but a compiler that sees the 19 makes shifts and sums of it.
INLINE words64 times19(words64 value)
{
    words64 nineteen = spread64(19);
    if (VECTOR_SIZE == 64)
        SETTLE(nineteen);
    return value * nineteen;
}

// Brings every limb below 2^51 + 2^18.
INLINE struct field field_carry(struct loose a)
{
    struct field r;
    UNROLLED
    for (int i = 0; i < 5; i++)
        r.limb[i] = (a.limb[i] & LIMB_MASK) + (i ? a.limb[i - 1] >> 51 : times19(a.limb[4] >> 51));
    return r;
}

// Each back end adds field_multiply, field_square and field_tighten, and BIAS_SHIFT, such that
// every limb of p << BIAS_SHIFT exceeds that of a sum of two products.
#if VECTOR_SIZE == 64
#include "crypto/lanes/simd/field_ifma.h"
#elif VECTOR_SIZE == 32
#include "crypto/lanes/simd/field_avx2.h"
#else
#include "crypto/lanes/simd/field_scalar.h"
#endif

INLINE struct loose field_loosen(struct field a)
{
    return (struct loose){{a.limb[0], a.limb[1], a.limb[2], a.limb[3], a.limb[4]}};
}

INLINE struct loose field_add(struct loose a, struct loose b)
{
    UNROLLED
    for (int i = 0; i < 5; i++)
        a.limb[i] += b.limb[i];
    return a;
}

INLINE struct loose field_subtract(struct loose a, struct loose b)
{
    UNROLLED
    for (int i = 0; i < 5; i++)
        a.limb[i] += ((i ? LIMB_MASK : LIMB_MASK - 18) << BIAS_SHIFT) - b.limb[i];
    return a;
}

INLINE struct field field_sum(struct loose a, struct loose b)
{
    return field_tighten(field_add(a, b));
}

INLINE struct field field_difference(struct loose a, struct loose b)
{
    return field_tighten(field_subtract(a, b));
}

// `a` in the lanes where `mask` is all ones, and `b` where it is zero.
INLINE struct field field_select(words64 mask, struct field a, struct field b)
{
    UNROLLED
    for (int i = 0; i < 5; i++)
        b.limb[i] ^= (a.limb[i] ^ b.limb[i]) & mask;
    return b;
}

INLINE struct field field_constant(const uint64_t limbs[5])
{
    struct field r;
    UNROLLED
    for (int i = 0; i < 5; i++)
        r.limb[i] = spread64(limbs[i]);
    return r;
}

INLINE struct field field_small(uint64_t value)
{
    return field_constant((const uint64_t[5]){value});
}

INLINE void load256(words64 words[4], const uint8_t *const *lanes)
{
    load64(words, lanes, 0);
    load64(words + 2, lanes, 16);
}

// Ignores bit 255.
INLINE struct field field_unpack(const words64 w[4])
{
    return (struct field){{w[0] & LIMB_MASK, (w[0] >> 51 | w[1] << 13) & LIMB_MASK,
                           (w[1] >> 38 | w[2] << 26) & LIMB_MASK,
                           (w[2] >> 25 | w[3] << 39) & LIMB_MASK, w[3] >> 12 & LIMB_MASK}};
}

INLINE struct field field_load(const uint8_t *const *lanes)
{
    words64 words[4];
    load256(words, lanes);
    return field_unpack(words);
}

// The rest is off the hot loop, so it is not inlined.

// The one representative below p.
static void field_pack(words64 words[4], struct field value)
{
    struct field a = field_carry(field_loosen(value));
    words64 *l = a.limb, excess = spread64(19);
    for (int i = 0; i < 5; i++)
        excess = (l[i] + excess) >> 51;
    words64 carry = times19(excess);
    for (int i = 0; i < 5; i++) {
        l[i] += carry;
        carry = l[i] >> 51;
        l[i] &= LIMB_MASK;
    }
    for (int i = 0; i < 4; i++)
        words[i] = l[i] >> 13 * i | l[i + 1] << (51 - 13 * i);
}

// All ones in the lanes where `a` is zero.
static words64 field_is_zero(struct field a)
{
    words64 words[4];
    field_pack(words, a);
    words64 any = words[0] | words[1] | words[2] | words[3];
    return ((any | -any) >> 63) - 1;
}

// The lowest bit, which is the sign in a point's encoding.
static words64 field_sign(struct field a)
{
    words64 words[4];
    field_pack(words, a);
    return words[0] & 1;
}

__attribute__((noinline)) static struct field field_product(struct field a, struct field b)
{
    return field_tighten(field_multiply(a, b));
}

// a^(2^squarings) * b
__attribute__((noinline)) static struct field field_shift_in(struct field a, int squarings,
                                                             struct field b)
{
    while (squarings--)
        a = field_tighten(field_square(a));
    return field_product(a, b);
}

// a^((p - 5) / 8), which is a^(2^252 - 3). `onesN` has an exponent of N one bits.
static struct field field_power_p58(struct field a)
{
    struct field ones2 = field_shift_in(a, 1, a);
    struct field ones5 = field_shift_in(field_shift_in(ones2, 2, ones2), 1, a);
    struct field ones10 = field_shift_in(ones5, 5, ones5);
    struct field ones25 = field_shift_in(field_shift_in(ones10, 10, ones10), 5, ones5);
    struct field ones50 = field_shift_in(ones25, 25, ones25);
    struct field ones125 = field_shift_in(field_shift_in(ones50, 50, ones50), 25, ones25);
    return field_shift_in(field_shift_in(ones125, 125, ones125), 2, a);
}

// a^(p - 2), where p - 2 = 8 (p - 5) / 8 + 3.
static struct field field_invert(struct field a)
{
    return field_shift_in(field_power_p58(a), 3, field_shift_in(a, 1, a));
}
