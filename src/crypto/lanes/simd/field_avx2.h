// The field's multiplication with AVX2, which takes factors of 32 bits: each limb is cut into a
// low half of 26 bits and a high half of 25. A product's limbs are below 2^59.
#pragma once

enum { BIAS_SHIFT = 10 };

INLINE words64 times(words64 a, words64 b)
{
    return (words64)_mm256_mul_epu32((native)a, (native)b);
}

INLINE void halve(words64 halves[10], struct field a)
{
    UNROLLED
    for (int i = 0; i < 5; i++) {
        halves[2 * i] = a.limb[i] & ((1 << 26) - 1);
        halves[2 * i + 1] = a.limb[i] >> 26;
    }
}

INLINE struct loose join(const words64 columns[10])
{
    struct loose r;
    UNROLLED
    for (int i = 0; i < 5; i++) {
        words64 carry = columns[(2 * i + 9) % 10] >> 25;
        r.limb[i] =
            columns[2 * i] + (columns[2 * i + 1] << 26 & LIMB_MASK) + (i ? carry : times19(carry));
    }
    return r;
}

// Two high halves meet at bit 52, so their product counts twice; and 2^255 is 19.
// A square needs each product of two different halves only once, doubled.
INLINE struct loose multiply_halves(const words64 a[10], const words64 b[10], bool square)
{
    words64 columns[10] = {0}, wrapped[10];
    UNROLLED
    for (int j = 0; j < 10; j++)
        wrapped[j] = times(b[j], spread64(19));
    UNROLLED
    for (int i = 0; i < 10; i++) {
        UNROLLED
        for (int j = square ? i : 0; j < 10; j++) {
            int doublings = (i & j & 1) + (square && i != j);
            columns[(i + j) % 10] += times(a[i] << doublings, i + j < 10 ? b[j] : wrapped[j]);
            SETTLE(columns[(i + j) % 10]);
        }
    }
    return join(columns);
}

INLINE struct loose field_multiply(struct field a, struct field b)
{
    words64 a_halves[10], b_halves[10];
    halve(a_halves, a);
    halve(b_halves, b);
    return multiply_halves(a_halves, b_halves, false);
}

INLINE struct loose field_square(struct field a)
{
    words64 halves[10];
    halve(halves, a);
    return multiply_halves(halves, halves, true);
}

INLINE struct field field_tighten(struct loose a)
{
    return field_carry(a);
}
