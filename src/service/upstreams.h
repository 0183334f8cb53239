// Keeps a link to each upstream relay: dials it, hands it to the relay, and dials again.
#pragma once

#include "client/loop.h"
#include "relay/relay.h"

struct upstreams;

struct upstreams *upstreams_new(uv_loop_t *loop, struct relay *relay);
// Call after the relay has the policy, which is what ends the links that are no longer in it.
void upstreams_follow(struct upstreams *upstreams, const struct policy *policy);
// How many links it tries to keep. For any thread.
size_t upstreams_count(const struct upstreams *upstreams);
// Call after relay_stop, and before the loop runs again.
void upstreams_free(struct upstreams *upstreams);
