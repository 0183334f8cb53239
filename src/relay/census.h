// Copies of who is connected and who is heard, for threads outside the shards to sort and show.
#pragma once

#include "relay/arrival.h"
#include "relay/policy.h"
#include "relay/receivers.h"
#include "wire/receiver_info.h"

struct shard;

// Times are those of clock_now.
struct session_row {
    struct peer peer;
    enum framing framing;
    bool dialled;
    size_t shard;
    micros opened_at;
    uint64_t received_bytes, sent_bytes;
    uint8_t streams; // 0 unless it reads
    size_t cells;
    micros lag;
    bool catching_up;
};

struct receiver_row {
    struct key key;
    struct receiver_tally tally;
    uint64_t place;
    bool described; // else the rest is zero
    bool located;
    struct site site;
    uint8_t clock, software_size;
    size_t software_at;
};

// Set what you want, with the rest all zeros.
struct census {
    unsigned roles;         // sessions of these roles: a bit 1 << role for each
    bool with_receivers;    // all of them, unless `only` is set
    const struct key *only; // if not NULL, only this key's sessions and receiver
    struct buffer sessions, receivers, texts;
};

void census_take(struct shard *shard, struct census *census);
void census_free(struct census *census);

static inline struct session_row *census_sessions(const struct census *census, size_t *count)
{
    *count = census->sessions.size / sizeof(struct session_row);
    return (struct session_row *)census->sessions.data;
}

static inline struct receiver_row *census_receivers(const struct census *census, size_t *count)
{
    *count = census->receivers.size / sizeof(struct receiver_row);
    return (struct receiver_row *)census->receivers.data;
}

// Any bytes: the receiver chose them.
static inline struct span census_software(const struct census *census,
                                          const struct receiver_row *row)
{
    if (row->software_size == 0)
        return (struct span){0};
    return (struct span){census->texts.data + row->software_at, row->software_size};
}
