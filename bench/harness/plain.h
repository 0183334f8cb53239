// The baseline: what libsodium and OpenSSL alone would spend on the batches that were sent.
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/random.h"

enum { PLAIN_SAMPLES = 6000 };

// A fair sample of the records offered. All zeros is an empty one.
struct plain_sample {
    struct random random;
    uint64_t offered;
    struct {
        struct span record;
        struct buffer copy;
    } items[PLAIN_SAMPLES];
};

// Microseconds of CPU time for one batch.
struct plain_cost {
    double open, verify, hash, seal;
};

// Copies the record, unless it `lasts` as long as the sample.
void plain_offer(struct plain_sample *sample, struct span record, bool lasts);
void plain_free(struct plain_sample *sample);

// Times the sample, and gives the cost of a record of `mean_size`.
bool plain_measure(const struct plain_sample *sample, double mean_size, struct plain_cost *cost,
                   struct error *error);
