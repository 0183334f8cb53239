// One end of an OVX2 connection: handshake, frames, the outbound queue and the four timers.
// It does no I/O and is given the time. Most callers want ovx/ovx.h.
#pragma once

#include "base/clock.h"
#include "base/list.h"
#include "ovx/handshake.h"

enum ovx_lane { OVX_LANE_MESSAGE, OVX_LANE_STREAM, OVX_LANE_END };

enum {
    OVX_QUEUE_SIZE = 8,
    OVX_FRAME_OVERHEAD = 1 + AEAD_TAG_SIZE, // what a frame's length counts beside the payload
    OVX_FRAME_HEADER_SIZE = 5,
};

struct ovx_limits {
    uint32_t max_length[OVX_LANE_END];
    micros handshake, body, idle, full;
};

#define OVX_DEFAULT_LIMITS \
    ((struct ovx_limits){{64 << 10, 1 << 20}, 10 * SECOND, 5 * SECOND, 15 * SECOND, 5 * SECOND})

enum ovx_state {
    OVX_GREETING,
    OVX_STRETCHING, // waits for ovx_session_key
    OVX_UNPROVEN,   // a server that has yet to open a frame, and so sends none
    OVX_OPEN,
};

struct ovx_direction {
    uint8_t key[AEAD_KEY_SIZE];
    uint64_t count; // of frames so far
    micros last;    // when the last one was read or queued
};

struct ovx_session {
    struct ovx_limits limits;
    enum ovx_state state;
    struct ovx_handshake handshake;
    struct ovx_direction in, out;
    micros started, frame_began, full_since;
    struct buffer input;
    struct list queue; // frames past OVX_QUEUE_SIZE wait for room
    size_t greeting_sent, frame_sent;
    uint64_t frames_queued, frames_written;
    struct error error; // why it failed
};

void ovx_session_init(struct ovx_session *session, enum ovx_role role,
                      const struct ovx_limits *limits, micros now);
void ovx_session_free(struct ovx_session *session);

struct ovx_frame {
    enum ovx_lane lane;
    struct span payload; // until the next ovx_session_room
};

enum ovx_event { OVX_MORE, OVX_STRETCH, OVX_FRAME, OVX_FAILED };

// Where the peer's next bytes go, and how many fit. Not while stretching.
uint8_t *ovx_session_room(struct ovx_session *session, size_t *size);
enum ovx_event ovx_session_received(struct ovx_session *session, size_t size, micros now,
                                    struct ovx_frame *frame);
// Answers OVX_STRETCH with what ovx_stretch made.
void ovx_session_key(struct ovx_session *session, const uint8_t psk[OVX_KEY_SIZE], micros now);

static inline bool ovx_session_full(const struct ovx_session *session)
{
    return session->queue.count >= OVX_QUEUE_SIZE;
}

// Queues `head` and `body` as one frame, behind a full queue too. Fails if the lane cannot hold it.
bool ovx_session_queue(struct ovx_session *session, enum ovx_lane lane, struct span head,
                       struct span body, micros now);
// What to write next, if anything. Fails once the counter has run out.
bool ovx_session_output(struct ovx_session *session, struct span *bytes);
void ovx_session_wrote(struct ovx_session *session, size_t size, micros now);

// Fails if a timer has run out. Otherwise `next` is when to ask again.
bool ovx_session_check_timers(struct ovx_session *session, micros now, micros *next);
