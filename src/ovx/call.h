// One request over a new operator link: dial, ask, and wait for the answer.
#pragma once

#include <jansson.h>

#include "ovx/ovx.h"

enum { ADMIN_PORT = 10902, CALL_MAX_REPLY = 512 << 20 };

struct call {
    struct endpoint server;
    struct span password;
    json_t *words;
    // Takes the stream lane. If NULL, what comes there is a reply too long for a message.
    bool (*sink)(void *context, struct span bytes, struct error *error);
    void *context;
    micros duration; // from the sink's first bytes; 0 for no limit
};

enum call_result {
    CALL_ANSWERED,
    CALL_REFUSED, // the answer is the server's error, whose text is also in `error`
    CALL_STOPPED, // by a signal, or at the end of its duration
    CALL_FAILED,
};

// `answer` gets a JSON object for the caller to release, or NULL.
enum call_result call_run(const struct call *call, json_t **answer, struct error *error);
