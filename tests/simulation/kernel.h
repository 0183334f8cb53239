// The kernel as the simulation plays it: relay/ring.h over sockets in memory, on a clock that moves
// only when told to. A seed decides every fault.
#pragma once

#include "base/random.h"
#include "relay/ring.h"

// Each is a chance, for every read or write.
struct faults {
    double split_read, short_write, no_buffer, interruption, delay;
};

// One direction of a socket.
struct pipe {
    struct buffer bytes;
    size_t capacity;
    bool ended;
};

struct request {
    struct ring *ring; // NULL unless one is pending
    void *owner;
    uint8_t *bytes;
    size_t size;
};

struct fake_socket {
    struct pipe to_relay, to_peer;
    bool reset, shut, closed;
    struct request receive, send;
};

struct kernel {
    micros now;
    struct random random;
    struct faults faults;
    struct fake_socket **sockets;
    size_t socket_count;
    uint64_t trace; // a hash of every completion so far
};

extern struct kernel kernel;

// It also seeds libsodium, so that keys and hash seeds repeat.
void kernel_boot(uint64_t seed);
void kernel_halt(void);
bool kernel_chance(double chance);
// Returns the number by which the relay knows it.
int kernel_new_socket(void);
// Does the ring's requests that can be done. Returns whether its shard's rest is over.
bool kernel_wakes(struct ring *ring, bool has_mail);

// Moves what fits, and returns how much that is.
size_t pipe_write(struct pipe *pipe, struct span bytes);
