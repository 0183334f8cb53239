#include "ovx/session.h"

#include <endian.h>
#include <sodium.h>

enum { LANE_AT = 4 };

// Sealed only at the head of the queue, so that frames may be queued before there are keys.
struct queued_frame {
    struct link link;
    bool sealed;
    size_t size;
    uint8_t bytes[];
};

void ovx_session_init(struct ovx_session *session, enum ovx_role role,
                      const struct ovx_limits *limits, micros now)
{
    *session = (struct ovx_session){.limits = *limits, .started = now, .out.last = now};
    ovx_handshake_start(&session->handshake, role);
}

void ovx_session_free(struct ovx_session *session)
{
    list_for_each (frame, &session->queue, struct queued_frame, link)
        free(frame);
    buffer_free(&session->input);
    sodium_memzero(session, sizeof *session);
}

static bool next_nonce(struct ovx_session *session, struct ovx_direction *direction,
                       uint8_t nonce[AEAD_NONCE_SIZE])
{
    if (direction->count == UINT64_MAX)
        return error_set(&session->error, "the frame counter ran out");
    memset(nonce, 0, AEAD_NONCE_SIZE);
    store_be(nonce + AEAD_NONCE_SIZE - 8, 8, ++direction->count);
    return true;
}

static uint32_t inbound_length(const struct ovx_session *session)
{
    uint32_t length;
    memcpy(&length, session->input.data, sizeof length);
    return le32toh(length);
}

static size_t bytes_wanted(const struct ovx_session *session)
{
    size_t held = session->input.size;
    if (session->state == OVX_GREETING)
        return OVX_GREETING_SIZE - held;
    if (held < OVX_FRAME_HEADER_SIZE)
        return OVX_FRAME_HEADER_SIZE - held;
    return LANE_AT + (size_t)inbound_length(session) - held;
}

uint8_t *ovx_session_room(struct ovx_session *session, size_t *size)
{
    *size = bytes_wanted(session);
    return buffer_reserve(&session->input, *size);
}

static enum ovx_event read_greeting(struct ovx_session *session)
{
    if (!ovx_greeting_check(buffer_span(&session->input), &session->error))
        return OVX_FAILED;
    if (bytes_wanted(session))
        return OVX_MORE;
    if (!ovx_handshake_meet(&session->handshake, session->input.data, &session->error))
        return OVX_FAILED;
    session->input.size = 0;
    session->state = OVX_STRETCHING;
    return OVX_STRETCH;
}

// A length that no lane allows is refused before the lane arrives.
static bool check_header(struct ovx_session *session)
{
    if (session->input.size < LANE_AT)
        return true;
    const uint32_t *limits = session->limits.max_length;
    uint32_t length = inbound_length(session), most = limits[0] > limits[1] ? limits[0] : limits[1];
    if (session->input.size > LANE_AT) {
        uint8_t lane = session->input.data[LANE_AT];
        if (lane >= OVX_LANE_END)
            return error_set(&session->error, "a frame names the unknown lane %d", lane);
        most = limits[lane];
    }
    return (length >= OVX_FRAME_OVERHEAD && length <= most) ||
           error_set(&session->error, "a frame's length is %u, not from %d to %u", length,
                     OVX_FRAME_OVERHEAD, most);
}

static bool open_frame(struct ovx_session *session, struct ovx_frame *frame)
{
    uint8_t nonce[AEAD_NONCE_SIZE], *lane = session->input.data + LANE_AT, *text = lane + 1;
    struct span sealed = {text, session->input.size - OVX_FRAME_HEADER_SIZE};
    if (!next_nonce(session, &session->in, nonce))
        return false;
    if (!aead_open(session->in.key, nonce, (struct span){lane, 1}, sealed, text))
        return error_set(&session->error, "a frame failed authentication%s",
                         session->in.count == 1 ? ": the passwords differ" : "");
    *frame = (struct ovx_frame){*lane, {text, sealed.size - AEAD_TAG_SIZE}};
    return true;
}

enum ovx_event ovx_session_received(struct ovx_session *session, size_t size, micros now,
                                    struct ovx_frame *frame)
{
    if (session->input.size == 0)
        session->frame_began = now;
    session->input.size += size;
    if (session->state == OVX_GREETING)
        return read_greeting(session);
    if (!check_header(session))
        return OVX_FAILED;
    if (bytes_wanted(session))
        return OVX_MORE;
    if (!open_frame(session, frame))
        return OVX_FAILED;
    session->input.size = 0;
    session->in.last = now;
    if (session->state != OVX_OPEN)
        session->full_since = now;
    session->state = OVX_OPEN;
    return OVX_FRAME;
}

