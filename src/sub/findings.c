#include "sub/findings.h"

#include <inttypes.h>

#include "wire/batch.h"
#include "wire/positions.h"
#include "wire/receiver_info.h"

static const struct {
    const char *name, *one, *many;
} WORDS[FINDING_END] = {
    [FINDING_BATCHES] = {"batches", "batch", "batches"},
    [FINDING_RECEPTIONS] = {"receptions", "reception", "receptions"},
    [FINDING_DROPPED] = {"dropped", "dropped by a ceiling", "dropped by a ceiling"},
    [FINDING_DESCRIPTIONS] = {"descriptions", "description", "descriptions"},
    [FINDING_FIXES] = {"fixes", "fix", "fixes"},
    [FINDING_UNREAD] = {"unread", "unreadable record", "unreadable records"},
    [FINDING_DUPLICATES] = {"duplicates", "duplicate", "duplicates"},
    [FINDING_STALE] = {"stale", "stale record", "stale records"},
    [FINDING_GAPS] = {"gaps", "gap", "gaps"},
    [FINDING_MISSING] = {"missing", "record missing", "records missing"},
    [FINDING_FORKS] = {"forks", "fork", "forks"},
    [FINDING_BROKEN] = {"broken", "broken chain", "broken chains"},
    [FINDING_INVALID] = {"invalid", "bad signature", "bad signatures"},
};

const char *finding_name(enum finding finding)
{
    return WORDS[finding].name;
}

static void count_content(uint64_t *counts, const struct form *form)
{
    struct batch batch;
    struct positions positions;
    if (batch_decode(form, &batch) && batch_is_whole(batch)) {
        counts[FINDING_BATCHES] = 1;
        counts[FINDING_RECEPTIONS] = batch.count;
        counts[FINDING_DROPPED] = batch.dropped;
    } else if (positions_decode(form, &positions)) {
        counts[FINDING_FIXES] = positions.count;
    } else if (receiver_info_decode(form, &(struct receiver_info){0})) {
        counts[FINDING_DESCRIPTIONS] = 1;
    } else {
        counts[FINDING_UNREAD] = 1;
    }
}

struct findings findings_of(const struct checked *checked)
{
    struct findings found = {{
        [FINDING_DUPLICATES] = checked->verdict == VERDICT_DUPLICATE,
        [FINDING_STALE] = checked->verdict == VERDICT_STALE,
        [FINDING_GAPS] = checked->skipped != 0,
        // A late one wraps round to -1, and takes itself off the sum.
        [FINDING_MISSING] = checked->skipped - checked->late,
        [FINDING_FORKS] = checked->verdict == VERDICT_FORK,
        [FINDING_BROKEN] = checked->broken,
        [FINDING_INVALID] = checked->verdict == VERDICT_INVALID,
    }};
    if (checked->verdict == VERDICT_ACCEPTED)
        count_content(found.counts, &checked->form);
    return found;
}

void findings_add(struct findings *sum, const struct findings *more)
{
    for (size_t i = 0; i < FINDING_END; i++)
        sum->counts[i] += more->counts[i];
}

bool findings_faults(const struct findings *findings, struct findings *faults)
{
    const uint64_t *counts = findings->counts;
    *faults = (struct findings){{[FINDING_INVALID] = counts[FINDING_INVALID],
                                 [FINDING_FORKS] = counts[FINDING_FORKS],
                                 [FINDING_BROKEN] = counts[FINDING_BROKEN]}};
    return counts[FINDING_INVALID] || counts[FINDING_FORKS] || counts[FINDING_BROKEN];
}

void findings_describe(const struct findings *findings, struct buffer *out)
{
    size_t start = out->size;
    for (size_t i = 0; i < FINDING_END; i++) {
        uint64_t count = findings->counts[i];
        if (count)
            buffer_printf(out, "%s%" PRIu64 " %s", out->size > start ? ", " : "", count,
                          count == 1 ? WORDS[i].one : WORDS[i].many);
    }
    if (out->size == start)
        buffer_printf(out, "nothing");
}
