// A small read-only HTTP server, and what every /metrics page holds. Link it as `http`.
#pragma once

#include "base/bytes.h"
#include "base/listen.h"

#define HTTP_METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct http_request {
    const char *path;
    struct MHD_Connection *connection;
};

// It begins as an empty 404 in plain text.
struct http_reply {
    unsigned status;
    const char *type;
    struct buffer body;
};

// For GET and HEAD. It runs on a thread of the server's, one for each listening socket.
typedef void http_handler(void *context, const struct http_request *request,
                          struct http_reply *reply);

struct http;
// Takes over the sockets, whatever the result.
struct http *http_start(struct listeners *listeners, http_handler *handle, void *context,
                        struct error *error);
// Waits for the handlers. Takes NULL too.
void http_stop(struct http *http);

// An argument of the query, or NULL.
const char *http_argument(const struct http_request *request, const char *name);

// Appends one metric without labels, in Prometheus' text format. `type` is "counter" or "gauge".
void metrics_put(struct buffer *out, const char *type, const char *name, const char *help,
                 double value);
// Appends the build's version, and the process's CPU time, memory and start time.
void metrics_put_process(struct buffer *out);
