// Standard output in one format. Writing blocks, which is all the backpressure that a reader needs.
#pragma once

#include "client/checker.h"
#include "sub/format.h"

struct output {
    const struct format *format;
    struct buffer waiting;
    micros written_at;
    int failure; // the errno that ended it, or 0
};

// Fails for a binary format on a terminal.
bool output_open(struct output *output, const struct format *format, struct error *error);
void output_put(struct output *output, const struct capture_entry *entry,
                const struct checked *checked);
// Fails once nothing more can be written.
bool output_flush(struct output *output);
// Flushes. A reader that has gone, as `head` does, is no failure.
bool output_close(struct output *output, struct error *error);
