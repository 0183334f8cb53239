// An intrusive hash table of items with fixed-size keys. Its hash is seeded, so peers who choose
// keys cannot choose collisions. Callers bound the count.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct table_entry {
    struct table_entry *next;
    uint64_t hash;
};

struct table {
    struct table_entry **buckets;
    size_t bucket_count, count;
    size_t entry_offset, key_offset, key_size;
    uint8_t seed[16];
};

// For items of `type`, with a `struct table_entry` member `entry` and a key member `key`.
#define table_init(table, type, entry, key) \
    table_init_at(table, offsetof(type, entry), offsetof(type, key), sizeof(((type *)0)->key))
void table_init_at(struct table *table, size_t entry_offset, size_t key_offset, size_t key_size);
// Frees the index, not the items.
void table_free(struct table *table);

void *table_find(const struct table *table, const void *key);
// Brings the keys' items into the cache, with the waits for memory overlapping.
void table_prefetch(const struct table *table, const void *const *keys, size_t count,
                    size_t item_size);
// The item's key must not be there yet.
void table_insert(struct table *table, void *item);
void table_remove(struct table *table, void *item);
// Walks the items in no order: pass NULL for the first; NULL comes after the last.
void *table_next(const struct table *table, const void *item);
