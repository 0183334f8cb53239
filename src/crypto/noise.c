#include "crypto/noise.h"

#include <endian.h>
#include <openssl/hmac.h>
#include <sodium.h>

#include "base/memory.h"

static const char PROTOCOL_NAME[] = "Noise_IK_25519_ChaChaPoly_BLAKE2s";

// At a billion messages a second the counter lasts five centuries.
static const uint8_t *next_nonce(struct noise_cipher *cipher, uint8_t nonce[AEAD_NONCE_SIZE])
{
    uint64_t counter = htole64(cipher->nonce++);
    memset(nonce, 0, 4);
    memcpy(nonce + 4, &counter, sizeof counter);
    return nonce;
}

static size_t encrypt_with_ad(struct noise_cipher *cipher, struct span ad, const struct span *parts,
                              size_t count, uint8_t *out)
{
    uint8_t nonce[AEAD_NONCE_SIZE];
    return aead_seal(cipher->key, next_nonce(cipher, nonce), ad, parts, count, out);
}

static bool decrypt_with_ad(struct noise_cipher *cipher, struct span ad, struct span sealed,
                            uint8_t *out)
{
    uint8_t nonce[AEAD_NONCE_SIZE];
    return aead_open(cipher->key, next_nonce(cipher, nonce), ad, sealed, out);
}

size_t noise_seal(struct noise_cipher *cipher, const struct span *parts, size_t count, uint8_t *out)
{
    return encrypt_with_ad(cipher, (struct span){0}, parts, count, out);
}

bool noise_open(struct noise_cipher *cipher, struct span sealed, uint8_t *out)
{
    return decrypt_with_ad(cipher, (struct span){0}, sealed, out);
}

static void hmac(const uint8_t key[HASH_SIZE], const uint8_t *data, size_t size, uint8_t *out)
{
    memory_require(HMAC(EVP_blake2s256(), key, HASH_SIZE, data, size, out, NULL) != NULL);
}

static void hkdf(const uint8_t chaining_key[HASH_SIZE], struct span input, uint8_t first[HASH_SIZE],
                 uint8_t second[HASH_SIZE])
{
    uint8_t key[HASH_SIZE], block[HASH_SIZE + 1] = {1};
    hmac(chaining_key, input.data, input.size, key);
    hmac(key, block, 1, first);
    memcpy(block, first, HASH_SIZE);
    block[HASH_SIZE] = 2;
    hmac(key, block, sizeof block, second);
    sodium_memzero(key, sizeof key);
    sodium_memzero(block, sizeof block);
}

static void mix_hash(struct noise_handshake *handshake, const uint8_t *data, size_t size)
{
    hash_parts(handshake->hash, (struct span[]){{handshake->hash, HASH_SIZE}, {data, size}}, 2);
}

// MixKey(DH(local, remote)). Fails for a remote key of small order.
static bool mix_dh(struct noise_handshake *handshake, const struct noise_pair *local,
                   const uint8_t remote[KEY_SIZE])
{
    uint8_t shared[KEY_SIZE];
    bool agreed = crypto_scalarmult(shared, local->secret, remote) == 0;
    if (agreed)
        hkdf(handshake->chaining_key, (struct span){shared, KEY_SIZE}, handshake->chaining_key,
             handshake->cipher.key);
    handshake->cipher.nonce = 0;
    sodium_memzero(shared, sizeof shared);
    return agreed;
}

static uint8_t *encrypt_and_hash(struct noise_handshake *handshake, struct span plain, uint8_t *out)
{
    struct span ad = {handshake->hash, HASH_SIZE};
    size_t size = encrypt_with_ad(&handshake->cipher, ad, &plain, 1, out);
    mix_hash(handshake, out, size);
    return out + size;
}

