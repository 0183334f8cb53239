// The field's multiplication on plain integers.
// A product's limbs are below 2^51 + 2^18 and a factor's may reach 2^54, so sums need no carry.
#pragma once

enum { BIAS_SHIFT = 2 };

#ifdef __SIZEOF_INT128__
typedef unsigned __int128 column;

INLINE column add_product(column sum, uint64_t a, uint64_t b)
{
    return sum + (column)a * b;
}

INLINE uint64_t column_limb(column sum)
{
    return (uint64_t)sum & LIMB_MASK;
}

INLINE uint64_t column_carry(column sum)
{
    return sum >> 51;
}
#else
// Three sums that cannot overflow, of weights 1, 2^29 and 2^58, for factors below 2^59 and 2^55.
typedef struct {
    uint64_t low, middle, high;
} column;

enum { HALF_MASK = (1 << 29) - 1 };

INLINE column add_product(column sum, uint64_t a, uint64_t b)
{
    uint32_t a0 = a & HALF_MASK, a1 = a >> 29, b0 = b & HALF_MASK, b1 = b >> 29;
    sum.low += (uint64_t)a0 * b0;
    sum.middle += (uint64_t)a0 * b1 + (uint64_t)a1 * b0;
    sum.high += (uint64_t)a1 * b1;
    return sum;
}

INLINE uint64_t column_limb(column sum)
{
    return (sum.low + (sum.middle << 29)) & LIMB_MASK;
}

INLINE uint64_t column_carry(column sum)
{
    return (((sum.low >> 29) + sum.middle) >> 22) + (sum.high << 7);
}
#endif

// A column is below 77 * 2^108, so its carry fits 64 bits; so does 19 times that of the last.
INLINE struct loose carry_columns(const column columns[5])
{
    struct loose sums;
    UNROLLED
    for (int i = 0; i < 5; i++) {
        uint64_t carry = column_carry(columns[(i + 4) % 5]);
        sums.limb[i] = column_limb(columns[i]) + (i ? carry : times19(carry));
    }
    struct field r = field_carry(sums);
    return (struct loose){{r.limb[0], r.limb[1], r.limb[2], r.limb[3], r.limb[4]}};
}

// 2^255 is 19, so what passes the last column wraps to the first.
INLINE struct loose field_multiply(struct field a, struct field b)
{
    column columns[5] = {0};
    UNROLLED
    for (int k = 0; k < 5; k++) {
        UNROLLED
        for (int i = 0; i < 5; i++) {
            uint64_t other = i <= k ? b.limb[k - i] : times19(b.limb[k + 5 - i]);
            columns[k] = add_product(columns[k], a.limb[i], other);
        }
    }
    return carry_columns(columns);
}

INLINE struct loose field_square(struct field a)
{
    column columns[5] = {0};
    UNROLLED
    for (int k = 0; k < 5; k++) {
        UNROLLED
        for (int i = 0; i < 5; i++) {
            int j = (k + 5 - i) % 5;
            if (i <= j)
                columns[k] = add_product(columns[k], a.limb[i] << (i < j),
                                         i + j < 5 ? a.limb[j] : times19(a.limb[j]));
        }
    }
    return carry_columns(columns);
}

INLINE struct field field_tighten(struct loose a)
{
    return (struct field){{a.limb[0], a.limb[1], a.limb[2], a.limb[3], a.limb[4]}};
}
