// How far a reader is through a capture, on stderr: a line redrawn on a terminal, and one every
// 10 s elsewhere. A job that is over at once shows none.
#pragma once

#include "client/capture_reader.h"

struct progress {
    micros started, due;
    bool redraws, shown;
};

// `may_redraw` is false if other output goes to the same terminal meanwhile.
struct progress progress_start(bool may_redraw);
void progress_update(struct progress *progress, const struct capture_reader *reader);
void progress_end(const struct progress *progress);
