// What the shards share, and the only ways in which they touch each other besides mail.
#pragma once

#include "relay/admission.h"
#include "relay/sieve.h"

enum { MAX_SHARDS = 256 };

// The sizes of the tables, for the whole relay. Tests use small ones.
struct capacities {
    size_t identities; // for each shard
    size_t receiver_bytes;
    size_t verifier_keys;
    unsigned sieve_bits;
    size_t rings;
};

struct hub {
    struct shard *shards[MAX_SHARDS];
    size_t shard_count;
    uint8_t owner_seed[16];
    struct sieve sieve;
    struct region_sets region_sets;
    struct admission admission;
    _Alignas(64) atomic_size_t backlog; // bytes of accepted records that a reader still waits for
};

// With under about 2 GiB of memory, the tables are smaller.
struct capacities hub_capacities(size_t shard_count, uint64_t memory);

// Makes the shards, and starts no threads.
struct hub *hub_new(size_t shard_count, struct capacities capacities, const struct policy *policy,
                    struct error *error);
// Every shard must have finished.
void hub_free(struct hub *hub);

// Seeded. It picks the signer's owning shard.
uint64_t hub_hash_signer(const struct hub *hub, const struct key *key);
struct shard *hub_owner(const struct hub *hub, uint64_t signer_hash);
// The shard that holds a connection.
struct shard *hub_holder(const struct hub *hub, uint64_t connection_id);
