// The tables of keys that sign again and again.
//
// A key enters at its second valid signature. In a full cache it replaces only a key that has
// fallen silent, so neither a flood of new keys nor a cycle of too many drives out those in use.
// Time here is the number of look-ups.
#pragma once

#include "crypto/lanes/curve.h"

struct key_cache;
struct key_cache *key_cache_new(size_t max_keys);
void key_cache_free(struct key_cache *cache);
size_t key_cache_count(const struct key_cache *cache);
// Vacates the slots of keys not used since the sweep before. Newcomers take those first.
void key_cache_sweep(struct key_cache *cache);

// What the calls below take beside the key. It also starts to fetch the key's bucket.
uint64_t key_cache_hash(const struct key_cache *cache, const uint8_t *key);

bool key_cache_has(const struct key_cache *cache, const uint8_t *key, uint64_t hash);

// The key's table, or NULL. It lasts until the next key_cache_offer.
const struct comb_entry *key_cache_find(struct key_cache *cache, const uint8_t *key, uint64_t hash);

// Notes a valid signature by a key that was not found. If the key enters now, returns its table,
// which the caller fills before the next key_cache_find. Otherwise NULL.
struct comb_entry *key_cache_offer(struct key_cache *cache, const uint8_t *key, uint64_t hash);
