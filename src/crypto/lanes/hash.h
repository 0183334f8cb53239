// Feeds inputs of any lengths through a hash's lanes: longest first, each lane refilled as it ends.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HASH_MAX_JOBS = 128,
    HASH_MAX_LANES = 16,
    HASH_ROWS = 11,     // a state has a row for each of its words, and a column for each lane
    HASH_ROW_SIZE = 64, // the widest vector
};

// The hash of `prefix`, which is shorter than a block, and then `data`.
struct hash_job {
    const uint8_t *prefix, *data;
    size_t prefix_size, size;
    uint8_t *digest;
};

// A compression function, compiled for one width.
struct hash_kernel {
    size_t lanes;
    // Takes `count` consecutive blocks from each lane's pointer.
    void (*compress)(uint8_t *state, const uint8_t *const *blocks, size_t count);
};

struct hash_engine {
    const struct hash_kernel *wide, *single;
    size_t min_lanes; // with fewer inputs left, `single` is faster
};

struct hash_lane {
    const struct hash_job *job;
    uint8_t *column;
    size_t offset; // of the first byte that no run has covered
    bool padded;   // the last run has been given out
    const uint8_t *run;
    size_t run_blocks;
    uint8_t staging[256]; // for blocks that the input does not hold whole
};

// How a hash cuts its input into runs of whole blocks.
struct hash_framing {
    size_t word_size, block_size;
    void (*start)(struct hash_lane *lane);
    void (*next_run)(struct hash_lane *lane);
    void (*finish)(const struct hash_lane *lane);
};

// Takes at most HASH_MAX_JOBS, and reads nothing past the end of an input.
void hash_run(const struct hash_framing *framing, const struct hash_engine *engine,
              const struct hash_job *jobs, size_t count);
