// A connection to a decoder's output port that comes back by itself, and logs its comings and
// goings.
#pragma once

#include "base/address.h"
#include "base/bytes.h"
#include "client/loop.h"

struct source_settings {
    const char *name; // in log lines
    struct endpoint endpoint;
    micros silence_limit; // 0 if silence is normal: then only TCP's probes find a dead peer
    void (*received)(void *context, struct span bytes);
    loop_callback *ended;
    void *context;
};

struct source;
struct source *source_new(uv_loop_t *loop, const struct source_settings *settings);
// Hands over what is still unread first. Takes NULL too.
void source_free(struct source *source);
bool source_is_up(const struct source *source);
