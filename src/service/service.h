// The relay as a process: the control thread, which listens, dials and answers the operator.
#pragma once

#include "base/http.h"
#include "service/door.h"
#include "service/settings.h"
#include "service/upstreams.h"

struct service {
    uv_loop_t loop;
    const struct settings *settings;
    struct relay *relay;
    struct upstreams *upstreams;
    struct door *door, *beast_door;
    struct http *http;
};

// Runs until SIGTERM or SIGINT. It fails only while starting.
bool service_run(const struct settings *settings, struct error *error);
