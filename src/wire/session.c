#include "wire/session.h"

#include <sodium.h>

#include "base/memory.h"

enum {
    FIRST_SIZE = NOISE_FIRST_OVERHEAD + KEY_SIZE,
    SECOND_SIZE = NOISE_SECOND_OVERHEAD,
    LENGTH_SIZE = 2,
    HINT_AT = 8,
};

static const uint8_t MAGIC[] = {'T', 'A', 'L', 'Y', 1, 1};

static bool fail(struct session *session, const char *fault)
{
    session->fault = fault;
    return false;
}

static void begin_handshake(struct noise_handshake *handshake, const uint8_t *preamble,
                            const struct identity *local, const uint8_t *remote)
{
    struct noise_pair pair;
    uint8_t ephemeral[KEY_SIZE];
    memcpy(pair.secret, local->noise_secret, KEY_SIZE);
    memcpy(pair.public, local->noise_public, KEY_SIZE);
    randombytes_buf(ephemeral, sizeof ephemeral);
    noise_initialize(handshake, (struct span){preamble, PREAMBLE_SIZE}, &pair, remote, ephemeral);
    sodium_memzero(&pair, sizeof pair);
    sodium_memzero(ephemeral, sizeof ephemeral);
}

static void establish(struct session *session, const struct noise_handshake *handshake)
{
    noise_split(handshake, &session->sending, &session->receiving);
    session->state = SESSION_ESTABLISHED;
}

static void drop_handshake(struct session *session)
{
    if (session->handshake)
        sodium_memzero(session->handshake, sizeof *session->handshake);
    free(session->handshake);
    session->handshake = NULL;
}

static void drop_partial(struct session *session)
{
    free(session->partial);
    session->partial = NULL;
}

void session_accept(struct session *session, micros now)
{
    *session = (struct session){.started = now, .last_heard = now, .last_sent = now};
}

bool session_connect(struct session *session, const struct identity *local,
                     const struct key *remote, micros now, struct buffer *out)
{
    uint8_t remote_noise[KEY_SIZE], first[FIRST_SIZE];
    session_accept(session, now);
    session->state = SESSION_AWAITING_SECOND;
    session->peer = *remote;
    if (!key_to_noise(remote, remote_noise))
        return fail(session, "the relay's key is not a valid public key");
    memcpy(session->preamble, MAGIC, sizeof MAGIC);
    key_hint(remote_noise, session->preamble + HINT_AT);

    session->handshake = memory_new(sizeof *session->handshake);
    begin_handshake(session->handshake, session->preamble, local, remote_noise);
    if (!noise_write_first(session->handshake, (struct span){local->key.bytes, KEY_SIZE}, first))
        return fail(session, "the relay's key is not a valid public key");
    buffer_put(out, session->preamble, PREAMBLE_SIZE);
    buffer_put_be(out, LENGTH_SIZE, FIRST_SIZE);
    buffer_put(out, first, FIRST_SIZE);
    return true;
}

void session_free(struct session *session)
{
    drop_handshake(session);
    drop_partial(session);
    sodium_memzero(&session->sending, sizeof session->sending);
    sodium_memzero(&session->receiving, sizeof session->receiving);
}

static const struct identity *hinted_identity(struct session *session, struct keyring keyring)
{
    for (size_t i = 0; i < keyring.count; i++) {
        if (memcmp(keyring.identities[i].hint, session->preamble + HINT_AT, HINT_SIZE) == 0)
            return &keyring.identities[i];
    }
    fail(session, "dialled a key that is not ours");
    return NULL;
}

// Moves input into `whole`, of which `done` bytes are filled, and says whether that completes it.
static bool fill(struct session *session, uint8_t *whole, size_t size, size_t done,
                 struct span *input)
{
    struct span part = span_take(input, size - done);
    if (part.size)
        memcpy(whole + done, part.data, part.size);
    session->have += part.size;
    return done + part.size == size;
}

static bool read_preamble(struct session *session, struct keyring keyring, struct span *input)
{
    bool complete = fill(session, session->preamble, PREAMBLE_SIZE, session->have, input);
    size_t known = session->have < sizeof MAGIC ? session->have : sizeof MAGIC;
    if (memcmp(session->preamble, MAGIC, known) != 0)
        return fail(session, "not a Tally preamble");
    if (!complete)
        return true;
    session->have = 0;
    session->state = SESSION_AWAITING_FIRST;
    return hinted_identity(session, keyring) != NULL;
}

static bool length_is_legal(const struct session *session, size_t size)
{
    if (session->state == SESSION_ESTABLISHED)
        return size >= AEAD_TAG_SIZE;
    return size == (session->state == SESSION_AWAITING_FIRST ? FIRST_SIZE : SECOND_SIZE);
}

