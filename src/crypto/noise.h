// Noise_IK_25519_ChaChaPoly_BLAKE2s, in the words of the Noise specification:
//   <- s
//   ...
//   -> e, es, s, ss
//   <- e, ee, se
#pragma once

#include "crypto/aead.h"
#include "crypto/identity.h"

enum {
    NOISE_FIRST_OVERHEAD = KEY_SIZE + KEY_SIZE + AEAD_TAG_SIZE + AEAD_TAG_SIZE,
    NOISE_SECOND_OVERHEAD = KEY_SIZE + AEAD_TAG_SIZE,
};

struct noise_cipher {
    uint8_t key[AEAD_KEY_SIZE];
    uint64_t nonce;
};

struct noise_pair {
    uint8_t secret[KEY_SIZE], public[KEY_SIZE];
};

struct noise_handshake {
    bool initiator;
    uint8_t chaining_key[HASH_SIZE], hash[HASH_SIZE];
    struct noise_cipher cipher;
    struct noise_pair s, e;
    uint8_t rs[KEY_SIZE], re[KEY_SIZE];
};

// The initiator passes the responder's static key as `remote`; the responder passes NULL.
// `ephemeral_secret` must be fresh random bytes.
void noise_initialize(struct noise_handshake *handshake, struct span prologue,
                      const struct noise_pair *local, const uint8_t *remote,
                      const uint8_t ephemeral_secret[KEY_SIZE]);

// A message is its payload plus the overhead above. After a failure the handshake is of no use.
bool noise_write_first(struct noise_handshake *handshake, struct span payload, uint8_t *message);
bool noise_read_first(struct noise_handshake *handshake, struct span message, uint8_t *payload);
bool noise_write_second(struct noise_handshake *handshake, struct span payload, uint8_t *message);
bool noise_read_second(struct noise_handshake *handshake, struct span message, uint8_t *payload);

void noise_split(const struct noise_handshake *handshake, struct noise_cipher *sending,
                 struct noise_cipher *receiving);

// Transport messages, as aead_seal and aead_open.
size_t noise_seal(struct noise_cipher *cipher, const struct span *parts, size_t count,
                  uint8_t *out);
bool noise_open(struct noise_cipher *cipher, struct span sealed, uint8_t *out);
