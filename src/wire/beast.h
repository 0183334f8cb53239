// BEAST, the binary format of Mode S decoders: 0x1a, a type, then fields in which 0x1a is doubled.
#pragma once

#include "wire/batch.h"

enum { BEAST_MAX_FIELDS = 6 + 1 + 14 };

enum beast_event {
    BEAST_NEEDS_INPUT,
    BEAST_RECEPTION,
    BEAST_KEEP_ALIVE,  // an all-zero Mode A/C frame
    BEAST_MLAT_ECHO,   // a computed position, dressed as a reception
    BEAST_RECEIVER_ID, // a 0xe3 frame: the observation's data is the 8-byte id
};

// All zeros is the start of a stream.
struct beast_parser {
    uint8_t type; // of the frame being read, or 0 between frames
    bool escaped;
    uint8_t have;
    uint8_t fields[BEAST_MAX_FIELDS];
    uint64_t skipped; // bytes outside the frames that it knows: noise, status, cut-off frames
};

// Takes from `input` up to the end of the next frame. The observation points into the parser.
enum beast_event beast_next(struct beast_parser *parser, struct span *input,
                            struct observation *observation);

// Whether BEAST can carry it: Mode A/C or Mode S, of the right length.
bool beast_carries(const struct observation *observation);
// Appends nothing for what BEAST cannot carry.
void beast_encode(struct buffer *out, const struct observation *observation);
void beast_encode_keep_alive(struct buffer *out);