void ovx_session_key(struct ovx_session *session, const uint8_t psk[OVX_KEY_SIZE], micros now)
{
    ovx_handshake_finish(&session->handshake, psk, session->out.key, session->in.key);
    session->state = session->handshake.role == OVX_CLIENT ? OVX_OPEN : OVX_UNPROVEN;
    session->in.last = session->full_since = now;
}

bool ovx_session_queue(struct ovx_session *session, enum ovx_lane lane, struct span head,
                       struct span body, micros now)
{
    size_t length = OVX_FRAME_OVERHEAD + head.size + body.size;
    if (length > session->limits.max_length[lane])
        return false;
    struct queued_frame *frame = memory_new(sizeof *frame + LANE_AT + length);
    *frame = (struct queued_frame){.size = LANE_AT + length};
    memcpy(frame->bytes, &(uint32_t){htole32((uint32_t)length)}, LANE_AT);
    frame->bytes[LANE_AT] = lane;
    if (head.size)
        memcpy(frame->bytes + OVX_FRAME_HEADER_SIZE, head.data, head.size);
    if (body.size)
        memcpy(frame->bytes + OVX_FRAME_HEADER_SIZE + head.size, body.data, body.size);
    if (!ovx_session_full(session))
        session->full_since = now;
    list_append(&session->queue, &frame->link);
    session->frames_queued++;
    session->out.last = now;
    return true;
}

static bool seal_frame(struct ovx_session *session, struct queued_frame *frame)
{
    uint8_t nonce[AEAD_NONCE_SIZE], *lane = frame->bytes + LANE_AT, *text = lane + 1;
    if (!next_nonce(session, &session->out, nonce))
        return false;
    struct span plain = {text, frame->size - LANE_AT - OVX_FRAME_OVERHEAD};
    aead_seal(session->out.key, nonce, (struct span){lane, 1}, &plain, 1, text);
    frame->sealed = true;
    return true;
}

bool ovx_session_output(struct ovx_session *session, struct span *bytes)
{
    struct queued_frame *frame = list_first(&session->queue, struct queued_frame, link);
    *bytes = (struct span){0};
    if (session->greeting_sent < OVX_GREETING_SIZE) {
        if (session->handshake.role == OVX_CLIENT || session->state != OVX_GREETING)
            *bytes = (struct span){session->handshake.greeting + session->greeting_sent,
                                   OVX_GREETING_SIZE - session->greeting_sent};
    } else if (frame && session->state == OVX_OPEN) {
        if (!frame->sealed && !seal_frame(session, frame))
            return false;
        *bytes =
            (struct span){frame->bytes + session->frame_sent, frame->size - session->frame_sent};
    }
    return true;
}

void ovx_session_wrote(struct ovx_session *session, size_t size, micros now)
{
    if (session->greeting_sent < OVX_GREETING_SIZE) {
        session->greeting_sent += size;
        return;
    }
    struct queued_frame *frame = list_first(&session->queue, struct queued_frame, link);
    session->frame_sent += size;
    if (session->frame_sent < frame->size)
        return;
    list_remove(&session->queue, &frame->link);
    free(frame);
    session->frame_sent = 0;
    session->frames_written++;
    session->full_since = now;
}

bool ovx_session_check_timers(struct ovx_session *session, micros now, micros *next)
{
    const struct ovx_limits *limits = &session->limits;
    bool open = session->state == OVX_OPEN, keyed = session->state >= OVX_UNPROVEN;
    const struct {
        bool runs;
        micros since, limit;
        const char *failure;
    } timers[] = {
        {!open, session->started, limits->handshake, "the handshake did not end within"},
        {keyed && session->input.size, session->frame_began, limits->body,
         "a frame did not end within"},
        {open, session->in.last, limits->idle, "the peer sent nothing for"},
        {open && ovx_session_full(session), session->full_since, limits->full,
         "the outbound queue stayed full for"},
    };
    *next = INT64_MAX;
    for (size_t i = 0; i < COUNT(timers); i++) {
        micros deadline = timers[i].since + timers[i].limit;
        if (timers[i].runs && deadline <= now)
            return error_set(&session->error, "%s %g s", timers[i].failure,
                             (double)timers[i].limit / SECOND);
        if (timers[i].runs && deadline < *next)
            *next = deadline;
    }
    return true;
}
