// The kernels that suit one kind of CPU.
#pragma once

#include "crypto/lanes/curve.h"
#include "crypto/lanes/hash.h"

struct backend {
    const char *name;
    bool (*runs_here)(void);
    struct hash_engine blake2s, sha512;
    const struct curve *curve;
    size_t curve_min_lanes; // for fewer points, plain integers are faster
};

const struct backend *backend_current(void);
