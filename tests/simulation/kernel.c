#include "kernel.h"

#include <errno.h>
#include <sodium.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "support.h"

enum { SOCKET_CAPACITY = 256 << 10 };

struct ring {
    struct buffer completions;
    size_t taken;
    uint8_t *borrowed[RING_BUFFERS];
    size_t borrowed_count;
    micros rests_until;
    bool wakes_early;
};

struct kernel kernel;

static void seeded_bytes(void *bytes, size_t size)
{
    random_fill(&kernel.random, bytes, size);
}

static uint32_t seeded_number(void)
{
    return (uint32_t)random_next(&kernel.random);
}

void kernel_boot(uint64_t seed)
{
    static randombytes_implementation seeded = {.random = seeded_number, .buf = seeded_bytes};
    kernel = (struct kernel){.now = HOUR, .random = {seed}};
    randombytes_set_implementation(&seeded);
}

void kernel_halt(void)
{
    for (size_t i = 0; i < kernel.socket_count; i++) {
        cr_assert(kernel.sockets[i]->closed, "socket %zu was left open", i);
        buffer_free(&kernel.sockets[i]->to_relay.bytes);
        buffer_free(&kernel.sockets[i]->to_peer.bytes);
        free(kernel.sockets[i]);
    }
    free(kernel.sockets);
}

bool kernel_chance(double chance)
{
    return chance > 0 && random_unit(&kernel.random) < chance;
}

int kernel_new_socket(void)
{
    struct fake_socket *socket = memory_zeroed(1, sizeof *socket);
    socket->to_relay.capacity = socket->to_peer.capacity = SOCKET_CAPACITY;
    kernel.sockets = memory_resize(kernel.sockets, kernel.socket_count + 1, sizeof(void *));
    kernel.sockets[kernel.socket_count] = socket;
    return (int)kernel.socket_count++;
}

size_t pipe_write(struct pipe *pipe, struct span bytes)
{
    size_t size = MIN(bytes.size, pipe->capacity - pipe->bytes.size);
    buffer_put(&pipe->bytes, bytes.data, size);
    return size;
}

static void complete(struct request *request, struct completion completion)
{
    completion.owner = request->owner;
    buffer_put(&request->ring->completions, &completion, sizeof completion);
    request->ring = NULL;
    struct random mixer = {kernel.trace + (uint64_t)completion.result + (uint64_t)kernel.now};
    kernel.trace = random_next(&mixer);
}

// Mostly a few bytes, where headers and tags get cut.
static size_t cut_short(size_t size, double chance)
{
    if (size == 0 || !kernel_chance(chance))
        return size;
    return 1 + random_below(&kernel.random, kernel_chance(0.5) ? MIN(size, 20) : size);
}

static void receive(struct fake_socket *socket)
{
    struct request *request = &socket->receive;
    struct ring *ring = request->ring;
    struct buffer *waiting = &socket->to_relay.bytes;
    if (!waiting->size && !socket->to_relay.ended && !socket->reset && !socket->shut)
        return;
    struct completion completion = {0};
    if (!request->bytes &&
        (ring->borrowed_count == RING_BUFFERS || kernel_chance(kernel.faults.no_buffer))) {
        completion.result = -ENOBUFS;
    } else if (kernel_chance(kernel.faults.interruption)) {
        completion.result = -EINTR;
    } else if (waiting->size == 0) {
        completion.result = socket->reset ? -ECONNRESET : 0;
    } else {
        size_t size = cut_short(MIN(waiting->size, request->size), kernel.faults.split_read);
        if (request->bytes)
            memcpy(request->bytes, waiting->data, size);
        else
            completion.data = ring->borrowed[ring->borrowed_count++] =
                memory_copy(waiting->data, size);
        buffer_drop_front(waiting, size);
        completion.result = (int)size;
        completion.more = waiting->size;
    }
    complete(request, completion);
}

static void transmit(struct fake_socket *socket)
{
    struct request *request = &socket->send;
    int result = socket->reset || socket->to_peer.ended ? -EPIPE : -EAGAIN;
    if (result == -EAGAIN && !kernel_chance(kernel.faults.interruption)) {
        size_t size = cut_short(request->size, kernel.faults.short_write);
        result = (int)pipe_write(&socket->to_peer, (struct span){request->bytes, size});
    }
    if (result)
        complete(request, (struct completion){.sent = true, .result = result});
}

bool kernel_wakes(struct ring *ring, bool has_mail)
{
    for (size_t i = 0; i < kernel.socket_count; i++) {
        struct fake_socket *socket = kernel.sockets[i];
        if (socket->send.ring == ring && !kernel_chance(kernel.faults.delay))
            transmit(socket);
        if (socket->receive.ring == ring && !kernel_chance(kernel.faults.delay))
            receive(socket);
    }
    return kernel.now >= ring->rests_until ||
           (ring->wakes_early && (has_mail || ring->completions.size));
}

struct ring *ring_new(size_t ring_count, struct error *error)
{
    (void)ring_count;
    (void)error;
    return memory_zeroed(1, sizeof(struct ring));
}

void ring_start(struct ring *ring)
{
    (void)ring;
}

void ring_free(struct ring *ring)
{
    ring_refill(ring);
    buffer_free(&ring->completions);
    free(ring);
}

micros ring_now(struct ring *ring)
{
    (void)ring;
    return kernel.now;
}

static void submit(int socket, struct request *slot, struct request request)
{
    if (kernel.sockets[socket]->closed || slot->ring || request.size == 0)
        cr_assert_fail("socket %d is closed, has a request already or is given no bytes", socket);
    *slot = request;
}

void ring_receive(struct ring *ring, int socket, void *owner, uint8_t *into, size_t size,
                  bool expect_data)
{
    (void)expect_data;
    submit(socket, &kernel.sockets[socket]->receive, (struct request){ring, owner, into, size});
}

void ring_send(struct ring *ring, int socket, void *owner, struct span bytes)
{
    submit(socket, &kernel.sockets[socket]->send,
           (struct request){ring, owner, (uint8_t *)bytes.data, bytes.size});
}

void ring_shutdown(struct ring *ring, int socket, int how)
{
    (void)ring;
    kernel.sockets[socket]->to_peer.ended = true;
    kernel.sockets[socket]->shut |= how == SHUT_RDWR;
}

void ring_close(struct ring *ring, int socket)
{
    (void)ring;
    struct fake_socket *closing = kernel.sockets[socket];
    cr_assert(!closing->closed && !closing->receive.ring && !closing->send.ring);
    closing->closed = closing->to_peer.ended = true;
}

static void rest(struct ring *ring, micros until, bool wakes_early)
{
    ring->rests_until = until;
    ring->wakes_early = wakes_early;
}

void ring_poll(struct ring *ring)
{
    rest(ring, 0, true);
}

void ring_nap(struct ring *ring, micros deadline)
{
    rest(ring, deadline, false);
}

void ring_wait(struct ring *ring, micros deadline)
{
    rest(ring, deadline, true);
}

// The simulation looks in the mailbox itself.
void ring_wake(struct ring *ring)
{
    (void)ring;
}

bool ring_next(struct ring *ring, struct completion *completion)
{
    if (ring->taken == ring->completions.size) {
        ring->taken = ring->completions.size = 0;
        return false;
    }
    memcpy(completion, ring->completions.data + ring->taken, sizeof *completion);
    ring->taken += sizeof *completion;
    return true;
}

void ring_refill(struct ring *ring)
{
    while (ring->borrowed_count)
        free(ring->borrowed[--ring->borrowed_count]);
}