// A frame that lies whole in the input is not copied.
static enum session_event read_frame(struct session *session, struct span *input, micros now,
                                     struct span *frame)
{
    if (session->have == 0)
        session->frame_began = now;
    if (session->have < LENGTH_SIZE &&
        !fill(session, session->length, LENGTH_SIZE, session->have, input))
        return SESSION_NEEDS_INPUT;
    size_t size = load_be(session->length, LENGTH_SIZE), done = session->have - LENGTH_SIZE;
    if (!length_is_legal(session, size)) {
        fail(session, "a message of an impossible length");
        return SESSION_FAILED;
    }
    if (!session->partial && input->size >= size) {
        *frame = span_take(input, size);
    } else {
        if (!session->partial)
            session->partial = memory_new(size);
        if (!fill(session, session->partial, size, done, input))
            return SESSION_NEEDS_INPUT;
        *frame = (struct span){session->partial, size};
    }
    session->have = 0;
    return SESSION_HAS_MESSAGE;
}

static enum session_event take_handshake_frame(struct session *session, struct span frame)
{
    if (session->state == SESSION_AWAITING_FIRST) {
        if (!session->partial)
            session->partial = memory_copy(frame.data, frame.size);
        session->state = SESSION_OWING_SECOND;
        return SESSION_HAS_FIRST;
    }
    uint8_t nothing[1];
    if (!noise_read_second(session->handshake, frame, nothing)) {
        fail(session, "a bad handshake");
        return SESSION_FAILED;
    }
    establish(session, session->handshake);
    drop_handshake(session);
    return SESSION_HAS_SECOND;
}

enum session_event session_read(struct session *session, struct keyring keyring, struct span *input,
                                micros now, struct span *sealed)
{
    if (session->have == 0 && session->state != SESSION_OWING_SECOND)
        drop_partial(session);
    if (input->size == 0)
        return SESSION_NEEDS_INPUT;
    session->last_heard = now;
    if (session->state == SESSION_OWING_SECOND) {
        fail(session, "data before the handshake was answered");
        return SESSION_FAILED;
    }
    if (session->state == SESSION_AWAITING_PREAMBLE && !read_preamble(session, keyring, input))
        return SESSION_FAILED;
    if (input->size == 0)
        return SESSION_NEEDS_INPUT;
    enum session_event event = read_frame(session, input, now, sealed);
    if (event != SESSION_HAS_MESSAGE || session->state == SESSION_ESTABLISHED)
        return event;
    return take_handshake_frame(session, *sealed);
}

static bool read_first(struct session *session, struct noise_handshake *handshake)
{
    struct key claimed;
    uint8_t claimed_noise[KEY_SIZE];
    if (!noise_read_first(handshake, (struct span){session->partial, FIRST_SIZE}, claimed.bytes))
        return fail(session, "a bad handshake");
    if (!key_to_noise(&claimed, claimed_noise) ||
        memcmp(claimed_noise, handshake->rs, KEY_SIZE) != 0)
        return fail(session, "claimed a key that is not the handshake's");
    session->peer = claimed;
    return true;
}

bool session_answer(struct session *session, struct keyring keyring, micros now, struct buffer *out)
{
    const struct identity *local = hinted_identity(session, keyring);
    if (!local)
        return false;
    struct noise_handshake handshake;
    uint8_t second[SECOND_SIZE];
    begin_handshake(&handshake, session->preamble, local, NULL);
    bool answered = read_first(session, &handshake) &&
                    (noise_write_second(&handshake, (struct span){0}, second) ||
                     fail(session, "a bad handshake"));
    if (answered) {
        establish(session, &handshake);
        drop_partial(session);
        buffer_put_be(out, LENGTH_SIZE, SECOND_SIZE);
        buffer_put(out, second, SECOND_SIZE);
        session->last_sent = now;
    }
    sodium_memzero(&handshake, sizeof handshake);
    return answered;
}

bool session_open(struct session *session, struct span sealed, uint8_t *plain)
{
    return noise_open(&session->receiving, sealed, plain) ||
           fail(session, "a message that does not decrypt");
}

void session_seal(struct session *session, const struct span *parts, size_t count, micros now,
                  struct buffer *out)
{
    size_t size = AEAD_TAG_SIZE;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    uint8_t *frame = buffer_extend(out, LENGTH_SIZE + size);
    store_be(frame, LENGTH_SIZE, size);
    noise_seal(&session->sending, parts, count, frame + LENGTH_SIZE);
    session->last_sent = now;
}

const char *session_overdue(const struct session *session, micros now)
{
    if (!session->welcomed)
        return now - session->started >= SESSION_WELCOME_LIMIT ? "no Welcome within 15 s" : NULL;
    if (session->have && now - session->frame_began >= SESSION_MESSAGE_LIMIT)
        return "a message took over 30 s to arrive";
    return now - session->last_heard >= SESSION_SILENCE_LIMIT ? "silent for 120 s" : NULL;
}

bool session_owes_heartbeat(const struct session *session, micros now)
{
    return session->welcomed && now - session->last_sent >= SESSION_HEARTBEAT_AFTER;
}

void session_excuse(struct session *session, micros duration)
{
    session->last_heard += duration;
    session->frame_began += duration;
}
