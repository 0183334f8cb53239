// The demo's relay and MLAT engine: the real commands, on free loopback ports, with their state
// in a temporary folder.
#pragma once

#include <limits.h>

#include "demo/child.h"
#include "wire/contact.h"

struct servers {
    char folder[PATH_MAX / 2], key_path[PATH_MAX];
    struct contact relay;
    struct endpoint page, beast;
    struct child relay_child, mlat_child;
};

// `servers` starts as all zeros. Call servers_stop whatever these return.
bool servers_start_relay(struct servers *servers, uv_loop_t *loop, struct error *error);
bool servers_start_mlat(struct servers *servers, uv_loop_t *loop, struct error *error);
// Fails if either of them had.
bool servers_stop(struct servers *servers, struct error *error);
