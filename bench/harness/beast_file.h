// Cuts a BEAST file into batches as a feeder would, with the file's 12 MHz counters as the clock.
#pragma once

#include <stdio.h>

#include "base/clock.h"
#include "wire/beast.h"

// All zeros but for `file` is the start. Free `observations`.
struct beast_file {
    FILE *file;
    uint8_t space[1 << 16];
    struct span rest;
    struct beast_parser parser;
    uint64_t highest; // of the counters
    micros time;
    struct buffer observations;
};

// `time` is when the batch begins. It lasts until the next call. Fails after the last.
bool beast_file_next(struct beast_file *beast, struct batch *batch, micros *time);
