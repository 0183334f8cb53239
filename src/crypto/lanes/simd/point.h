// Points of the curve -x^2 + y^2 = 1 + d x^2 y^2, one in each lane.
// The formulas (Hisil, Wong, Carter and Dawson, 2008) hold for all of its points, torsion included.
#pragma once

#include "crypto/lanes/simd/field.h"

// x = e / g and y = h / f. A formula stops here, so the next multiplies out only what it needs.
struct point {
    struct field e, f, g, h;
};

// A point made ready for adding: y + x, y - x and 2dxy, over a denominator that is kept apart.
struct addend {
    struct field plus, minus, cross;
};

static const uint64_t curve_d[5] = {0x34dca135978a3, 0x1a8283b156ebd, 0x5e7a26001c029,
                                    0x739c663a03cbb, 0x52036cee2b6ff};
static const uint64_t curve_2d[5] = {0x69b9426b2f159, 0x35050762add7a, 0x3cf44c0038052,
                                     0x6738cc7407977, 0x2406d9dc56dff};
static const uint64_t root_of_minus_one[5] = {0x61b274a0ea0b0, 0xd5a5fc8f189d, 0x7ef5e9cbd0c60,
                                              0x78595a6804c9e, 0x2b8324804fc1d};

static struct point point_affine(struct field x, struct field y)
{
    return (struct point){x, field_small(1), field_small(1), y};
}

static struct point point_identity(void)
{
    return point_affine(field_small(0), field_small(1));
}

__attribute__((noinline)) static void point_double(struct point *p)
{
    struct loose x = field_multiply(p->e, p->f), y = field_multiply(p->g, p->h);
    struct loose z = field_multiply(p->f, p->g);
    struct loose xx = field_square(field_tighten(x)), yy = field_square(field_tighten(y));
    struct loose both = field_square(field_sum(x, y)), zz = field_square(field_tighten(z));
    struct loose h = field_add(xx, yy), g = field_subtract(xx, yy);
    p->e = field_difference(h, both);
    p->f = field_sum(field_add(zz, zz), g);
    p->g = field_tighten(g);
    p->h = field_tighten(h);
}

// Adds `q` over `denominator`, or over 1 if that is NULL.
// In the lanes of `negative` it subtracts, provided that q's `plus` and `minus` are swapped there.
__attribute__((noinline)) static void point_add(struct point *p, const struct addend *q,
                                                const struct field *denominator, words64 negative)
{
    struct loose x = field_multiply(p->e, p->f), y = field_multiply(p->g, p->h);
    struct loose t = field_multiply(p->e, p->h), z = field_multiply(p->f, p->g);
    struct loose a = field_multiply(field_difference(y, x), q->minus);
    struct loose b = field_multiply(field_sum(y, x), q->plus);
    struct loose c = field_multiply(field_tighten(t), q->cross);
    p->e = field_difference(b, a);
    p->h = field_sum(b, a);
    if (denominator)
        z = field_multiply(field_tighten(z), *denominator);
    struct field f = field_difference(field_add(z, z), c), g = field_sum(field_add(z, z), c);
    p->f = field_select(negative, g, f);
    p->g = field_select(negative, f, g);
}

static struct addend addend_of(struct field x, struct field y, struct field xy)
{
    return (struct addend){field_sum(field_loosen(y), field_loosen(x)),
                           field_difference(field_loosen(y), field_loosen(x)),
                           field_product(xy, field_constant(curve_2d))};
}

// Returns the denominator.
static struct field point_to_addend(struct addend *addend, const struct point *p)
{
    *addend =
        addend_of(field_product(p->e, p->f), field_product(p->g, p->h), field_product(p->e, p->h));
    return field_product(p->f, p->g);
}

// Leaves x in `e` and y in `h`, with one inversion for all. `f` and `g` are spent.
static void points_normalise(struct point *points, size_t count)
{
    struct field running = field_small(1);
    for (struct point *p = points; p < points + count; p++) {
        p->e = field_product(p->e, p->f);
        p->h = field_product(p->h, p->g);
        p->g = field_product(p->f, p->g);
        p->f = running;
        running = field_product(running, p->g);
    }
    running = field_invert(running);
    while (count--) {
        struct point *p = &points[count];
        struct field inverse = field_product(running, p->f);
        running = field_product(running, p->g);
        p->e = field_product(p->e, inverse);
        p->h = field_product(p->h, inverse);
    }
}

// Returns all ones in the lanes that are on the curve. The others get the identity: anything else
// could lead to a zero denominator, and spoil every point that shares its inversion.
static words64 point_decode(struct point *p, const uint8_t *const *encodings)
{
    words64 words[4];
    load256(words, encodings);
    struct field y = field_unpack(words), yy = field_product(y, y);
    struct loose zero = field_loosen(field_small(0)), one = field_loosen(field_small(1));
    struct field u = field_carry(field_subtract(field_loosen(yy), one));
    struct field v = field_sum(field_loosen(field_product(yy, field_constant(curve_d))), one);

    // x^2 = u / v, and this x is its root up to a factor of sqrt(-1), if it has one.
    struct field x = field_product(u, field_power_p58(field_product(u, v)));
    struct loose vxx = field_loosen(field_shift_in(x, 1, v));
    words64 right = field_is_zero(field_difference(vxx, field_loosen(u)));
    words64 on_curve = right | field_is_zero(field_sum(vxx, field_loosen(u)));
    x = field_select(right, x, field_product(x, field_constant(root_of_minus_one)));
    x = field_select(-(field_sign(x) ^ words[3] >> 63), field_difference(zero, field_loosen(x)), x);

    *p = point_affine(field_select(on_curve, x, field_small(0)),
                      field_select(on_curve, y, field_small(1)));
    return on_curve;
}

// Takes a normalised point.
static void point_encode(words64 words[4], const struct point *p)
{
    field_pack(words, p->h);
    words[3] |= field_sign(p->e) << 63;
}
