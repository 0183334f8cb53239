// One hop, for either role: preamble, handshake, framing, encryption and timers.
// Bytes in, bytes out, and the caller gives the time. What records mean is the caller's affair.
#pragma once

#include "base/clock.h"
#include "crypto/noise.h"
#include "wire/record.h"

#define SESSION_WELCOME_LIMIT (15 * SECOND)
#define SESSION_MESSAGE_LIMIT (30 * SECOND) // to receive one that has begun, and to send one
#define SESSION_HEARTBEAT_AFTER (30 * SECOND)
#define SESSION_SILENCE_LIMIT (120 * SECOND)

enum {
    PREAMBLE_SIZE = 16,
    FRAME_OVERHEAD = 2 + AEAD_TAG_SIZE,
    MAX_FRAME = MAX_PLAINTEXT + FRAME_OVERHEAD,
};

// The keys that a responder answers to.
struct keyring {
    const struct identity *identities;
    size_t count;
};

enum session_state {
    SESSION_AWAITING_PREAMBLE,
    SESSION_AWAITING_FIRST,
    SESSION_OWING_SECOND,
    SESSION_AWAITING_SECOND,
    SESSION_ESTABLISHED,
};

struct session {
    enum session_state state;
    bool welcomed;     // the caller sets it, which ends the deadline for Welcome
    struct key peer;   // proven once established
    const char *fault; // why the last call failed
    struct noise_cipher sending, receiving;
    struct noise_handshake *handshake; // an initiator's, until established
    uint8_t preamble[PREAMBLE_SIZE];
    uint8_t length[2];
    size_t have;      // bytes so far of the preamble, or of the frame with its length
    uint8_t *partial; // a frame that came in pieces
    micros started, last_heard, last_sent, frame_began;
};

enum session_event {
    SESSION_NEEDS_INPUT, // all the input is used
    SESSION_HAS_FIRST,   // a responder owes session_answer, now or a little later
    SESSION_HAS_SECOND,  // an initiator is established, and owes Hello
    SESSION_HAS_MESSAGE, // `sealed` is for session_open, and lasts until the next session_read
    SESSION_FAILED,      // close with no answer
};

void session_accept(struct session *session, micros now);
// Appends the preamble and the first message. Fails if `remote` is no usable key.
bool session_connect(struct session *session, const struct identity *local,
                     const struct key *remote, micros now, struct buffer *out);
// Also for a session that failed or is all zeros.
void session_free(struct session *session);

// Takes from `input` up to the next event. Call it until SESSION_NEEDS_INPUT.
// An initiator passes an empty keyring.
enum session_event session_read(struct session *session, struct keyring keyring, struct span *input,
                                micros now, struct span *sealed);
// The costly step of a responder. Appends the second message; on failure, close with no answer.
bool session_answer(struct session *session, struct keyring keyring, micros now,
                    struct buffer *out);

// Writes `sealed.size - AEAD_TAG_SIZE` bytes of records. On failure, close with no answer.
bool session_open(struct session *session, struct span sealed, uint8_t *plain);
// Appends one frame. The parts are whole records, of at most MAX_PLAINTEXT bytes in all.
void session_seal(struct session *session, const struct span *parts, size_t count, micros now,
                  struct buffer *out);

// NULL, or which deadline the peer has missed.
const char *session_overdue(const struct session *session, micros now);
bool session_owes_heartbeat(const struct session *session, micros now);
// Holds the peer's deadlines for a time in which we did not read.
void session_excuse(struct session *session, micros duration);
