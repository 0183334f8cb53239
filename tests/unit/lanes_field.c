// The field against OpenSSL's big numbers, on limbs at their bounds, which random points never
// have. Compiled once for each variant that has a field.
#include <openssl/bn.h>

#include "crypto/lanes/lanes.h"
#include "crypto/lanes/simd/field.h"
#include "support.h"

static BN_CTX *context;
static BIGNUM *prime;

static struct field edgy_field(struct random *random, bool largest)
{
    static const uint64_t edges[] = {
        LIMB_MASK + (1 << 18), LIMB_MASK + 1, LIMB_MASK, LIMB_MASK - 18, (1 << 26) - 1, 1, 0};
    struct field a = {0};
    for (size_t i = 0; i < 5 * LANES64; i++)
        LANE(a.limb[i % 5], i / 5) = edges[largest ? 0 : random_below(random, COUNT(edges))];
    return a;
}

// The sum of count words, each `bits` above the last. It lasts until BN_CTX_end.
static BIGNUM *number_of(const words64 *words, int count, int bits, size_t lane)
{
    BIGNUM *sum = BN_CTX_get(context), *term = BN_CTX_get(context);
    while (count--) {
        uint64_t word = htobe64(LANE(words[count], lane));
        BN_lshift(sum, sum, bits);
        BN_add(sum, sum, BN_bin2bn((const uint8_t *)&word, sizeof word, term));
    }
    return sum;
}

static void expect(struct field actual, size_t lane, BIGNUM *expected)
{
    words64 words[4];
    field_pack(words, actual);
    BN_nnmod(expected, expected, prime, context);
    if (BN_cmp(number_of(words, 4, 64, lane), expected) != 0)
        cr_assert_fail("lane %zu should be %s", lane, BN_bn2hex(expected));
}

// The widest sum that the formulas make has four terms, and is then a factor.
static void check_pair(struct field a, struct field b)
{
    struct loose ab = field_multiply(a, b), aa = field_square(a);
    struct field wide = field_sum(field_add(ab, ab), field_subtract(ab, field_add(aa, aa)));
    struct field inverse = field_invert(a);
    words64 sign = field_sign(a), zero = field_is_zero(a);
    for (size_t lane = 0; lane < LANES64; lane++) {
        BN_CTX_start(context);
        BIGNUM *x = number_of(a.limb, 5, 51, lane), *y = number_of(b.limb, 5, 51, lane);
        expect(a, lane, x);
        if (LANE(sign, lane) != (uint64_t)BN_is_odd(x) || !LANE(zero, lane) != !BN_is_zero(x))
            cr_assert_fail("the sign of %s, or whether it is zero", BN_bn2hex(x));
        expect(field_product(field_product(a, a), inverse), lane, x);
        BN_mul_word(y, 3);
        BN_sub(y, y, x);
        BN_sub(y, y, x);
        BN_mul(y, y, x, context);
        expect(wide, lane, y);
        BN_sqr(y, y, context);
        expect(field_product(wide, wide), lane, y);
        expect(field_tighten(field_square(wide)), lane, y);
        BN_CTX_end(context);
    }
}

// Not inlined, so that none of its instructions runs before the CPU is known to have them.
__attribute__((noinline)) static void check_pairs(void)
{
    struct random random = {4};
    context = BN_CTX_new();
    BN_hex2bn(&prime, "7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffed");
    for (int i = 0; i < 500; i++)
        check_pair(edgy_field(&random, i % 8 == 0), edgy_field(&random, i % 3 == 0));
    BN_free(prime);
    BN_CTX_free(context);
}

#define VARIANT_TEST(name) Test(lanes_field, name)
VARIANT_TEST(OF_VARIANT(limbs_at_their_bounds))
{
    if (VECTOR_SIZE && !lanes_backend_force(VECTOR_SIZE == 64 ? "avx512" : "avx2"))
        cr_skip_test("this CPU does not run it");
    check_pairs();
}
