#include "feed/pool.h"

#include <sodium.h>

#include "base/memory.h"

void pool_free(struct pool *pool)
{
    free(pool->candidates);
    *pool = (struct pool){0};
}

struct candidate *pool_find(const struct pool *pool, const struct contact *contact)
{
    for (size_t i = 0; i < pool->count; i++) {
        if (contact_equal(&pool->candidates[i].contact, contact))
            return &pool->candidates[i];
    }
    return NULL;
}

static size_t share_of(const struct pool *pool, const struct key *source)
{
    size_t share = 0;
    for (size_t i = 0; i < pool->count; i++)
        share += key_equal(&pool->candidates[i].source, source);
    return share;
}

static void remove_hint(struct pool *pool, size_t index)
{
    pool->candidates[index] = pool->candidates[--pool->count];
    pool->hint_count--;
}

// One that was given up goes first, then one of a source that has more than `newcomer_share`.
static bool make_room(struct pool *pool, size_t newcomer_share)
{
    size_t victim = pool->count, largest = newcomer_share + 1;
    for (size_t i = 0; i < pool->count; i++) {
        const struct candidate *candidate = &pool->candidates[i];
        size_t share = candidate->left ? SIZE_MAX : share_of(pool, &candidate->source);
        if (candidate_is_hint(candidate) && share > largest) {
            largest = share;
            victim = i;
        }
    }
    if (victim == pool->count)
        return false;
    remove_hint(pool, victim);
    return true;
}

void pool_add(struct pool *pool, const struct candidate *candidate)
{
    bool is_hint = candidate_is_hint(candidate);
    size_t share = share_of(pool, &candidate->source);
    if (pool_find(pool, &candidate->contact) ||
        share >= (is_hint ? POOL_HINTS_PER_SOURCE : POOL_MAX_NAMED) ||
        (is_hint && pool->hint_count == POOL_MAX_HINTS && !make_room(pool, share)))
        return;
    pool->candidates = memory_resize(pool->candidates, pool->count + 1, sizeof *candidate);
    pool->candidates[pool->count++] = *candidate;
    pool->hint_count += is_hint;
}

static bool lists(const struct contact *contacts, size_t count, const struct contact *contact)
{
    for (size_t i = 0; i < count; i++) {
        if (contact_equal(&contacts[i], contact))
            return true;
    }
    return false;
}

// A name is judged when it is dialled, by what it leads to.
static bool is_private_address(const char *host)
{
    struct network network;
    return network_parse(host, &network, &(struct error){0}) && !address_is_public(&network.first);
}

void pool_learn(struct pool *pool, const struct candidate *from, bool from_public,
                struct hints hints)
{
    const struct key *source = &from->contact.key;
    struct contact *listed = memory_zeroed(hints.count + 1U, sizeof *listed);
    uint32_t count = 0;
    while (hints_next(&hints, &listed[count]))
        count += !from_public || !is_private_address(listed[count].endpoint.host);
    for (size_t i = pool->count; count && i--;) {
        const struct candidate *known = &pool->candidates[i];
        if (key_equal(&known->source, source) && !lists(listed, count, &known->contact))
            remove_hint(pool, i);
    }
    for (int tries = 0; count && tries < 2 * POOL_HINTS_PER_SOURCE; tries++) {
        struct contact *chosen = &listed[randombytes_uniform(count)];
        if (key_to_noise(&chosen->key, (uint8_t[KEY_SIZE]){0}))
            pool_add(pool, &(struct candidate){*chosen, *source, from->root, from_public});
        *chosen = listed[--count];
    }
    free(listed);
}
