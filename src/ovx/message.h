// What lane 0 carries: bincode 1 of `kind:u32 id:u64 body:bytes`.
#pragma once

#include "base/bytes.h"

enum { OVX_MESSAGE_HEADER_SIZE = 20 };

enum ovx_kind { OVX_PING, OVX_PONG, OVX_REQUEST, OVX_REPLY, OVX_ERROR, OVX_KIND_END };

struct ovx_message {
    enum ovx_kind kind;
    uint64_t id; // an answer repeats it
    struct span body;
};

// Fails for an unknown kind, and for a body that claims more than is there.
bool ovx_message_decode(struct span payload, struct ovx_message *message);
// The body follows the header as it is.
void ovx_message_header(const struct ovx_message *message, uint8_t header[OVX_MESSAGE_HEADER_SIZE]);
