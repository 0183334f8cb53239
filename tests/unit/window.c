#include "wire/window.h"
#include "support.h"

static struct window window;

// Identities are told apart by their first byte.
static struct window_result offer_as(uint8_t format, uint64_t sequence, uint8_t identity,
                                     uint8_t previous)
{
    uint8_t content[52] = {[16] = previous};
    struct form form = {RECORD_BATCH, format, .sequence = sequence, .content = {content, 52}};
    return window_offer(&window, &form, (uint8_t[HASH_SIZE]){identity});
}

static struct window_result offer(uint64_t sequence)
{
    return offer_as(1, sequence, (uint8_t)sequence, (uint8_t)(sequence - 1));
}

Test(window, is_stale_from_64_behind)
{
    cr_assert_eq(offer(100).skipped, 0, "joining a boot late is no gap");
    cr_assert_eq(offer(37).verdict, WINDOW_ACCEPTED);
    cr_assert_eq(offer(36).verdict, WINDOW_STALE);
    cr_assert_eq(offer(UINT64_MAX).skipped, UINT64_MAX - 101);
    cr_assert_eq(offer(0).verdict, WINDOW_STALE);
    cr_assert_eq(offer(UINT64_MAX).verdict, WINDOW_DUPLICATE);
}

Test(window, a_break_needs_a_known_predecessor_and_still_passes)
{
    cr_assert_not(offer(0).broken);
    struct window_result result = offer_as(1, 1, 1, 99);
    cr_assert(result.broken && result.verdict == WINDOW_ACCEPTED);
    cr_assert_not(offer_as(1, 3, 3, 99).broken, "after a gap");
    cr_assert_not(offer_as(2, 4, 4, 99).broken, "in an unknown format");
    cr_assert(offer_as(1, 2, 2, 99).broken, "arriving late");
}

Test(window, agrees_with_a_list_of_all_that_arrived)
{
    static uint8_t arrived[200000];
    struct random random = {1};
    uint64_t highest = 100, verdicts[4] = {0};
    arrived[highest] = 1;
    offer_as(1, highest, 1, 0);
    for (int i = 0; i < 20000; i++) {
        uint64_t sequence = highest - 70 + random_below(&random, i % 100 ? 75 : 200);
        uint8_t identity = 1 + random_below(&random, 2), previous = 1 + random_below(&random, 2);
        struct window_result result = offer_as(1, sequence, identity, previous);
        cr_assert_eq(result.verdict, sequence + 64 <= highest        ? WINDOW_STALE
                                     : arrived[sequence] == identity ? WINDOW_DUPLICATE
                                     : arrived[sequence]             ? WINDOW_FORK
                                                                     : WINDOW_ACCEPTED);
        verdicts[result.verdict]++;
        if (result.verdict != WINDOW_ACCEPTED)
            continue;
        bool known = arrived[sequence - 1] && sequence + 63 > highest;
        cr_assert_eq(result.broken, known && arrived[sequence - 1] != previous);
        cr_assert_eq(result.skipped, sequence > highest ? sequence - highest - 1 : 0);
        arrived[sequence] = identity;
        highest = sequence > highest ? sequence : highest;
    }
    for (size_t i = 0; i < COUNT(verdicts); i++)
        cr_assert_gt(verdicts[i], 500);
}
