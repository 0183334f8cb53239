#include "relay/identities.h"

#include <sodium.h>

#include "base/memory.h"

enum { ENTRIES_PER_BUCKET = 2, ENTRIES_PER_HUGE_PAGE = 1 << 17 };

// Chains run from new to old, so overwriting the oldest entry needs no unlinking: a walk stops at
// the first serial number that is out of the log, or no older than the one before.
struct identity_entry {
    uint64_t mark;
    uint32_t older;
    uint32_t added_s;
};

static size_t bucket_count(const struct identities *identities)
{
    return identities->capacity / ENTRIES_PER_BUCKET;
}

static uint32_t *bucket_of(const struct identities *identities, struct fingerprint fingerprint)
{
    return &identities->newest[fingerprint.bucket & (bucket_count(identities) - 1)];
}

static struct identity_entry *entry_at(const struct identities *identities, uint32_t serial)
{
    return &identities->log[serial & (identities->capacity - 1)];
}

void identities_init(struct identities *identities, size_t capacity)
{
    // Starting past the capacity puts serial number 0, that of an empty bucket, out of the log.
    *identities =
        (struct identities){.capacity = (uint32_t)capacity, .next_serial = 2 * (uint32_t)capacity};
    identities->log = memory_map(capacity * sizeof *identities->log);
    identities->newest = memory_map(bucket_count(identities) * sizeof *identities->newest);
    randombytes_buf(identities->seed, sizeof identities->seed);
}

void identities_free(struct identities *identities)
{
    memory_unmap(identities->log, identities->capacity * sizeof *identities->log);
    memory_unmap(identities->newest, bucket_count(identities) * sizeof *identities->newest);
}

struct fingerprint identities_fingerprint(const struct identities *identities, uint8_t kind,
                                          const uint8_t identity[HASH_SIZE])
{
    struct fingerprint fingerprint;
    crypto_shorthash_siphashx24((uint8_t *)&fingerprint, identity, HASH_SIZE, identities->seed);
    fingerprint.mark ^= kind;
    __builtin_prefetch(bucket_of(identities, fingerprint));
    return fingerprint;
}

bool identities_has(const struct identities *identities, struct fingerprint fingerprint)
{
    uint32_t serial = *bucket_of(identities, fingerprint);
    for (uint32_t last_age = 0;;) {
        uint32_t age = identities->next_serial - serial;
        if (age <= last_age || age > identities->count)
            return false;
        const struct identity_entry *entry = entry_at(identities, serial);
        if (entry->mark == fingerprint.mark)
            return true;
        last_age = age;
        serial = entry->older;
    }
}

bool identities_have_room(const struct identities *identities, size_t count, micros now)
{
    if (identities->count + count <= identities->capacity)
        return true;
    const struct identity_entry *last_replaced =
        entry_at(identities, identities->next_serial + (uint32_t)count - 1);
    return now / SECOND - last_replaced->added_s > IDENTITY_LIFETIME / SECOND;
}

void identities_add(struct identities *identities, struct fingerprint fingerprint, micros now)
{
    uint32_t *bucket = bucket_of(identities, fingerprint);
    *entry_at(identities, identities->next_serial) =
        (struct identity_entry){fingerprint.mark, *bucket, (uint32_t)(now / SECOND)};
    *bucket = identities->next_serial++;
    identities->count += identities->count < identities->capacity;
}

void identities_expire(struct identities *identities, micros now)
{
    while (identities->count) {
        uint32_t oldest = identities->next_serial - identities->count;
        if (now / SECOND - entry_at(identities, oldest)->added_s <= 2 * IDENTITY_LIFETIME / SECOND)
            return;
        identities->count--;
        // The page that it ends is empty, unless the newest have come round into it.
        if (++oldest % ENTRIES_PER_HUGE_PAGE == 0 &&
            identities->count + ENTRIES_PER_HUGE_PAGE <= identities->capacity)
            memory_release(entry_at(identities, oldest - ENTRIES_PER_HUGE_PAGE),
                           ENTRIES_PER_HUGE_PAGE * sizeof *identities->log);
    }
}
