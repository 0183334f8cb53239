// All that a shard asks of the kernel: its io_uring, its sockets and its clock. The simulation in
// the tests links another implementation of this header.
#pragma once

#include "base/bytes.h"
#include "base/clock.h"
#include "base/error.h"

// Receives borrow one of these only once data is there, so an idle connection holds none.
enum { RING_BUFFERS = 128, RING_BUFFER_SIZE = 65 * 1024 + 64 };

struct ring;

struct completion {
    void *owner;
    bool sent;        // else received
    int result;       // bytes, or -errno; -ENOBUFS if no buffer was free
    const void *data; // in a borrowed buffer, until the next ring_refill; else NULL
    bool more;        // the socket holds more
};

// One of the `ring_count` that this process makes.
struct ring *ring_new(size_t ring_count, struct error *error);
// From then on only the calling thread may use the ring, but for ring_wake.
void ring_start(struct ring *ring);
void ring_free(struct ring *ring);

micros ring_now(struct ring *ring);

// At most one of each may be pending on a socket, and `owner` must outlive it. ring_receive borrows
// a buffer if `into` is NULL.
void ring_receive(struct ring *ring, int socket, void *owner, uint8_t *into, size_t size,
                  bool expect_data);
void ring_send(struct ring *ring, int socket, void *owner, struct span bytes);
// SHUT_RDWR also makes whatever is pending complete.
void ring_shutdown(struct ring *ring, int socket, int how);
// Nothing may be pending.
void ring_close(struct ring *ring, int socket);

// Starts what was asked for, and does the receives and sends that have become possible.
void ring_poll(struct ring *ring);
// Sleeps to `deadline` whatever arrives, so that one wake-up serves all of it. Then polls.
void ring_nap(struct ring *ring, micros deadline);
// Polls until something completes, ring_wake is called or `deadline` passes.
void ring_wait(struct ring *ring, micros deadline);
void ring_wake(struct ring *ring);

bool ring_next(struct ring *ring, struct completion *completion);
// Returns the borrowed buffers. Until then, receives that find none fail.
void ring_refill(struct ring *ring);
