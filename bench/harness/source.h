// Where batches come from: who sends what, and when.
#pragma once

#include "settings.h"
#include "wire/batch.h"
#include "wire/receiver_info.h"

// A batch that is not yet written or signed.
struct draft {
    uint32_t feeder;
    micros due;        // from the start of the run
    size_t most_bytes; // of its observations
    uint64_t item;     // the source's own name for it
};

struct source {
    size_t feeders;
    micros warm_up;   // batches due before this are checked, but not measured
    uint64_t batches; // in all, or 0 if that is not known

    struct receiver_info (*describe)(const struct source *source, size_t feeder);
    // In the order of `due`. Fails after the last.
    bool (*next)(struct source *source, struct draft *draft);
    // Gives the count and the observations, which last until that worker's next call.
    // Workers may call it at the same time, but not during `next` or `forget`.
    struct batch (*compose)(struct source *source, size_t worker, const struct draft *draft);
    // Says that every draft so far has been composed. May be NULL.
    void (*forget)(struct source *source);
    void (*free)(struct source *source);
};

struct source *source_world(const struct settings *settings);
// NULL on failure.
struct source *source_replay(const struct settings *settings, struct error *error);
