// SHA-512 (FIPS 180-4) across lanes.
#pragma once

#include "crypto/lanes/hash.h"

enum { SHA512_BLOCK_SIZE = 128, SHA512_SIZE = 64 };

// Takes at most HASH_MAX_JOBS.
void sha512_run(const struct hash_engine *engine, const struct hash_job *jobs, size_t count);

extern const struct hash_kernel sha512_avx512, sha512_avx2, sha512_portable, sha512_scalar;
