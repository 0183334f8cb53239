#include "ovx/link.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#define PING_PERIOD (5 * SECOND)
// So that one busy link cannot hold the loop.
enum { MAX_READS_PER_TURN = 32 };

// A waiting send.
struct waiter {
    struct link link;
    uint64_t frame; // its place among all the link's frames, from 1
    loop_callback *queued;
    void *context;
};

uint64_t ovx_link_id(const struct ovx_link *link)
{
    return link->id;
}

struct address ovx_link_peer(const struct ovx_link *link)
{
    return link->peer;
}

void ovx_close(struct ovx_link *link)
{
    link->closing = true;
    timer_once(link->timer, 0);
}

static void fail(struct ovx_link *link, const char *why)
{
    error_format(&link->session.error, "%s", why);
    link->closing = true;
}

void ovx_link_free(struct ovx_link *link)
{
    struct ovx *ovx = link->ovx;
    const char *why = link->session.error.text;
    link->closing = true;
    ovx->counters.failed_handshakes += !link->opened && *why;
    if (ovx->handlers.on_close)
        ovx->handlers.on_close(ovx->context, link, *why ? why : NULL);
    list_remove(&ovx->links, &link->in_links);
    list_remove(&ovx->to_stretch, &link->in_to_stretch);
    list_for_each (waiter, &link->waiters, struct waiter, link)
        free(waiter);
    watch_free(link->watch);
    timer_free(link->timer);
    close(link->descriptor);
    ovx_session_free(&link->session);
    free(link);
}

static void announce_if_open(struct ovx_link *link)
{
    struct ovx *ovx = link->ovx;
    if (link->opened || link->session.state != OVX_OPEN)
        return;
    link->opened = true;
    ovx->counters.opened++;
    if (ovx->handlers.on_open)
        ovx->handlers.on_open(ovx->context, link);
}

static void note_dropped(struct ovx_link *link, uint64_t *counter, const char *what)
{
    ++*counter;
    if (log_limit_allows(&link->ovx->log_limit, clock_now()))
        log_warning("OVX2 link with %s: %s", address_text(&link->peer).text, what);
}

// Returns false if a callback failed.
static bool deliver(struct ovx_link *link, const struct ovx_frame *frame)
{
    struct ovx *ovx = link->ovx;
    const struct ovx_handlers *handlers = &ovx->handlers;
    struct ovx_message message;
    if (frame->lane == OVX_LANE_STREAM)
        return !handlers->on_stream || handlers->on_stream(ovx->context, link, frame->payload);
    if (!ovx_message_decode(frame->payload, &message))
        note_dropped(link, &ovx->counters.undecodable_messages, "a message does not decode");
    else if (message.kind == OVX_PING)
        ovx_reply(link, &(struct ovx_message){OVX_PONG, message.id});
    else if (message.kind != OVX_PONG && handlers->on_message)
        return handlers->on_message(ovx->context, link, &message);
    return true;
}

static void write_some(struct ovx_link *link)
{
    for (struct span bytes; !link->closing;) {
        link->closing = !ovx_session_output(&link->session, &bytes);
        if (bytes.size == 0)
            return;
        ssize_t sent = send(link->descriptor, bytes.data, bytes.size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN)
            fail(link, strerror(errno));
        if (sent < 0)
            return;
        ovx_session_wrote(&link->session, (size_t)sent, clock_now());
    }
}

static void take_bytes(struct ovx_link *link, size_t size)
{
    struct ovx_frame frame;
    enum ovx_event event = ovx_session_received(&link->session, size, clock_now(), &frame);
    link->closing = event == OVX_FAILED;
    if (event == OVX_STRETCH)
        ovx_stretch_for(link);
    if (event != OVX_FRAME)
        return;
    announce_if_open(link);
    if (!link->closing && !deliver(link, &frame))
        note_dropped(link, &link->ovx->counters.failed_callbacks, "a frame was not handled");
    // Or a burst of requests would fill the queue with answers while the socket has room.
    write_some(link);
}

static void take_end(struct ovx_link *link)
{
    if (!link->opened)
        fail(link, "the peer closed the connection during the handshake");
    else if (link->session.input.size)
        fail(link, "the peer closed the connection within a frame");
    link->closing = true;
}

static bool reads(const struct ovx_link *link)
{
    return !link->closing && !link->revoked && link->session.state != OVX_STRETCHING;
}

