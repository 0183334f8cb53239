// UAT as dump978's raw port gives it, one message a line: -HEX;rssi=-6.0;t=1600000000.123;
#pragma once

#include "wire/batch.h"

enum { UAT_UPLINK_SIZE = 432, UAT_MAX_LINE = 2048 };

// All zeros is the start of a stream.
struct uat_parser {
    size_t have; // of the line being read; past UAT_MAX_LINE the line is skipped
    uint8_t line[UAT_MAX_LINE];
    uint8_t data[UAT_UPLINK_SIZE];
};

// Takes from `input` up to the end of the next message, passing over other lines. Fails when the
// input is used up. The observation points into the parser.
bool uat_next(struct uat_parser *parser, struct span *input, struct observation *observation);

// Appends nothing for what is not UAT. The line has no time, since a counter holds only part of it.
void uat_encode(struct buffer *out, const struct observation *observation);
