// libuv's loop, with timers and watches that their owner may free at any time, even from within
// their own callback.
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "base/clock.h"

typedef void loop_callback(void *context);

void loop_init(uv_loop_t *loop);
// Runs until SIGTERM, SIGINT or uv_stop. Once it returns, both are ignored. A process that has not
// reached loop_finish or alarm(0) 3 s after the signal is stuck on its output, and exits with 1.
void loop_run_until_signal(uv_loop_t *loop);
// Call once every timer, watch, dial and connection is freed.
void loop_finish(uv_loop_t *loop);
// For uv_close, of a handle that begins its own allocation.
void loop_free_handle(uv_handle_t *handle);

struct timer;
struct timer *timer_new(uv_loop_t *loop, loop_callback *expired, void *context);
// Each replaces what was set before. timer_once never fires early.
void timer_once(struct timer *timer, micros delay);
void timer_every(struct timer *timer, micros period);
void timer_stop(struct timer *timer);
// Takes NULL too.
void timer_free(struct timer *timer);

// Calls `ready` while the descriptor can be used as asked, or has failed.
struct watch;
struct watch *watch_new(uv_loop_t *loop, int descriptor, loop_callback *ready, void *context);
// UV_READABLE, UV_WRITABLE, both or 0. Call it again from `ready` to go on after a failure.
void watch_set(struct watch *watch, int events);
// Takes NULL too. Close the descriptor afterwards.
void watch_free(struct watch *watch);
