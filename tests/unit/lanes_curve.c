// The curve's equation on points and scalars that no signature can be made to have.
#include <sodium.h>

#include "crypto/lanes/backend.h"
#include "lanes_backends.h"
#include "support.h"

enum { CASES = 24 };

static uint8_t points[CASES][32], scalars[CASES][32], sums[CASES][32];
static const uint8_t identity[32] = {1};

// By doubling and adding, since libsodium multiplies no point with a torsion component.
static void multiply(uint8_t product[32], const uint8_t scalar[32], const uint8_t point[32])
{
    int failed = 0;
    memcpy(product, identity, sizeof identity);
    for (int bit = 252; bit >= 0; bit--) {
        failed |= crypto_core_ed25519_add(product, product, product);
        if (scalar[bit / 8] >> bit % 8 & 1)
            failed |= crypto_core_ed25519_add(product, product, point);
    }
    cr_assert(!failed);
}

// The points on the curve whose y is closest to 0 and to p, with each sign.
static void make_points(void)
{
    for (size_t found = 0, i = 4; found < CASES; i++) {
        uint8_t *point = points[found], unused[32];
        memset(point, i % 2 ? 0xff : 0, 32);
        point[0] = i % 2 ? 0xed - i / 2 : i / 2;
        point[31] ^= (found & 2) << 6;
        found += crypto_core_ed25519_add(unused, point, identity) == 0;
    }
}

// Near 0, the group order and 2^252, and then runs of one byte.
static void make_scalars(void)
{
    for (uint8_t i = 0; i < 4; i++) {
        scalars[i][0] = i;
        crypto_core_ed25519_scalar_negate(scalars[4 + i], (uint8_t[32]){i + 1});
        scalars[8 + i][0] = i;
        scalars[8 + i][31] = 0x10;
    }
    for (size_t i = 12; i < CASES; i++) {
        memset(scalars[i], (int)(0xff - 0x11 * (i - 12)), 32);
        scalars[i][31] &= 0x0f;
    }
}

static const uint8_t *s_of(size_t i)
{
    return scalars[i * 5 % CASES];
}

static void check_equations(const struct comb_entry *base, bool cached)
{
    static struct comb_entry entries[CASES][KEY_ENTRIES];
    struct curve_table tables[CASES];
    struct curve_equation equations[CASES];
    for (size_t i = 0; i < CASES; i++) {
        tables[i] = (struct curve_table){points[i], entries[i]};
        equations[i] = (struct curve_equation){sums[i], s_of(i), scalars[i], entries[i]};
    }
    const struct curve *curve = backend_current()->curve;
    curve->tabulate(cached ? &comb_key : &comb_window, tables, CASES);
    curve->check(base, equations, cached ? CASES : 0, CASES);
    for (size_t i = 0; i < CASES; i++)
        cr_assert(tables[i].on_curve && equations[i].holds, "%s: case %zu", lanes_backend_name(),
                  i);
}

Test(lanes_curve, extreme_points_and_scalars)
{
    uint8_t base_point[32];
    cr_assert(crypto_scalarmult_ed25519_base_noclamp(base_point, (uint8_t[32]){1}) == 0);
    make_points();
    make_scalars();
    for (size_t i = 0; i < CASES; i++) {
        uint8_t sb[32], ka[32];
        if (crypto_scalarmult_ed25519_base_noclamp(sb, s_of(i)) != 0)
            memcpy(sb, identity, sizeof sb); // libsodium refuses a scalar of 0
        multiply(ka, scalars[i], points[i]);
        cr_assert(crypto_core_ed25519_sub(sums[i], sb, ka) == 0);
    }
    for_each_backend () {
        static struct comb_entry base[BASE_ENTRIES];
        backend_current()->curve->tabulate(&comb_base, &(struct curve_table){base_point, base}, 1);
        check_equations(base, false);
        check_equations(base, true);
    }
}
