// Signatures made by hand, so that they can be odd in ways that no signer allows.
#pragma once

#include "crypto/lanes/lanes.h"

// The point [secret]B + [torsion]T, where T has order 8. A secret of 0 leaves the torsion alone.
struct sample_point {
    uint64_t secret;
    unsigned torsion;
};

struct sample {
    uint8_t key[32], signature[64];
    const char *label;
    const uint8_t *message;
    size_t size;
    unsigned challenge_mod_8; // k modulo 8, as it was signed
};

// Signs the sample's label and message, which are already set, as if neither point had torsion.
void sample_sign(struct sample *sample, struct sample_point key, struct sample_point nonce);

// Adds the group order to S.
void sample_add_order(struct sample *sample);

struct lanes_signature sample_job(const struct sample *sample);

// libsodium's verdict.
bool sample_is_valid(const struct sample *sample);
