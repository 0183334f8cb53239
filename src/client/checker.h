// Judges records as a reader of a stream or a capture should: every signature, then every chain.
#pragma once

#include "wire/capture.h"
#include "wire/window.h"

// The group that fills the verifier's lanes well. Any count will do.
enum { CHECKER_GROUP = 256 };
// Past these, what was silent longest is forgotten: its next record starts a chain afresh.
enum { CHECKER_MAX_BOOTS = 1 << 18, CHECKER_MAX_KEYS = 1 << 15 };

enum verdict {
    VERDICT_ACCEPTED,
    VERDICT_DUPLICATE,
    VERDICT_STALE,
    VERDICT_FORK,
    VERDICT_INVALID,  // a bad signature, or too short to hold one: its key proves nothing
    VERDICT_UNSIGNED, // a record of no signed kind
    VERDICT_END,
};

struct checked {
    enum verdict verdict;
    struct form form; // all zeros if it is unsigned or too short
    uint64_t skipped; // the size of the gap that it opened
    bool late;        // it fills a gap that was counted before
    bool broken;      // its `previous` contradicts the predecessor
};

struct checker;
struct checker *checker_new(void);
void checker_free(struct checker *checker);

// Gives `results[i]` for `entries[i]`, in order. A valid ReceiverInfo is always accepted.
void checker_check(struct checker *checker, const struct capture_entry *entries, size_t count,
                   struct checked *results);

// Splits up to `most` records off what a connection received, for checker_check.
size_t checker_gather(struct span *records, uint64_t arrival_us, struct capture_entry *entries,
                      size_t most);
