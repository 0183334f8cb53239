// What the checker found, added up: for one signer, or for all.
#pragma once

#include "client/checker.h"

enum finding {
    FINDING_BATCHES,
    FINDING_RECEPTIONS,
    FINDING_DROPPED,
    FINDING_DESCRIPTIONS,
    FINDING_FIXES,
    FINDING_UNREAD,
    FINDING_DUPLICATES,
    FINDING_STALE,
    FINDING_GAPS,
    FINDING_MISSING,
    FINDING_FORKS,
    FINDING_BROKEN,
    FINDING_INVALID,
    FINDING_END,
};

struct findings {
    uint64_t counts[FINDING_END];
};

// As JSON and tables name it.
const char *finding_name(enum finding finding);

struct findings findings_of(const struct checked *checked);
void findings_add(struct findings *sum, const struct findings *more);
// Picks out what no honest signer causes: bad signatures, forks and broken chains. False if none.
bool findings_faults(const struct findings *findings, struct findings *faults);
// Appends them as words, leaving out those that are 0: "12 batches, 7200 receptions, 1 gap".
void findings_describe(const struct findings *findings, struct buffer *out);
