#include "relay/envelope.h"

#include "base/memory.h"

// Besides its bytes: this header, the allocator's rounding and some slots in queues.
enum { OVERHEAD = 256, FIRST_CAPACITY = 64, LARGEST_IDLE_CAPACITY = 4096 };

struct envelope *envelope_new(size_t size)
{
    struct envelope *envelope = memory_new(sizeof *envelope + size);
    *envelope = (struct envelope){.references = 1, .size = (uint32_t)size};
    return envelope;
}

struct envelope *envelope_copy(struct span records)
{
    struct envelope *envelope = envelope_new(records.size);
    memcpy(envelope->bytes, records.data, records.size);
    return envelope;
}

void envelope_charge(struct envelope *envelope, atomic_size_t *backlog)
{
    envelope->backlog = backlog;
    atomic_fetch_add_explicit(backlog, envelope->size + OVERHEAD, memory_order_relaxed);
}

void envelope_release(struct envelope *envelope)
{
    if (atomic_fetch_sub_explicit(&envelope->references, 1, memory_order_acq_rel) != 1)
        return;
    if (envelope->backlog)
        atomic_fetch_sub_explicit(envelope->backlog, envelope->size + OVERHEAD,
                                  memory_order_relaxed);
    free(envelope->fix_places);
    free(envelope);
}

struct form envelope_form(const struct envelope *envelope)
{
    struct span body = {envelope->bytes + RECORD_HEADER_SIZE, envelope->size - RECORD_HEADER_SIZE};
    struct form form = {0};
    form_decode((struct record){envelope_kind(envelope), body}, &form);
    return form;
}

void envelope_queue_push(struct envelope_queue *queue, struct envelope *envelope)
{
    if (queue->count == queue->capacity) {
        // Doubling leaves room to move the part that had wrapped around to after the rest.
        queue->capacity = queue->count ? 2 * queue->count : FIRST_CAPACITY;
        queue->slots = memory_resize(queue->slots, queue->capacity, sizeof *queue->slots);
        memcpy(queue->slots + queue->count, queue->slots, queue->first * sizeof *queue->slots);
    }
    queue->bytes += envelope->size;
    queue->slots[(queue->first + queue->count++) & (queue->capacity - 1)] = envelope;
}

struct envelope *envelope_queue_peek(const struct envelope_queue *queue)
{
    return queue->count ? queue->slots[queue->first] : NULL;
}

struct envelope *envelope_queue_pop(struct envelope_queue *queue)
{
    struct envelope *envelope = envelope_queue_peek(queue);
    if (!envelope)
        return NULL;
    queue->bytes -= envelope->size;
    queue->first = --queue->count ? (queue->first + 1) & (queue->capacity - 1) : 0;
    if (queue->count == 0 && queue->capacity > LARGEST_IDLE_CAPACITY) {
        free(queue->slots);
        *queue = (struct envelope_queue){0};
    }
    return envelope;
}

void envelope_queue_clear(struct envelope_queue *queue)
{
    for (struct envelope *envelope; (envelope = envelope_queue_pop(queue));)
        envelope_release(envelope);
    free(queue->slots);
    *queue = (struct envelope_queue){0};
}
