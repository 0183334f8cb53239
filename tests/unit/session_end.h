// One end of a session on a fake clock, for the unit tests and the fuzzer.
#pragma once

#include "base/memory.h"
#include "wire/session.h"

static micros now;

struct end {
    struct session session;
    struct keyring keyring;
    struct buffer sent, heard; // bytes on their way, and the plaintext that came
    size_t messages;
};

static inline bool take(struct end *end, struct span input)
{
    for (;;) {
        struct span sealed;
        enum session_event event = session_read(&end->session, end->keyring, &input, now, &sealed);
        if (event == SESSION_NEEDS_INPUT || event == SESSION_FAILED)
            return event == SESSION_NEEDS_INPUT;
        if (event != SESSION_HAS_MESSAGE)
            continue;
        if (!session_open(&end->session, sealed, buffer_reserve(&end->heard, sealed.size)))
            return false;
        end->heard.size += sealed.size - AEAD_TAG_SIZE;
        end->messages++;
    }
}

// Hands over at most `size` bytes, in memory that is gone afterwards.
static inline bool deliver(struct end *from, struct end *to, size_t size)
{
    struct span waiting = buffer_span(&from->sent), piece = span_take(&waiting, size);
    uint8_t *copy = memory_copy(piece.data, piece.size);
    buffer_drop_front(&from->sent, piece.size);
    bool good = take(to, (struct span){copy, piece.size});
    free(copy);
    return good;
}

static inline void say(struct end *end, struct span plain)
{
    session_seal(&end->session, &plain, 1, now, &end->sent);
}
