// A connected socket, on its way to a shard.
#pragma once

#include "wire/contact.h"
#include "wire/record.h"

enum framing {
    FRAMING_NOISE,   // a Tally session
    FRAMING_BEAST,   // the world's deduplicated stream, for a reader that says nothing
    FRAMING_CAPTURE, // every description, batch and fix, as a capture file
};

// How a connection ended.
struct departure {
    micros lasted; // since Welcome, or 0
    micros asked;  // a wait that the peer named, or 0
    const char *why;
};

struct arrival {
    int socket;
    enum framing framing;
    struct address address;
    uint16_t port;
    bool dialled; // a link to `upstream`
    struct contact upstream;
    // If not NULL, it is called once, on a shard's thread.
    void (*departed)(void *context, const struct departure *departure);
    void *context;
};
