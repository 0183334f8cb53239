#include "base/table.h"

#include <sodium.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

enum { FIRST_BUCKET_COUNT = 16, PREFETCHED_AT_ONCE = 64 };

static uint64_t hash_of(const struct table *table, const void *key)
{
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, key, table->key_size, table->seed);
    return hash;
}

static struct table_entry *entry_of(const struct table *table, const void *item)
{
    return (struct table_entry *)((char *)item + table->entry_offset);
}

static char *item_of(const struct table *table, struct table_entry *entry)
{
    return entry ? (char *)entry - table->entry_offset : NULL;
}

static size_t bucket_of(const struct table *table, uint64_t hash)
{
    return hash & (table->bucket_count - 1);
}

static void link_entry(struct table *table, struct table_entry *entry)
{
    struct table_entry **bucket = &table->buckets[bucket_of(table, entry->hash)];
    entry->next = *bucket;
    *bucket = entry;
}

static void grow(struct table *table)
{
    struct table_entry **old = table->buckets;
    size_t old_count = table->bucket_count;
    table->bucket_count *= 2;
    table->buckets = memory_zeroed(table->bucket_count, sizeof *old);
    for (size_t i = 0; i < old_count; i++) {
        for (struct table_entry *entry = old[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(table, entry);
        }
    }
    free(old);
}

void table_init_at(struct table *table, size_t entry_offset, size_t key_offset, size_t key_size)
{
    *table = (struct table){
        .buckets = memory_zeroed(FIRST_BUCKET_COUNT, sizeof *table->buckets),
        .bucket_count = FIRST_BUCKET_COUNT,
        .entry_offset = entry_offset,
        .key_offset = key_offset,
        .key_size = key_size,
    };
    randombytes_buf(table->seed, sizeof table->seed);
}

void table_free(struct table *table)
{
    free(table->buckets);
    *table = (struct table){0};
}

void *table_find(const struct table *table, const void *key)
{
    uint64_t hash = hash_of(table, key);
    for (struct table_entry *at = table->buckets[bucket_of(table, hash)]; at; at = at->next) {
        char *item = (char *)at - table->entry_offset;
        if (at->hash == hash && memcmp(item + table->key_offset, key, table->key_size) == 0)
            return item;
    }
    return NULL;
}

void table_prefetch(const struct table *table, const void *const *keys, size_t count,
                    size_t item_size)
{
    for (size_t first = 0; first < count; first += PREFETCHED_AT_ONCE) {
        size_t buckets[PREFETCHED_AT_ONCE], some = MIN(count - first, PREFETCHED_AT_ONCE);
        for (size_t i = 0; i < some; i++)
            buckets[i] = bucket_of(table, hash_of(table, keys[first + i]));
        for (size_t i = 0; i < some; i++) {
            if (table->buckets[buckets[i]])
                memory_prefetch(item_of(table, table->buckets[buckets[i]]), item_size);
        }
    }
}

void table_insert(struct table *table, void *item)
{
    if (++table->count > table->bucket_count)
        grow(table);
    entry_of(table, item)->hash = hash_of(table, (char *)item + table->key_offset);
    link_entry(table, entry_of(table, item));
}

void table_remove(struct table *table, void *item)
{
    struct table_entry *entry = entry_of(table, item);
    struct table_entry **at = &table->buckets[bucket_of(table, entry->hash)];
    while (*at != entry)
        at = &(*at)->next;
    *at = entry->next;
    table->count--;
}

void *table_next(const struct table *table, const void *item)
{
    struct table_entry *next = item ? entry_of(table, item)->next : NULL;
    size_t bucket = item ? bucket_of(table, entry_of(table, item)->hash) + 1 : 0;
    while (!next && bucket < table->bucket_count)
        next = table->buckets[bucket++];
    return item_of(table, next);
}
