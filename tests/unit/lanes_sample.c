#include "lanes_sample.h"

#include <sodium.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "base/random.h"

static const uint8_t order_8[32] = {
    0x26, 0xe8, 0x95, 0x8f, 0xc2, 0xb2, 0x27, 0xb0, 0x45, 0xc3, 0xf4, 0x89, 0xf2, 0xef, 0x98, 0xf0,
    0xd5, 0xdf, 0xac, 0x05, 0xd3, 0xc6, 0x33, 0x39, 0xb1, 0x38, 0x02, 0x88, 0x6d, 0x53, 0xfc, 0x05};

static void make_point(uint8_t point[32], uint8_t scalar[32], struct sample_point recipe)
{
    uint8_t wide[64] = {0};
    if (recipe.secret)
        random_fill(&(struct random){recipe.secret}, wide, sizeof wide);
    crypto_core_ed25519_scalar_reduce(scalar, wide);
    memcpy(point, (uint8_t[32]){1}, 32);
    if (recipe.secret && crypto_scalarmult_ed25519_base_noclamp(point, scalar) != 0)
        abort();
    for (unsigned i = 0; i < recipe.torsion; i++)
        if (crypto_core_ed25519_add(point, point, order_8) != 0)
            abort();
}

static void put_signed_text(struct buffer *text, const struct sample *sample)
{
    buffer_reserve(text, 1);
    if (sample->label)
        buffer_put(text, sample->label, strlen(sample->label) + 1);
    buffer_put(text, sample->message, sample->size);
}

void sample_sign(struct sample *sample, struct sample_point key, struct sample_point nonce)
{
    uint8_t a[32], r[32], digest[64], k[32], ka[32];
    make_point(sample->key, a, key);
    make_point(sample->signature, r, nonce);
    struct buffer text = {0};
    buffer_put(&text, sample->signature, 32);
    buffer_put(&text, sample->key, 32);
    put_signed_text(&text, sample);
    crypto_hash_sha512(digest, text.data, text.size);
    buffer_free(&text);
    crypto_core_ed25519_scalar_reduce(k, digest);
    sample->challenge_mod_8 = k[0] % 8;
    crypto_core_ed25519_scalar_mul(ka, k, a);
    crypto_core_ed25519_scalar_add(sample->signature + 32, r, ka);
}

void sample_add_order(struct sample *sample)
{
    uint8_t order[32];
    crypto_core_ed25519_scalar_negate(order, (uint8_t[32]){1});
    sodium_increment(order, sizeof order);
    sodium_add(sample->signature + 32, order, sizeof order);
}

struct lanes_signature sample_job(const struct sample *sample)
{
    return (struct lanes_signature){sample->key, sample->signature, sample->label, sample->message,
                                    sample->size};
}

bool sample_is_valid(const struct sample *sample)
{
    struct buffer text = {0};
    put_signed_text(&text, sample);
    bool valid = !crypto_sign_verify_detached(sample->signature, text.data, text.size, sample->key);
    buffer_free(&text);
    return valid;
}
