#include "relay/ring.h"

#include <errno.h>
#include <liburing.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"

enum {
    SUBMISSIONS = 256,
    COMPLETIONS = 4096,
    POLL_COMPLETIONS = 1024,
    FULL_SIZED_RINGS = 24,
    BUFFER_GROUP = 0,
    SEND_BIT = 1
};
enum { POOL_SIZE = RING_BUFFERS * RING_BUFFER_SIZE };

struct ring {
    struct io_uring uring;
    struct io_uring_buf_ring *offered;
    uint8_t *pool;
    uint16_t borrowed[RING_BUFFERS];
    unsigned borrowed_count;
    int wake_descriptor;
    uint64_t wake_count;
};

static bool explain_refusal(int cause, struct error *error)
{
    const char *cure = "the relay needs Linux 6.1 or later, built with io_uring";
    if (cause == EPERM || cause == EACCES || cause == ENOSYS)
        cure = "set the sysctl kernel.io_uring_disabled to 0, and in a container use a seccomp "
               "profile that allows io_uring_setup, io_uring_enter and io_uring_register";
    else if (cause == ENOMEM)
        cure = "raise the locked-memory limit (ulimit -l, LimitMEMLOCK=) or use fewer --shards";
    else if (cause == EMFILE)
        cure = "raise the descriptor limit (ulimit -n, LimitNOFILE=) or use fewer --shards";
    return error_set(error, "the kernel refuses io_uring (%s): %s", strerror(cause), cure);
}

// Newer kernels count the queues against the locked-memory limit, 8 MB as a rule, and for a while
// after an exit. So many rings get shorter ones: completions that do not fit wait in the kernel.
static unsigned queue_divisor(size_t ring_count)
{
    unsigned divisor = 1;
    while (ring_count / divisor > FULL_SIZED_RINGS)
        divisor *= 2;
    return divisor;
}

// A seccomp profile can allow the other calls and not this one. A ring that is not yet enabled
// answers EBADFD.
static int try_entering(struct ring *ring)
{
    int result = io_uring_enter((unsigned)ring->uring.ring_fd, 0, 0, 0, NULL);
    return result == -EBADFD ? 0 : result;
}

static int open_uring(struct ring *ring, size_t ring_count)
{
    unsigned divisor = queue_divisor(ring_count);
    // Deferred task work: arriving data does nothing until the shard asks, and then all at once.
    struct io_uring_params parameters = {
        .flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_R_DISABLED |
                 IORING_SETUP_SUBMIT_ALL | IORING_SETUP_CQSIZE,
        .cq_entries = COMPLETIONS / divisor,
    };
    int result = io_uring_queue_init_params(SUBMISSIONS / divisor, &ring->uring, &parameters);
    if (result < 0)
        return result;
    struct io_uring_buf_reg registration = {
        .ring_addr = (uintptr_t)ring->offered, .ring_entries = RING_BUFFERS, .bgid = BUFFER_GROUP};
    result = io_uring_register_buf_ring(&ring->uring, &registration, 0);
    if (result == 0)
        result = try_entering(ring);
    if (result == 0 && (ring->wake_descriptor = eventfd(0, EFD_CLOEXEC)) < 0)
        result = -errno;
    if (result < 0)
        io_uring_queue_exit(&ring->uring);
    return result;
}

static void free_memory(struct ring *ring)
{
    memory_unmap(ring->offered, RING_BUFFERS * sizeof(struct io_uring_buf));
    memory_unmap(ring->pool, POOL_SIZE);
    free(ring);
}

struct ring *ring_new(size_t ring_count, struct error *error)
{
    struct ring *ring = memory_zeroed(1, sizeof *ring);
    ring->offered = memory_map(RING_BUFFERS * sizeof(struct io_uring_buf));
    ring->pool = memory_map(POOL_SIZE);
    int result = open_uring(ring, ring_count);
    if (result < 0) {
        free_memory(ring);
        explain_refusal(-result, error);
        return NULL;
    }
    for (unsigned i = 0; i < RING_BUFFERS; i++)
        ring->borrowed[ring->borrowed_count++] = (uint16_t)i;
    ring_refill(ring);
    return ring;
}

void ring_free(struct ring *ring)
{
    io_uring_queue_exit(&ring->uring);
    close(ring->wake_descriptor);
    free_memory(ring);
}

static void check(int result)
{
    if (result >= 0 || result == -EINTR || result == -ETIME || result == -EBUSY ||
        result == -EAGAIN)
        return;
    log_error("io_uring failed: %s", strerror(-result));
    log_stop_writer();
    _exit(1);
}

static void submit(struct ring *ring)
{
    check(io_uring_submit(&ring->uring));
}

