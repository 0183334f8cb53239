// The field's multiplication with AVX-512 IFMA, which takes factors of 52 bits.
// A factor's limbs are below 2^51 + 2^18, so a product's are below 2^59.
#pragma once

enum { BIAS_SHIFT = 10 };

INLINE words64 add_low(words64 sum, words64 a, words64 b)
{
    return (words64)_mm512_madd52lo_epu64((native)sum, (native)a, (native)b);
}

INLINE words64 add_high(words64 sum, words64 a, words64 b)
{
    return (words64)_mm512_madd52hi_epu64((native)sum, (native)a, (native)b);
}

// Left alone, compilers make the sum a shift, and shifts compete with the multipliers for ports.
INLINE void double_columns(words64 columns[10], int first, int last)
{
    UNROLLED
    for (int i = first; i <= last; i++) {
        words64 same = columns[i];
        SETTLE(same);
        columns[i] += same;
    }
}

// 2^255 is 19.
INLINE struct loose fold(const words64 columns[10])
{
    struct loose r;
    UNROLLED
    for (int i = 0; i < 5; i++)
        r.limb[i] = columns[i] + times19(columns[i + 5]);
    return r;
}

// A high half starts at bit 52 and the next limb at bit 51, so high halves count twice.
INLINE struct loose field_multiply(struct field a, struct field b)
{
    words64 columns[10] = {0};
    UNROLLED
    for (int i = 0; i < 5; i++) {
        UNROLLED
        for (int j = 0; j < 5; j++)
            columns[i + j + 1] = add_high(columns[i + j + 1], a.limb[i], b.limb[j]);
    }
    double_columns(columns, 1, 9);
    UNROLLED
    for (int i = 0; i < 5; i++) {
        UNROLLED
        for (int j = 0; j < 5; j++)
            columns[i + j] = add_low(columns[i + j], a.limb[i], b.limb[j]);
    }
    return fold(columns);
}

// Products of two different limbs count twice again, so the columns are doubled twice.
INLINE struct loose field_square(struct field a)
{
    words64 columns[10] = {0};
    UNROLLED
    for (int i = 1; i < 5; i++) {
        UNROLLED
        for (int j = 0; j < i; j++)
            columns[i + j + 1] = add_high(columns[i + j + 1], a.limb[i], a.limb[j]);
    }
    double_columns(columns, 2, 8);
    UNROLLED
    for (int i = 0; i < 5; i++) {
        columns[2 * i + 1] = add_high(columns[2 * i + 1], a.limb[i], a.limb[i]);
        UNROLLED
        for (int j = 0; j < i; j++)
            columns[i + j] = add_low(columns[i + j], a.limb[i], a.limb[j]);
    }
    double_columns(columns, 1, 9);
    UNROLLED
    for (int i = 0; i < 5; i++)
        columns[2 * i] = add_low(columns[2 * i], a.limb[i], a.limb[i]);
    return fold(columns);
}

INLINE struct field field_tighten(struct loose a)
{
    return field_carry(a);
}