static void read_some(struct ovx_link *link)
{
    for (int turn = 0; turn < MAX_READS_PER_TURN && reads(link); turn++) {
        size_t wanted;
        uint8_t *room = ovx_session_room(&link->session, &wanted);
        ssize_t size = recv(link->descriptor, room, wanted, 0);
        if (size > 0)
            take_bytes(link, (size_t)size);
        else if (size == 0 || errno == ECONNRESET)
            take_end(link);
        else if (errno == EAGAIN)
            return;
        else
            fail(link, strerror(errno));
    }
}

// Only those that waited when the turn began, so a sender that goes on and on lets the loop run.
static void wake_waiters(struct ovx_link *link)
{
    uint64_t last = MIN(link->session.frames_written + OVX_QUEUE_SIZE, link->session.frames_queued);
    list_for_each (waiter, &link->waiters, struct waiter, link) {
        if (link->closing || waiter->frame > last)
            return;
        list_remove(&link->waiters, &waiter->link);
        waiter->queued(waiter->context);
        free(waiter);
    }
}

// Returns when the next ping is due.
static micros ping_if_idle(struct ovx_link *link, micros now)
{
    const struct ovx_session *session = &link->session;
    if (session->handshake.role != OVX_CLIENT || !link->opened)
        return INT64_MAX;
    // A sender hears nothing back, and a receiver says nothing, unless there are pings.
    micros due = MAX(MIN(session->in.last, session->out.last), link->pinged) + PING_PERIOD;
    if (due > now)
        return due;
    link->pinged = now;
    ovx_send(link, &(struct ovx_message){OVX_PING}, NULL, NULL);
    return now + PING_PERIOD;
}

static void take_turn(void *context)
{
    struct ovx_link *link = context;
    read_some(link);
    micros now = clock_now(), ping = ping_if_idle(link, now), next = now;
    write_some(link);
    if (link->revoked)
        fail(link, "the password has changed");
    wake_waiters(link);
    struct span unsent;
    if (link->closing || !ovx_session_check_timers(&link->session, now, &next) ||
        !ovx_session_output(&link->session, &unsent)) {
        ovx_link_free(link);
        return;
    }
    watch_set(link->watch, (reads(link) ? UV_READABLE : 0) | (unsent.size ? UV_WRITABLE : 0));
    timer_once(link->timer, MIN(ping, next) - now);
}

struct ovx_link *ovx_link_new(struct ovx *ovx, int descriptor, struct address peer,
                              enum ovx_role role)
{
    struct ovx_link *link = memory_new(sizeof *link);
    *link = (struct ovx_link){ovx, .id = ++ovx->last_link_id, peer, descriptor};
    ovx_session_init(&link->session, role, &ovx->limits, clock_now());
    link->watch = watch_new(ovx->loop, descriptor, take_turn, link);
    link->timer = timer_new(ovx->loop, take_turn, link);
    timer_once(link->timer, 0);
    list_append(&ovx->links, &link->in_links);
    return link;
}

void ovx_link_key(struct ovx_link *link, const uint8_t psk[OVX_KEY_SIZE])
{
    ovx_session_key(&link->session, psk, clock_now());
    if (!link->closing)
        announce_if_open(link);
    take_turn(link);
}

static bool queue(struct ovx_link *link, enum ovx_lane lane, struct span head, struct span body,
                  loop_callback *queued, void *context)
{
    struct ovx_session *session = &link->session;
    if (link->closing || session->queue.count >= OVX_QUEUE_SIZE + OVX_MAX_WAITING_SENDS ||
        !ovx_session_queue(session, lane, head, body, clock_now()))
        return false;
    if (queued) {
        struct waiter *waiter = memory_new(sizeof *waiter);
        *waiter = (struct waiter){.frame = session->frames_queued, queued, context};
        list_append(&link->waiters, &waiter->link);
    }
    timer_once(link->timer, 0);
    return true;
}

bool ovx_send(struct ovx_link *link, const struct ovx_message *message, loop_callback *queued,
              void *context)
{
    uint8_t header[OVX_MESSAGE_HEADER_SIZE];
    ovx_message_header(message, header);
    return queue(link, OVX_LANE_MESSAGE, (struct span){header, sizeof header}, message->body,
                 queued, context);
}

bool ovx_send_stream(struct ovx_link *link, struct span bytes, loop_callback *queued, void *context)
{
    return queue(link, OVX_LANE_STREAM, (struct span){0}, bytes, queued, context);
}

bool ovx_reply(struct ovx_link *link, const struct ovx_message *message)
{
    return !ovx_session_full(&link->session) && ovx_send(link, message, NULL, NULL);
}

bool ovx_reply_stream(struct ovx_link *link, struct span bytes)
{
    return !ovx_session_full(&link->session) && ovx_send_stream(link, bytes, NULL, NULL);
}
