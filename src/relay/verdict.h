// Whether a verified record that was not seen before is forwarded, and what it changes.
#pragma once

#include "relay/counters.h"
#include "relay/envelope.h"

struct shard;

// An accepted envelope is addressed for fan-out.
enum result verdict_reach(struct shard *shard, struct envelope *envelope, const struct form *form,
                          const uint8_t identity[HASH_SIZE]);
