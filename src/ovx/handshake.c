#include "ovx/handshake.h"

#include <openssl/core_names.h>
#include <openssl/kdf.h>
#include <openssl/params.h>
#include <sodium.h>

#include "base/memory.h"

static const uint8_t OPENING[] = {'O', 'V', 'X', '2', 2};
enum { VERSION_AT = 4, PUBLIC_AT = sizeof OPENING, NONCE_AT = PUBLIC_AT + OVX_KEY_SIZE };
enum { SCRYPT_N = 1 << 15, SCRYPT_R = 8, SCRYPT_P = 1 };

void ovx_handshake_start(struct ovx_handshake *handshake, enum ovx_role role)
{
    *handshake = (struct ovx_handshake){role};
    memcpy(handshake->greeting, OPENING, sizeof OPENING);
    crypto_box_keypair(handshake->greeting + PUBLIC_AT, handshake->ephemeral);
    randombytes_buf(handshake->greeting + NONCE_AT, OVX_NONCE_SIZE);
}

bool ovx_greeting_check(struct span start, struct error *error)
{
    struct span magic = span_take(&start, VERSION_AT);
    if (!span_equal(magic, (struct span){OPENING, magic.size}))
        return error_set(error, "the peer does not speak OVX2");
    return start.size == 0 || start.data[0] == OPENING[VERSION_AT] ||
           error_set(error, "the peer speaks OVX2 version %d, not %d", start.data[0],
                     OPENING[VERSION_AT]);
}

bool ovx_handshake_meet(struct ovx_handshake *handshake, const uint8_t greeting[OVX_GREETING_SIZE],
                        struct error *error)
{
    bool client = handshake->role == OVX_CLIENT;
    memcpy(handshake->salt, (client ? handshake->greeting : greeting) + NONCE_AT, OVX_NONCE_SIZE);
    memcpy(handshake->salt + OVX_NONCE_SIZE, (client ? greeting : handshake->greeting) + NONCE_AT,
           OVX_NONCE_SIZE);
    int status = crypto_scalarmult(handshake->shared, handshake->ephemeral, greeting + PUBLIC_AT);
    sodium_memzero(handshake->ephemeral, sizeof handshake->ephemeral);
    return status == 0 || error_set(error, "the peer's key gives an all-zero shared secret");
}

void ovx_stretch(struct span password, struct span salt, uint8_t psk[OVX_KEY_SIZE])
{
    memory_require(crypto_pwhash_scryptsalsa208sha256_ll(password.data, password.size, salt.data,
                                                         salt.size, SCRYPT_N, SCRYPT_R, SCRYPT_P,
                                                         psk, OVX_KEY_SIZE) == 0);
}

static void hkdf(uint8_t *salt, struct span secret, char *label, uint8_t key[AEAD_KEY_SIZE])
{
    OSSL_PARAM inputs[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, "SHA256", 0),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_SALT, salt, OVX_SALT_SIZE),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_KEY, (void *)secret.data, secret.size),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_INFO, label, strlen(label)),
        OSSL_PARAM_END,
    };
    EVP_KDF *kind = EVP_KDF_fetch(NULL, "HKDF", NULL);
    EVP_KDF_CTX *context = EVP_KDF_CTX_new(kind);
    memory_require(context && EVP_KDF_derive(context, key, AEAD_KEY_SIZE, inputs) == 1);
    EVP_KDF_CTX_free(context);
    EVP_KDF_free(kind);
}

void ovx_handshake_finish(struct ovx_handshake *handshake, const uint8_t psk[OVX_KEY_SIZE],
                          uint8_t sending[AEAD_KEY_SIZE], uint8_t receiving[AEAD_KEY_SIZE])
{
    uint8_t both[2 * OVX_KEY_SIZE];
    memcpy(both, psk, OVX_KEY_SIZE);
    memcpy(both + OVX_KEY_SIZE, handshake->shared, OVX_KEY_SIZE);
    struct span secret = {both, sizeof both};
    bool client = handshake->role == OVX_CLIENT;
    hkdf(handshake->salt, secret, "omnivox2|c2s", client ? sending : receiving);
    hkdf(handshake->salt, secret, "omnivox2|s2c", client ? receiving : sending);
    sodium_memzero(both, sizeof both);
    sodium_memzero(handshake->shared, sizeof handshake->shared);
}
