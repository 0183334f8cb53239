// The capture format: a header, then for each record its arrival time and the record itself.
#pragma once

#include "base/error.h"
#include "wire/record.h"

enum { CAPTURE_HEADER_SIZE = 8, CAPTURE_MAX_ENTRY = 8 + RECORD_HEADER_SIZE + UINT16_MAX };

struct capture_entry {
    uint64_t arrival_us; // Unix time
    struct record record;
};

// Whether the bytes begin as a capture of any version does.
bool capture_recognise(struct span start);
// Takes the header, or says why this is no capture that can be read.
bool capture_decode_header(struct span *rest, struct error *error);
// Takes the next entry. Fails, and takes nothing, unless a whole one is there.
bool capture_next(struct span *rest, struct capture_entry *entry);

void capture_encode_header(struct buffer *out);
void capture_encode(struct buffer *out, const struct capture_entry *entry);
