// What ovx.c, which owns the links, and link.c, which drives one, share.
#pragma once

#include "base/log.h"
#include "ovx/ovx.h"

struct ovx {
    uv_loop_t *loop;
    struct ovx_limits limits;
    struct ovx_handlers handlers;
    void *context;
    struct buffer password, scrypt_salt;
    struct ovx_counters counters;
    struct log_limit log_limit;
    struct list links, to_stretch;
    uint64_t last_link_id;
    struct stretch *stretch; // the one under way
    struct list listeners;
};

struct ovx_link {
    struct ovx *ovx;
    struct link in_links, in_to_stretch;
    uint64_t id;
    struct address peer;
    int descriptor;
    struct watch *watch;
    struct timer *timer;
    struct ovx_session session;
    struct list waiters;
    micros pinged;
    bool opened, closing;
    bool revoked; // it reads no more, and closes after its next write
};

struct ovx_link *ovx_link_new(struct ovx *ovx, int descriptor, struct address peer,
                              enum ovx_role role);
void ovx_link_key(struct ovx_link *link, const uint8_t psk[OVX_KEY_SIZE]);
// Calls on_close first.
void ovx_link_free(struct ovx_link *link);

// Puts the link in line for scrypt. ovx_link_key follows, if it still exists.
void ovx_stretch_for(struct ovx_link *link);
