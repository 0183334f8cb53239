#include "crypto/lanes/key_cache.h"

#include <sodium.h>
#include <string.h>

#include "base/memory.h"

enum {
    KEY_SIZE = 32,
    SIGHTING_WAYS = 4,
    SILENT_ROUNDS = 4, // a key is silent after this many look-ups for each slot of the cache
    VICTIM_TRIES = 4,
};

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct slot {
    uint8_t key[KEY_SIZE];
    uint64_t hash, used_at; // the latter is 0 in a vacant slot
    struct slot *next;
};

// A valid signature by a key that has no slot.
struct sighting {
    uint32_t tag, at;
};

struct bucket {
    struct slot *first;
    struct sighting sightings[SIGHTING_WAYS];
};

struct key_cache {
    uint8_t seed[crypto_shorthash_KEYBYTES];
    size_t count, capacity, hand; // `count` includes the vacant
    size_t vacant_count;
    struct slot *vacant;
    uint64_t now, swept_at;
    struct bucket *buckets;
    size_t bucket_mask;
    struct slot *slots;
    struct comb_entry (*tables)[KEY_ENTRIES]; // one for each slot, resident once used
};

static size_t tables_size(const struct key_cache *cache)
{
    return (cache->capacity + 1) * sizeof *cache->tables;
}

struct key_cache *key_cache_new(size_t max_keys)
{
    struct key_cache *cache = memory_zeroed(1, sizeof *cache);
    cache->now = 1;
    randombytes_buf(cache->seed, sizeof cache->seed);
    size_t addressable = SIZE_MAX / 4 / sizeof *cache->tables;
    cache->capacity = max_keys < addressable ? max_keys : addressable;
    while (cache->bucket_mask + 1 < cache->capacity)
        cache->bucket_mask = cache->bucket_mask * 2 + 1;
    cache->buckets = memory_zeroed(cache->bucket_mask + 1, sizeof *cache->buckets);
    cache->slots = memory_zeroed(cache->capacity, sizeof *cache->slots);
    cache->tables = memory_map(tables_size(cache));
    return cache;
}

void key_cache_free(struct key_cache *cache)
{
    memory_unmap(cache->tables, tables_size(cache));
    free(cache->slots);
    free(cache->buckets);
    free(cache);
}

size_t key_cache_count(const struct key_cache *cache)
{
    return cache->count - cache->vacant_count;
}

static struct bucket *bucket_of(const struct key_cache *cache, uint64_t hash)
{
    return &cache->buckets[hash & cache->bucket_mask];
}

uint64_t key_cache_hash(const struct key_cache *cache, const uint8_t *key)
{
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, key, KEY_SIZE, cache->seed);
    __builtin_prefetch(bucket_of(cache, hash));
    return hash;
}

static struct slot *slot_of(const struct key_cache *cache, const uint8_t *key, uint64_t hash)
{
    struct slot *slot = bucket_of(cache, hash)->first;
    while (slot && memcmp(slot->key, key, KEY_SIZE) != 0)
        slot = slot->next;
    return slot;
}

bool key_cache_has(const struct key_cache *cache, const uint8_t *key, uint64_t hash)
{
    return slot_of(cache, key, hash);
}

const struct comb_entry *key_cache_find(struct key_cache *cache, const uint8_t *key, uint64_t hash)
{
    struct slot *slot = slot_of(cache, key, hash);
    cache->now++;
    if (!slot)
        return NULL;
    slot->used_at = cache->now;
    return cache->tables[slot - cache->slots];
}

// Returns the key's earlier sighting, or records its first and returns NULL. A full bucket forgets
// one at random: were it the oldest, keys that take turns could keep each other out for ever.
static struct sighting *sight(struct key_cache *cache, uint64_t hash)
{
    struct sighting *ways = bucket_of(cache, hash)->sightings;
    struct sighting *place = &ways[((hash + cache->now) * GOLDEN_RATIO >> 32) % SIGHTING_WAYS];
    uint32_t tag = hash >> 32 | 1;
    for (struct sighting *way = ways; way < ways + SIGHTING_WAYS; way++) {
        if (way->tag == tag)
            return way;
        if (!way->tag)
            place = way;
    }
    *place = (struct sighting){tag, cache->now};
    return NULL;
}

static void unlink_slot(struct key_cache *cache, const struct slot *slot)
{
    struct slot **link = &bucket_of(cache, slot->hash)->first;
    while (*link != slot)
        link = &(*link)->next;
    *link = slot->next;
}

void key_cache_sweep(struct key_cache *cache)
{
    for (struct slot *slot = cache->slots; slot < cache->slots + cache->count; slot++) {
        if (slot->used_at == 0 || slot->used_at > cache->swept_at)
            continue;
        unlink_slot(cache, slot);
        *slot = (struct slot){.next = cache->vacant};
        cache->vacant = slot;
        cache->vacant_count++;
    }
    cache->swept_at = cache->now++;
}

// An unused slot, or that of a silent key which has also missed two of the newcomer's intervals.
static struct slot *take_slot(struct key_cache *cache, uint64_t interval)
{
    struct slot *vacant = cache->vacant;
    if (vacant) {
        cache->vacant = vacant->next;
        cache->vacant_count--;
        return vacant;
    }
    if (cache->count < cache->capacity)
        return &cache->slots[cache->count++];
    for (int i = 0; i < VICTIM_TRIES && cache->count; i++) {
        struct slot *slot = &cache->slots[cache->hand];
        cache->hand = (cache->hand + 1) % cache->count;
        uint64_t silence = cache->now - slot->used_at;
        if (silence > (uint64_t)SILENT_ROUNDS * cache->capacity && silence > 2 * interval) {
            unlink_slot(cache, slot);
            return slot;
        }
    }
    return NULL;
}

struct comb_entry *key_cache_offer(struct key_cache *cache, const uint8_t *key, uint64_t hash)
{
    struct sighting *earlier = slot_of(cache, key, hash) ? NULL : sight(cache, hash);
    if (!earlier)
        return NULL;
    struct slot *slot = take_slot(cache, (uint32_t)(cache->now - earlier->at));
    earlier->at = cache->now;
    if (!slot)
        return NULL;
    earlier->tag = 0;
    struct bucket *bucket = bucket_of(cache, hash);
    *slot = (struct slot){.hash = hash, .used_at = cache->now, .next = bucket->first};
    memcpy(slot->key, key, KEY_SIZE);
    bucket->first = slot;
    return cache->tables[slot - cache->slots];
}
