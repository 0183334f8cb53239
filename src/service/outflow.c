#include "service/outflow.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "status/rows.h"
#include "wire/capture.h"

// A frame has 5 s to arrive, so this suits any link of 0.3 Mbit/s or more.
enum { CHUNK_SIZE = 128 << 10 };
enum { CONNECT_LIMIT_MS = 500 };

static void send_json(struct ovx_link *link, enum ovx_kind kind, uint64_t request_id, json_t *value)
{
    struct buffer body = {0};
    json_put(&body, value);
    if (!ovx_send(link, &(struct ovx_message){kind, request_id, buffer_span(&body)}, NULL, NULL))
        ovx_close(link);
    buffer_free(&body);
}

void link_send_error(struct ovx_link *link, uint64_t request_id, const char *why, bool misuse)
{
    send_json(link, OVX_ERROR, request_id,
              json_pack("{so sb}", "error", json_printable(span_of_text(why)), "usage", misuse));
}

void outflow_stop(struct outflow *outflow)
{
    if (outflow->watch) {
        watch_free(outflow->watch);
        close(outflow->tap);
    }
    buffer_free(&outflow->bytes);
    *outflow = (struct outflow){0};
}

static void send_next_chunk(void *context)
{
    struct outflow *outflow = context;
    struct span rest = buffer_span(&outflow->bytes);
    span_take(&rest, outflow->sent);
    struct span chunk = span_take(&rest, CHUNK_SIZE);
    outflow->sent += chunk.size;
    if (chunk.size == 0) {
        send_json(outflow->link, OVX_REPLY, outflow->request_id,
                  json_pack("{sI}", "streamed", (json_int_t)outflow->sent));
        outflow_stop(outflow);
    } else if (!ovx_send_stream(outflow->link, chunk, send_next_chunk, outflow)) {
        ovx_close(outflow->link);
    }
}

void outflow_send_reply(struct outflow *outflow, struct ovx_link *link, uint64_t request_id,
                        struct buffer *reply)
{
    *outflow = (struct outflow){link, request_id, *reply};
    *reply = (struct buffer){0};
    send_next_chunk(outflow);
}

// So that a capture that ends at any frame is a whole file.
static size_t size_of_whole_entries(const struct outflow *outflow)
{
    struct span rest = buffer_span(&outflow->bytes);
    if (outflow->sent == 0 && span_take(&rest, CAPTURE_HEADER_SIZE).size < CAPTURE_HEADER_SIZE)
        return 0;
    for (struct capture_entry entry; capture_next(&rest, &entry);)
        continue;
    return outflow->bytes.size - rest.size;
}

static void resume_tap(void *context)
{
    watch_set(((struct outflow *)context)->watch, UV_READABLE);
}

static void forward_entries(struct outflow *outflow)
{
    size_t size = size_of_whole_entries(outflow);
    if (size == 0)
        return;
    watch_set(outflow->watch, 0);
    if (!ovx_send_stream(outflow->link, (struct span){outflow->bytes.data, size}, resume_tap,
                         outflow))
        ovx_close(outflow->link);
    buffer_drop_front(&outflow->bytes, size);
    outflow->sent += size;
}

static void on_tap(void *context)
{
    struct outflow *outflow = context;
    ssize_t size = read(outflow->tap, buffer_reserve(&outflow->bytes, CHUNK_SIZE), CHUNK_SIZE);
    if (size > 0) {
        outflow->bytes.size += (size_t)size;
        forward_entries(outflow);
    } else if (size == 0 || errno != EAGAIN) {
        link_send_error(outflow->link, outflow->request_id,
                        "the capture fell behind the traffic and was ended; it has no gap", false);
        outflow_stop(outflow);
    }
}

// As socketpair, but TCP, whose buffers grow to the megabytes that a busy shard sends in one turn.
// A Unix socket's stop at net.core.wmem_max, which is too little for the world.
static bool connect_pair(int pair[2])
{
    struct sockaddr_in door = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}, ours = {0},
                       peer = {0};
    socklen_t size = sizeof door;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    pair[0] = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    pair[1] = -1;
    if (listener >= 0 && pair[0] >= 0 && bind(listener, (struct sockaddr *)&door, size) == 0 &&
        listen(listener, 1) == 0 && getsockname(listener, (struct sockaddr *)&door, &size) == 0 &&
        (connect(pair[0], (struct sockaddr *)&door, size) == 0 || errno == EINPROGRESS) &&
        getsockname(pair[0], (struct sockaddr *)&ours, &size) == 0 &&
        poll(&(struct pollfd){listener, POLLIN}, 1, CONNECT_LIMIT_MS) == 1)
        pair[1] = accept4(listener, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    // Another local process could have dialled first.
    bool paired = pair[1] >= 0 && memcmp(&ours, &peer, sizeof ours) == 0;
    const int unused[] = {listener, paired ? -1 : pair[0], paired ? -1 : pair[1]};
    for (size_t i = 0; i < COUNT(unused); i++) {
        if (unused[i] >= 0)
            close(unused[i]);
    }
    return paired;
}

bool outflow_capture(struct outflow *outflow, struct ovx_link *link, uint64_t request_id,
                     uv_loop_t *loop, struct relay *relay, struct error *error)
{
    int pair[2];
    if (!connect_pair(pair))
        return error_set(error,
                         "cannot start a capture: no connection over 127.0.0.1 could be made");
    relay_adopt(relay, &(struct arrival){pair[1], FRAMING_CAPTURE, ovx_link_peer(link)});
    *outflow = (struct outflow){link, request_id, .tap = pair[0]};
    outflow->watch = watch_new(loop, outflow->tap, on_tap, outflow);
    resume_tap(outflow);
    return true;
}
