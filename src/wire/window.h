// One boot of one signer, as a reader sees it: which of its last 64 sequence numbers arrived.
#pragma once

#include "wire/form.h"

enum { WINDOW_SIZE = 64 };

// All zeros is a boot of which nothing has arrived.
struct window {
    uint64_t highest;
    uint64_t arrived;            // bit n: highest - n
    uint32_t marks[WINDOW_SIZE]; // the start of each one's identity, by sequence modulo 64
};

enum window_verdict { WINDOW_ACCEPTED, WINDOW_DUPLICATE, WINDOW_STALE, WINDOW_FORK };

struct window_result {
    enum window_verdict verdict;
    uint64_t skipped; // the size of the gap that it opened
    bool broken;      // its `previous` contradicts the predecessor that arrived
};

// For a chained form whose signature is valid. Only an accepted one changes the window.
struct window_result window_offer(struct window *window, const struct form *form,
                                  const uint8_t identity[HASH_SIZE]);
