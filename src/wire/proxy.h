// The header of HAProxy's PROXY protocol, versions 1 and 2.
#pragma once

#include "base/address.h"
#include "base/bytes.h"

enum { PROXY_MAX_HEADER = 4096 };

enum proxy_result { PROXY_NEEDS_INPUT, PROXY_DECODED, PROXY_INVALID };

// The address is all zeros if the header names no TCP client, as in a health check.
struct proxy_header {
    size_t size;
    struct address address;
    uint16_t port;
};

// `start` is everything that the connection has sent so far.
enum proxy_result proxy_decode(struct span start, struct proxy_header *header);
