// The relay's state as a whole. One thread updates it, and any may read it.
#pragma once

#include <jansson.h>

#include "relay/relay.h"

struct summary;
struct summary *summary_new(struct relay *relay, size_t shard_count);
void summary_free(struct summary *summary);

// Call once a second.
void summary_sample(struct summary *summary);
void summary_set_key(struct summary *summary, const struct key *key);
void summary_set_draining(struct summary *summary, bool draining);
bool summary_is_draining(struct summary *summary);

// Nothing in it is private.
json_t *summary_json(struct summary *summary, bool with_history);
