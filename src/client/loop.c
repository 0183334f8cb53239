#include "client/loop.h"

#include <poll.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"

enum { STOP_PATIENCE_SECONDS = 3 };

struct timer {
    uv_timer_t handle;
    loop_callback *expired;
};

struct watch {
    uv_poll_t handle;
    loop_callback *ready;
    int events;
};

static void require(int status)
{
    if (status < 0) {
        log_error("the event loop failed: %s", uv_strerror(status));
        exit(EXIT_FAILURE);
    }
}

void loop_free_handle(uv_handle_t *handle)
{
    free(handle);
}

void loop_init(uv_loop_t *loop)
{
    require(uv_loop_init(loop));
}

static uv_async_t *stopper;

static void on_stop(uv_async_t *handle)
{
    uv_stop(handle->loop);
}

// Standard error may be the same stalled pipe.
static void on_patience_over(int number)
{
    static const char line[] =
        "tallyho: stopped with output unwritten, as its reader did not take it within 3 s\n";
    (void)number;
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) == 1)
        (void)!write(STDERR_FILENO, line, sizeof line - 1);
    _exit(EXIT_FAILURE);
}

// Not libuv's signal handles, which would wait for ever behind a write to a pipe that nobody reads.
static void on_signal(int number)
{
    static volatile sig_atomic_t signalled;
    int saved = errno;
    (void)number;
    if (!signalled)
        alarm(STOP_PATIENCE_SECONDS);
    signalled = true;
    uv_async_send(stopper); // NOLINT(bugprone-signal-handler): libuv documents it as safe here
    errno = saved;
}

static void handle(int number, void (*handler)(int))
{
    sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL);
}

void loop_run_until_signal(uv_loop_t *loop)
{
    stopper = memory_new(sizeof *stopper);
    require(uv_async_init(loop, stopper, on_stop));
    handle(SIGALRM, on_patience_over);
    handle(SIGTERM, on_signal);
    handle(SIGINT, on_signal);
    uv_run(loop, UV_RUN_DEFAULT);
    handle(SIGTERM, SIG_IGN);
    handle(SIGINT, SIG_IGN);
    uv_close((uv_handle_t *)stopper, loop_free_handle);
}

void loop_finish(uv_loop_t *loop)
{
    alarm(0);
    // A uv_stop that is still pending ends the first run before it has closed anything.
    while (uv_run(loop, UV_RUN_DEFAULT))
        continue;
    require(uv_loop_close(loop));
}

struct timer *timer_new(uv_loop_t *loop, loop_callback *expired, void *context)
{
    struct timer *timer = memory_new(sizeof *timer);
    require(uv_timer_init(loop, &timer->handle));
    timer->handle.data = context;
    timer->expired = expired;
    return timer;
}

static void on_timer(uv_timer_t *handle)
{
    ((struct timer *)handle)->expired(handle->data);
}

void timer_once(struct timer *timer, micros delay)
{
    // libuv rounds its own time down, to a clock that may lag by a millisecond.
    uv_update_time(timer->handle.loop);
    uv_timer_start(&timer->handle, on_timer, delay > 0 ? (uint64_t)delay / MILLISECOND + 3 : 0, 0);
}

void timer_every(struct timer *timer, micros period)
{
    uv_update_time(timer->handle.loop);
    uv_timer_start(&timer->handle, on_timer, period / MILLISECOND, period / MILLISECOND);
}

void timer_stop(struct timer *timer)
{
    uv_timer_stop(&timer->handle);
}

void timer_free(struct timer *timer)
{
    if (timer)
        uv_close((uv_handle_t *)timer, loop_free_handle);
}

struct watch *watch_new(uv_loop_t *loop, int descriptor, loop_callback *ready, void *context)
{
    struct watch *watch = memory_zeroed(1, sizeof *watch);
    require(uv_poll_init(loop, &watch->handle, descriptor));
    watch->handle.data = context;
    watch->ready = ready;
    return watch;
}

static void on_poll(uv_poll_t *handle, int status, int events)
{
    struct watch *watch = (struct watch *)handle;
    (void)events;
    if (status < 0)
        watch->events = 0; // libuv has stopped it
    watch->ready(handle->data);
}

void watch_set(struct watch *watch, int events)
{
    if (events != watch->events)
        require(uv_poll_start(&watch->handle, events, on_poll));
    watch->events = events;
}

void watch_free(struct watch *watch)
{
    if (watch)
        uv_close((uv_handle_t *)watch, loop_free_handle);
}
