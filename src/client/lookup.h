// One name look-up, on a thread of its own. libuv's pool would let two names that hang hold up
// every other name, and the process's exit too.
#pragma once

#include "base/address.h"

enum { LOOKUP_MAX_ADDRESSES = 16 };

union socket_address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
};

struct lookup_result {
    int failure; // for gai_strerror, or 0
    size_t count;
    // The resolver's first choice, then the two families in turn (RFC 8305).
    union socket_address addresses[LOOKUP_MAX_ADDRESSES];
};

// Returns a descriptor from which one struct lookup_result can be read when it is ready, or -1
// with errno. Closing it abandons the look-up. An empty host is this machine.
int lookup_start(const struct endpoint *endpoint);
