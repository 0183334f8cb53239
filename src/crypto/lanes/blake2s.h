// What the framing of BLAKE2s (RFC 7693) and its kernels share.
#pragma once

#include "crypto/lanes/hash.h"

enum { BLAKE2S_BLOCK_SIZE = 64 };

// The state's rows after the chaining value. A kernel adds a block to the count before each block.
enum { BLAKE2S_COUNT_LOW = 8, BLAKE2S_COUNT_HIGH, BLAKE2S_FINAL, BLAKE2S_ROWS };

static const uint32_t blake2s_iv[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                       0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

extern const struct hash_kernel blake2s_avx512, blake2s_avx2, blake2s_portable, blake2s_scalar;