static bool decrypt_and_hash(struct noise_handshake *handshake, struct span sealed, uint8_t *out)
{
    if (!decrypt_with_ad(&handshake->cipher, (struct span){handshake->hash, HASH_SIZE}, sealed,
                         out))
        return false;
    mix_hash(handshake, sealed.data, sealed.size);
    return true;
}

static uint8_t *write_e(struct noise_handshake *handshake, uint8_t *out)
{
    crypto_scalarmult_base(handshake->e.public, handshake->e.secret);
    mix_hash(handshake, handshake->e.public, KEY_SIZE);
    return mempcpy(out, handshake->e.public, KEY_SIZE);
}

static void read_e(struct noise_handshake *handshake, struct span *message)
{
    memcpy(handshake->re, span_take(message, KEY_SIZE).data, KEY_SIZE);
    mix_hash(handshake, handshake->re, KEY_SIZE);
}

void noise_initialize(struct noise_handshake *handshake, struct span prologue,
                      const struct noise_pair *local, const uint8_t *remote,
                      const uint8_t ephemeral_secret[KEY_SIZE])
{
    *handshake = (struct noise_handshake){.initiator = remote != NULL, .s = *local};
    memcpy(handshake->e.secret, ephemeral_secret, KEY_SIZE);
    if (remote)
        memcpy(handshake->rs, remote, KEY_SIZE);
    // The name is longer than a hash, so it is hashed and not padded.
    struct span name = span_of_text(PROTOCOL_NAME);
    hash_parts(handshake->hash, &name, 1);
    memcpy(handshake->chaining_key, handshake->hash, HASH_SIZE);
    mix_hash(handshake, prologue.data, prologue.size);
    mix_hash(handshake, remote ? remote : local->public, KEY_SIZE);
}

bool noise_write_first(struct noise_handshake *handshake, struct span payload, uint8_t *message)
{
    message = write_e(handshake, message);
    if (!mix_dh(handshake, &handshake->e, handshake->rs))
        return false;
    message = encrypt_and_hash(handshake, (struct span){handshake->s.public, KEY_SIZE}, message);
    if (!mix_dh(handshake, &handshake->s, handshake->rs))
        return false;
    encrypt_and_hash(handshake, payload, message);
    return true;
}

bool noise_read_first(struct noise_handshake *handshake, struct span message, uint8_t *payload)
{
    if (message.size < NOISE_FIRST_OVERHEAD)
        return false;
    read_e(handshake, &message);
    struct span sealed_s = span_take(&message, KEY_SIZE + AEAD_TAG_SIZE);
    return mix_dh(handshake, &handshake->s, handshake->re) &&
           decrypt_and_hash(handshake, sealed_s, handshake->rs) &&
           mix_dh(handshake, &handshake->s, handshake->rs) &&
           decrypt_and_hash(handshake, message, payload);
}

bool noise_write_second(struct noise_handshake *handshake, struct span payload, uint8_t *message)
{
    message = write_e(handshake, message);
    if (!mix_dh(handshake, &handshake->e, handshake->re) ||
        !mix_dh(handshake, &handshake->e, handshake->rs))
        return false;
    encrypt_and_hash(handshake, payload, message);
    return true;
}

bool noise_read_second(struct noise_handshake *handshake, struct span message, uint8_t *payload)
{
    if (message.size < NOISE_SECOND_OVERHEAD)
        return false;
    read_e(handshake, &message);
    return mix_dh(handshake, &handshake->e, handshake->re) &&
           mix_dh(handshake, &handshake->s, handshake->re) &&
           decrypt_and_hash(handshake, message, payload);
}

void noise_split(const struct noise_handshake *handshake, struct noise_cipher *sending,
                 struct noise_cipher *receiving)
{
    struct noise_cipher *first = handshake->initiator ? sending : receiving;
    struct noise_cipher *second = handshake->initiator ? receiving : sending;
    hkdf(handshake->chaining_key, span_of_text(""), first->key, second->key);
    first->nonce = second->nonce = 0;
}
