#include <sodium.h>

#include "crypto/aead.h"
#include "support.h"

Test(aead, agrees_with_libsodium_at_every_size_and_split)
{
    struct random random = {1};
    for (size_t size = 0; size < 600; size++) {
        const uint8_t *key = support_random(&random, AEAD_KEY_SIZE).data;
        const uint8_t *nonce = support_random(&random, AEAD_NONCE_SIZE).data;
        struct span associated = support_random(&random, size % 3 * 20);
        struct span plain = support_random(&random, size), parts[3] = {[2] = plain};
        parts[0] = span_take(&parts[2], random_below(&random, size + 1));
        parts[1] = span_take(&parts[2], random_below(&random, 70));

        uint8_t ours[600 + AEAD_TAG_SIZE], theirs[sizeof ours];
        struct span sealed = {ours, aead_seal(key, nonce, associated, parts, 3, ours)};
        crypto_aead_chacha20poly1305_ietf_encrypt(theirs, NULL, plain.data, size, associated.data,
                                                  associated.size, NULL, nonce, key);
        assert_bytes(sealed, (struct span){theirs, size + AEAD_TAG_SIZE});

        theirs[random_below(&random, sealed.size)] ^= 1 << random_below(&random, 8);
        cr_assert_not(
            aead_open(key, nonce, associated, (struct span){theirs, sealed.size}, theirs));
        cr_assert_not(aead_open(key, nonce, BYTES("other"), sealed, theirs));
        cr_assert_not(aead_open(key, nonce, associated, (struct span){ours, size % 16}, theirs));
        cr_assert(aead_open(key, nonce, associated, sealed, ours));
        assert_bytes((struct span){ours, size}, plain);
    }
}
