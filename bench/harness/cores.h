// The CPUs that the process may use: all prepare, then the relay has the last and we the first.
#pragma once

#include <sched.h>
#include <stddef.h>

#include "base/clock.h"

enum { MAX_WORKERS = 16 };

// Call first.
void cores_init(void);
cpu_set_t cores_for_relay(size_t shards);
// Both move the calling thread.
void cores_take_first(void);
void cores_take_last(void);

// How long the calling thread has had to wait for its core, or 0 if the kernel does not say.
micros cores_waited(void);

size_t cores_workers(void);
// Calls `work` for each index below `count`. An index goes to worker `index % cores_workers()`.
void cores_share(size_t count, void (*work)(void *context, size_t index), void *context);
