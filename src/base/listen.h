// Listening TCP sockets.
#pragma once

#include <stddef.h>

#include "base/address.h"

enum { MAX_LISTENERS = 32 };

// All zeros is none.
struct listeners {
    int sockets[MAX_LISTENERS];
    size_t count;
};

// Adds a non-blocking socket for each of the endpoint's addresses. An empty host means every
// address, IPv4 and IPv6. `flag` names the setting in errors. After one, close them all.
bool listeners_open(struct listeners *listeners, const struct endpoint *endpoint, const char *flag,
                    struct error *error);
// Whether accept failed for want of descriptors or memory, and so would fail again at once.
bool listen_is_starved(int cause);
bool listeners_are_loopback(const struct listeners *listeners);
void listeners_close(struct listeners *listeners);
