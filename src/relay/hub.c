#include "relay/hub.h"

#include <sodium.h>
#include <sys/param.h>

#include "relay/shard.h"

enum { PROGRAM_BYTES = 24 << 20, SHARD_BYTES = 24 << 20 };
// About what one entry of each table takes.
enum { IDENTITY_BYTES = 18, VERIFIER_KEY_BYTES = 4800, SIEVE_BYTES = 8 * (MAX_REGION_SETS + 1) };

// The most bits, within the bounds, whose power of two is no more than `count`.
static unsigned bits_within(uint64_t count, unsigned least, unsigned most)
{
    while (most > least && UINT64_C(1) << most > count)
        most--;
    return most;
}

// Peers can fill every table, so together they get under half of what the program leaves.
struct capacities hub_capacities(size_t shard_count, uint64_t memory)
{
    memory -= MIN(PROGRAM_BYTES + shard_count * SHARD_BYTES, memory / 2);
    unsigned identity_bits = shard_count == 1 ? 22 : 21;
    identity_bits = bits_within(memory / 16 / IDENTITY_BYTES / shard_count, 16, identity_bits);
    return (struct capacities){
        .identities = (size_t)1 << identity_bits,
        .receiver_bytes = MIN(memory / 16, 128 << 20),
        .verifier_keys = MIN(memory / 8 / VERIFIER_KEY_BYTES, 49152),
        .sieve_bits = bits_within(memory / 6 / SIEVE_BYTES, 12, 19),
        .rings = shard_count,
    };
}

struct hub *hub_new(size_t shard_count, struct capacities capacities, const struct policy *policy,
                    struct error *error)
{
    struct hub *hub = memory_aligned(sizeof *hub);
    randombytes_buf(hub->owner_seed, sizeof hub->owner_seed);
    sieve_init(&hub->sieve, capacities.sieve_bits);
    pthread_mutex_init(&hub->region_sets.lock, NULL);
    admission_init(&hub->admission);

    capacities.receiver_bytes /= shard_count;
    capacities.verifier_keys /= shard_count;
    for (; hub->shard_count < shard_count; hub->shard_count++) {
        hub->shards[hub->shard_count] = shard_new(hub, hub->shard_count, capacities, policy, error);
        if (!hub->shards[hub->shard_count]) {
            hub_free(hub);
            return NULL;
        }
    }
    return hub;
}

void hub_free(struct hub *hub)
{
    // Mail that was still on its way can cause more.
    for (bool delivered = true; delivered;) {
        delivered = false;
        for (size_t i = 0; i < hub->shard_count; i++)
            delivered |= shard_read_mail(hub->shards[i]);
    }
    for (size_t i = 0; i < hub->shard_count; i++)
        shard_free(hub->shards[i]);
    admission_free(&hub->admission);
    sieve_free(&hub->sieve);
    free(hub);
}

uint64_t hub_hash_signer(const struct hub *hub, const struct key *key)
{
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, key->bytes, KEY_SIZE, hub->owner_seed);
    return hash;
}

struct shard *hub_owner(const struct hub *hub, uint64_t signer_hash)
{
    return hub->shards[(signer_hash >> 32) * hub->shard_count >> 32];
}

struct shard *hub_holder(const struct hub *hub, uint64_t connection_id)
{
    return hub->shards[connection_id % MAX_SHARDS];
}