static struct io_uring_sqe *next_submission(struct ring *ring)
{
    struct io_uring_sqe *submission;
    while (!(submission = io_uring_get_sqe(&ring->uring)))
        submit(ring);
    return submission;
}

static void await_wake(struct ring *ring)
{
    struct io_uring_sqe *submission = next_submission(ring);
    io_uring_prep_read(submission, ring->wake_descriptor, &ring->wake_count,
                       sizeof ring->wake_count, 0);
    io_uring_sqe_set_data64(submission, 0);
}

void ring_start(struct ring *ring)
{
    // liburing 2.3 does not export io_uring_enable_rings.
    check(io_uring_register((unsigned)ring->uring.ring_fd, IORING_REGISTER_ENABLE_RINGS, NULL, 0));
    await_wake(ring);
}

micros ring_now(struct ring *ring)
{
    (void)ring;
    return clock_now();
}

void ring_receive(struct ring *ring, int socket, void *owner, uint8_t *into, size_t size,
                  bool expect_data)
{
    struct io_uring_sqe *submission = next_submission(ring);
    io_uring_prep_recv(submission, socket, into, size, 0);
    io_uring_sqe_set_data64(submission, (uintptr_t)owner);
    submission->ioprio = expect_data ? 0 : IORING_RECVSEND_POLL_FIRST;
    submission->flags = into ? 0 : IOSQE_BUFFER_SELECT;
    submission->buf_group = BUFFER_GROUP;
}

void ring_send(struct ring *ring, int socket, void *owner, struct span bytes)
{
    struct io_uring_sqe *submission = next_submission(ring);
    io_uring_prep_send(submission, socket, bytes.data, bytes.size, MSG_NOSIGNAL);
    io_uring_sqe_set_data64(submission, (uintptr_t)owner | SEND_BIT);
}

void ring_shutdown(struct ring *ring, int socket, int how)
{
    (void)ring;
    shutdown(socket, how);
}

void ring_close(struct ring *ring, int socket)
{
    (void)ring;
    close(socket);
}

// Since Linux 6.13, one call does only 20 pieces of the deferred work.
void ring_poll(struct ring *ring)
{
    check(io_uring_submit_and_get_events(&ring->uring));
    for (unsigned before = 0, ready;
         (ready = io_uring_cq_ready(&ring->uring)) > before && ready < POLL_COMPLETIONS;
         before = ready)
        check(io_uring_get_events(&ring->uring));
}

void ring_nap(struct ring *ring, micros deadline)
{
    submit(ring);
    micros left = deadline - clock_now();
    struct timespec pause = clock_timespec(left);
    if (left > 0)
        nanosleep(&pause, NULL);
    ring_poll(ring);
}

void ring_wait(struct ring *ring, micros deadline)
{
    micros left = deadline - clock_now();
    struct timespec limit = clock_timespec(MAX(left, 0));
    struct __kernel_timespec timeout = {limit.tv_sec, limit.tv_nsec};
    struct io_uring_cqe *first;
    check(io_uring_submit_and_wait_timeout(&ring->uring, &first, 1, &timeout, NULL));
}

void ring_wake(struct ring *ring)
{
    eventfd_write(ring->wake_descriptor, 1);
}

bool ring_next(struct ring *ring, struct completion *completion)
{
    while (io_uring_cq_ready(&ring->uring)) {
        struct io_uring_cqe *slot;
        if (io_uring_peek_cqe(&ring->uring, &slot) != 0)
            break;
        struct io_uring_cqe done = *slot;
        io_uring_cqe_seen(&ring->uring, slot);
        if (done.user_data == 0) {
            await_wake(ring);
            continue;
        }
        *completion = (struct completion){
            .owner = (void *)(uintptr_t)(done.user_data & ~(uint64_t)SEND_BIT),
            .sent = done.user_data & SEND_BIT,
            .result = done.res,
            .more = done.flags & IORING_CQE_F_SOCK_NONEMPTY,
        };
        if (done.flags & IORING_CQE_F_BUFFER) {
            uint16_t buffer = (uint16_t)(done.flags >> IORING_CQE_BUFFER_SHIFT);
            ring->borrowed[ring->borrowed_count++] = buffer;
            completion->data = ring->pool + (size_t)buffer * RING_BUFFER_SIZE;
        }
        return true;
    }
    return false;
}

void ring_refill(struct ring *ring)
{
    for (unsigned i = 0; i < ring->borrowed_count; i++) {
        uint16_t buffer = ring->borrowed[i];
        io_uring_buf_ring_add(ring->offered, ring->pool + (size_t)buffer * RING_BUFFER_SIZE,
                              RING_BUFFER_SIZE, buffer, RING_BUFFERS - 1, (int)i);
    }
    io_uring_buf_ring_advance(ring->offered, (int)ring->borrowed_count);
    ring->borrowed_count = 0;
}
