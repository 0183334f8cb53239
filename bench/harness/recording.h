// A BEAST file or a capture, of any size, read as one batch after another.
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "wire/batch.h"
#include "wire/receiver_info.h"

struct take {
    size_t receiver; // numbered in the order of their first batches
    micros time;     // from the first; it never falls
    struct batch batch;
};

struct recording;
// Reads it through once, to find its receivers. NULL on failure. `path` must outlive it.
struct recording *recording_open(const char *path, struct error *error);
void recording_close(struct recording *recording);

size_t recording_receivers(const struct recording *recording);
// NULL for a receiver that declared no site.
const struct site *recording_site(const struct recording *recording, size_t receiver);

// The observations last until the next call. Fails after the last.
bool recording_next(struct recording *recording, struct take *take);
