#include "wire/window.h"

#include "wire/batch.h"

// Marks that differ prove that identities differ, which is all that a fork or a break needs.
static uint32_t mark_of(const uint8_t identity[HASH_SIZE])
{
    return (uint32_t)load_be(identity, 4);
}

static bool has_arrived(const struct window *window, uint64_t sequence)
{
    uint64_t behind = window->highest - sequence;
    return sequence <= window->highest && behind < WINDOW_SIZE && window->arrived >> behind & 1;
}

static bool breaks_chain(const struct window *window, const struct form *form)
{
    struct batch batch;
    uint64_t before = form->sequence - 1;
    return form->sequence > 0 && has_arrived(window, before) && batch_decode(form, &batch) &&
           mark_of(batch.previous) != window->marks[before % WINDOW_SIZE];
}

struct window_result window_offer(struct window *window, const struct form *form,
                                  const uint8_t identity[HASH_SIZE])
{
    uint64_t sequence = form->sequence;
    uint32_t *mark = &window->marks[sequence % WINDOW_SIZE];
    if (has_arrived(window, sequence))
        return (struct window_result){*mark == mark_of(identity) ? WINDOW_DUPLICATE : WINDOW_FORK};
    if (sequence < window->highest && window->highest - sequence >= WINDOW_SIZE)
        return (struct window_result){WINDOW_STALE};

    struct window_result result = {WINDOW_ACCEPTED, .broken = breaks_chain(window, form)};
    if (sequence > window->highest) {
        uint64_t ahead = sequence - window->highest;
        result.skipped = window->arrived ? ahead - 1 : 0;
        window->arrived = ahead < WINDOW_SIZE ? window->arrived << ahead : 0;
        window->highest = sequence;
    }
    window->arrived |= UINT64_C(1) << (window->highest - sequence);
    *mark = mark_of(identity);
    return result;
}
