// A record on its way through the relay. Shards pass and share it by reference; once it is
// accepted, nobody writes to it.
#pragma once

#include <stdatomic.h>

#include "base/clock.h"
#include "wire/form.h"

struct envelope {
    atomic_uint references;
    uint32_t size;
    struct envelope *next; // in the owner's queue
    uint64_t source;       // the connection that it came by, or 0
    micros arrived_at;     // when it was read; 0 in a catch-up, which is never late
    micros accepted_at;
    atomic_size_t *backlog; // where its memory is charged, once it waits for readers
    uint64_t region_set;    // of a RelayBatch: the set's salt
    uint64_t place;         // of a Batch or ReceiverInfo
    uint64_t *fix_places;   // of Positions; NULL if their format is unknown
    uint32_t fix_count;
    bool first_hand; // it came from its signer, not over a link
    bool stored;     // a ReceiverInfo that its owner keeps for catch-ups
    uint8_t bytes[]; // one whole record; in a catch-up, several
};

// With one reference, and bytes for the caller to fill.
struct envelope *envelope_new(size_t size);
struct envelope *envelope_copy(struct span records);
void envelope_charge(struct envelope *envelope, atomic_size_t *backlog);
void envelope_release(struct envelope *envelope);
// For an envelope that is known to hold a signed form.
struct form envelope_form(const struct envelope *envelope);

static inline struct envelope *envelope_share(struct envelope *envelope)
{
    atomic_fetch_add_explicit(&envelope->references, 1, memory_order_relaxed);
    return envelope;
}

static inline struct span envelope_span(const struct envelope *envelope)
{
    return (struct span){envelope->bytes, envelope->size};
}

static inline uint8_t envelope_kind(const struct envelope *envelope)
{
    return envelope->bytes[0];
}

// References in order of arrival. All zeros is an empty queue.
struct envelope_queue {
    struct envelope **slots;
    size_t first, count, capacity;
    size_t bytes;
};

// Takes over the caller's reference.
void envelope_queue_push(struct envelope_queue *queue, struct envelope *envelope);
// NULL if the queue is empty. Popping hands the reference to the caller.
struct envelope *envelope_queue_peek(const struct envelope_queue *queue);
struct envelope *envelope_queue_pop(struct envelope_queue *queue);
void envelope_queue_clear(struct envelope_queue *queue);
