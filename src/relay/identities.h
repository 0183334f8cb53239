// One shard's slice of the identity table: the BLAKE2s identities of the records that it accepted.
// Only the owner touches it, so it needs no lock. It is a circular log with a hash index: the
// newest entry replaces the oldest, but never one that is under a minute old. After two they
// expire.
#pragma once

#include "base/clock.h"
#include "crypto/identity.h"

#define IDENTITY_LIFETIME MINUTE

struct identities {
    struct identity_entry *log;
    uint32_t *newest; // for each bucket, the serial number of its newest entry
    uint32_t capacity, count, next_serial;
    uint8_t seed[16];
};

// What stands for an identity here: seeded bits, so many that a false match at the world's rate
// is millions of years away.
struct fingerprint {
    uint64_t bucket, mark;
};

// `capacity` is a power of two.
void identities_init(struct identities *identities, size_t capacity);
void identities_free(struct identities *identities);

// Starts fetching its bucket.
struct fingerprint identities_fingerprint(const struct identities *identities, uint8_t kind,
                                          const uint8_t identity[HASH_SIZE]);
bool identities_has(const struct identities *identities, struct fingerprint fingerprint);
// Whether `count` more can be added now.
bool identities_have_room(const struct identities *identities, size_t count, micros now);
void identities_add(struct identities *identities, struct fingerprint fingerprint, micros now);
void identities_expire(struct identities *identities, micros now);
