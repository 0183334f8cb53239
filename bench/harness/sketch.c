#include "sketch.h"

#include <stdatomic.h>
#include <xxhash.h>

#include "base/memory.h"

enum { MIN_SLOTS = 1 << 16, MAX_SLOTS = 1 << 23, SLOTS_PER_RECEPTION = 8 };

struct sketch {
    size_t count; // a power of two
    _Atomic uint64_t slots[];
};

static size_t size_for(size_t count)
{
    return sizeof(struct sketch) + count * sizeof(uint64_t);
}

// Touches every page now, so that no fault stalls the run.
static struct sketch *with_slots(size_t count)
{
    struct sketch *sketch = memset(memory_map(size_for(count)), 0, size_for(count));
    sketch->count = count;
    return sketch;
}

struct sketch *sketch_new(uint64_t receptions)
{
    size_t count = MIN_SLOTS;
    while (count < MAX_SLOTS && (!receptions || count < receptions * SLOTS_PER_RECEPTION))
        count *= 2;
    return with_slots(count);
}

struct sketch *sketch_new_like(const struct sketch *other)
{
    return with_slots(other->count);
}

void sketch_free(struct sketch *sketch)
{
    memory_unmap(sketch, size_for(sketch->count));
}

static uint64_t peek(const struct sketch *sketch, size_t slot)
{
    return atomic_load_explicit(&sketch->slots[slot], memory_order_relaxed);
}

void sketch_add(struct sketch *sketch, struct batch batch, uint64_t readers)
{
    if (!readers || !batch_is_whole(batch))
        return;
    for (struct observation message; batch_next(&batch, &message);) {
        size_t slot = XXH3_64bits_withSeed(message.data.data, message.data.size, message.format) &
                      (sketch->count - 1);
        if (readers & ~peek(sketch, slot))
            atomic_fetch_or_explicit(&sketch->slots[slot], readers, memory_order_relaxed);
    }
}

uint64_t sketch_excess(const struct sketch *sketch, const struct sketch *other)
{
    uint64_t excess = 0;
    for (size_t i = 0; i < sketch->count; i++) {
        uint64_t extra = peek(sketch, i) & ~peek(other, i);
        excess += extra ? (uint64_t)__builtin_popcountll(extra) : 0;
    }
    return excess;
}

double sketch_fill(const struct sketch *sketch)
{
    size_t used = 0;
    for (size_t i = 0; i < sketch->count; i++)
        used += peek(sketch, i) != 0;
    return (double)used / (double)sketch->count;
}
