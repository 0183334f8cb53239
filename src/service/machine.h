// What this process may use of the machine.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MOST_DESCRIPTORS = 1 << 20 };

size_t machine_cpus(void);
// The machine's, or less if its control group or its resource limits say so.
uint64_t machine_memory(void);

// Raises the soft limit to the hard one, and returns it.
uint64_t machine_descriptors(void);
// How many sockets may be accepted, which leaves descriptors for dialled links, admin and metrics.
uint64_t machine_sockets(size_t shards);
// How many of those may be feeders and subscribers, which leaves some for links and refusals.
uint64_t machine_sessions(size_t shards);
