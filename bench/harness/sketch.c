#include "sketch.h"

#include <stdatomic.h>
#include <xxhash.h>

#include "base/memory.h"

enum { SLOTS = 1 << 23 };

struct sketch {
    _Atomic uint64_t slots[SLOTS];
};

struct sketch *sketch_new(void)
{
    return memory_map(sizeof(struct sketch));
}

void sketch_free(struct sketch *sketch)
{
    memory_unmap(sketch, sizeof *sketch);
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
        size_t slot =
            XXH3_64bits_withSeed(message.data.data, message.data.size, message.format) % SLOTS;
        if (readers & ~peek(sketch, slot))
            atomic_fetch_or_explicit(&sketch->slots[slot], readers, memory_order_relaxed);
    }
}

uint64_t sketch_excess(const struct sketch *sketch, const struct sketch *other)
{
    uint64_t excess = 0;
    for (size_t i = 0; i < SLOTS; i++) {
        uint64_t extra = peek(sketch, i) & ~peek(other, i);
        excess += extra ? (uint64_t)__builtin_popcountll(extra) : 0;
    }
    return excess;
}

double sketch_fill(const struct sketch *sketch)
{
    size_t used = 0;
    for (size_t i = 0; i < SLOTS; i++)
        used += peek(sketch, i) != 0;
    return (double)used / SLOTS;
}
