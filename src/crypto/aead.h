// ChaCha20-Poly1305 (RFC 8439), from any thread.
#pragma once

#include "base/bytes.h"

enum { AEAD_KEY_SIZE = 32, AEAD_NONCE_SIZE = 12, AEAD_TAG_SIZE = 16 };

// Writes the parts, encrypted as one message, and the tag. Returns how many bytes that is.
size_t aead_seal(const uint8_t key[AEAD_KEY_SIZE], const uint8_t nonce[AEAD_NONCE_SIZE],
                 struct span associated, const struct span *parts, size_t count, uint8_t *out);

// Writes `sealed.size - AEAD_TAG_SIZE` bytes, which mean nothing on failure. `out` may be
// `sealed.data`.
bool aead_open(const uint8_t key[AEAD_KEY_SIZE], const uint8_t nonce[AEAD_NONCE_SIZE],
               struct span associated, struct span sealed, uint8_t *out);
