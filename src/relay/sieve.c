#include "relay/sieve.h"

#include <sodium.h>
#include <sys/param.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"

// Each set has a table, so that its two seconds run from its own copy and no set can crowd another.
// One more table remembers whole combinations of sets: a receiver in many sets then costs one probe
// for a repeated message, as a receiver in one does.
//
// An entry is (fingerprint << 20) + expiry in milliseconds. The carry into the fingerprint is
// meant: an old entry never matches again, however long it has lain there.
enum { TABLE_COUNT = MAX_REGION_SETS + 1, COMBINED = MAX_REGION_SETS };
enum { TIME_BITS = 20, TIME_MASK = (1 << TIME_BITS) - 1, BUCKET_SIZE = 8, SHORT_MESSAGE = 14 };
// Shards read the clock at different moments, so an expiry can lie a little beyond the window.
enum { LONGEST_LIFE_MS = 2 * SIEVE_WINDOW_MS };
enum { LOOKAHEAD = 48 };

struct probe {
    _Atomic uint64_t *table;
    uint64_t salt;
    unsigned shift;
    uint64_t now_ms;
};

static size_t tables_size(const struct sieve *sieve)
{
    return ((size_t)TABLE_COUNT << sieve->table_bits) * sizeof *sieve->tables;
}

void sieve_init(struct sieve *sieve, unsigned table_bits)
{
    sieve->table_bits = table_bits;
    sieve->tables = memory_map(tables_size(sieve));
    randombytes_buf(&sieve->seed, sizeof sieve->seed);
}

void sieve_free(struct sieve *sieve)
{
    memory_unmap((void *)sieve->tables, tables_size(sieve));
}

static struct probe probe_for(const struct sieve *sieve, const struct region_set_view *view,
                              uint64_t sets, micros now)
{
    size_t table = sets & (sets - 1) ? COMBINED : (size_t)__builtin_ctzll(sets);
    struct probe probe = {.table = sieve->tables + (table << sieve->table_bits),
                          .shift = 64 - sieve->table_bits,
                          .now_ms = (uint64_t)(now / MILLISECOND)};
    for_each_set (set, sets)
        probe.salt ^= view->salts[set];
    return probe;
}

// A search starts at the hash's home slot, and visits its bucket in the order home ^ 0, 1, 2...
static inline _Atomic uint64_t *slot_of(const struct probe *probe, uint64_t hash, size_t step)
{
    return &probe->table[((hash ^ probe->salt) >> probe->shift) ^ step];
}

static inline uint64_t fingerprint_of(const struct probe *probe, uint64_t hash)
{
    return (hash ^ probe->salt) << TIME_BITS;
}

static inline uint64_t load(_Atomic uint64_t *slot)
{
    return atomic_load_explicit(slot, memory_order_relaxed);
}

// Huge if the entry has expired or is another message's.
static inline uint64_t remaining_life(const struct probe *probe, uint64_t entry, uint64_t hash)
{
    return entry - (fingerprint_of(probe, hash) + probe->now_ms + 1);
}

static inline bool matches(const struct probe *probe, uint64_t entry, uint64_t hash)
{
    return remaining_life(probe, entry, hash) < LONGEST_LIFE_MS;
}

static bool has_expired(const struct probe *probe, uint64_t entry)
{
    return entry == 0 || ((entry - probe->now_ms - 1) & TIME_MASK) >= LONGEST_LIFE_MS;
}

// The expiry of the message's entry, or 0 if it has none. No branch depends on where it lies.
static inline uint64_t find(const struct probe *probe, uint64_t hash)
{
    uint64_t life = UINT64_MAX;
#pragma GCC unroll 8
    for (size_t step = 0; step < BUCKET_SIZE; step++) {
        uint64_t its = remaining_life(probe, load(slot_of(probe, hash, step)), hash);
        life = MIN(life, its);
    }
    return life < LONGEST_LIFE_MS ? probe->now_ms + 1 + life : 0;
}

enum claim { CLAIM_WON, CLAIM_LOST, CLAIM_NO_ROOM };

// Shards that race for one message meet at the same free slot, and one of them wins.
static enum claim claim(const struct probe *probe, uint64_t hash, uint64_t expiry)
{
    for (size_t step = 0; step < BUCKET_SIZE; step++) {
        _Atomic uint64_t *slot = slot_of(probe, hash, step);
        uint64_t entry = load(slot);
        if (has_expired(probe, entry) &&
            atomic_compare_exchange_strong(slot, &entry, fingerprint_of(probe, hash) + expiry))
            return CLAIM_WON;
        if (matches(probe, entry, hash))
            return CLAIM_LOST;
    }
    return CLAIM_NO_ROOM;
}

// Mode S messages are long or short at random, so both take one path with no branch to mispredict:
// 16 bytes, read past the message's end and masked.
static inline uint64_t hash_message(const struct observation *observation, uint64_t seed)
{
    static const uint8_t mask_then_zeros[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                                255, 255, 255, 255, 255, 255, 255, 255};
    struct span data = observation->data;
    if (__builtin_expect(data.size > SHORT_MESSAGE, 0))
        return XXH3_64bits_withSeed(data.data, data.size, seed + observation->format);
    uint64_t block[2], mask[2];
    memcpy(block, data.data - 2, sizeof block); // from its length, whose first byte is zero
    memcpy(mask, mask_then_zeros + SHORT_MESSAGE - data.size, sizeof mask);
    block[0] = (block[0] & mask[0]) | htole64(observation->format);
    block[1] &= mask[1];
    return XXH3_64bits_withSeed(block, sizeof block, seed);
}

// Nearly every message is a repeat that lies in one of its first two slots.
static inline size_t list_if_missing(const struct probe *probe, size_t index, size_t misses,
                                     struct sieve_harvest *harvest)
{
    uint64_t hash = harvest->hashes[index];
    uint64_t first = remaining_life(probe, load(slot_of(probe, hash, 0)), hash);
    uint64_t second = remaining_life(probe, load(slot_of(probe, hash, 1)), hash);
    harvest->misses[misses] = (uint16_t)index;
    return misses + (MIN(first, second) >= LONGEST_LIFE_MS);
}

// Hashes the messages, and looks each up a little later, once its slot has been fetched.
// Returns how many were not found at once: none if they do not all parse.
static size_t list_misses(uint64_t seed, struct probe probe, struct batch batch,
                          struct sieve_harvest *harvest)
{
    const uint8_t *start = batch.observations.data;
    size_t count = 0, misses = 0;
    for (struct observation observation; batch_next(&batch, &observation); count++) {
        uint64_t hash = hash_message(&observation, seed);
        __builtin_prefetch((void *)slot_of(&probe, hash, 0));
        harvest->hashes[count] = hash;
        harvest->offsets[count] = (uint16_t)(observation.data.data - start);
        if (count >= LOOKAHEAD)
            misses = list_if_missing(&probe, count - LOOKAHEAD, misses, harvest);
    }
    for (size_t i = count - MIN(count, LOOKAHEAD); i < count; i++)
        misses = list_if_missing(&probe, i, misses, harvest);
    return batch.count == 0 ? misses : 0;
}

static void keep(struct buffer *kept, const uint8_t *data)
{
    const uint8_t *header = data - OBSERVATION_HEADER_SIZE;
    struct observation bare = {.format = header[0], .data = {data, load_be(data - 2, 2)}};
    observation_encode(kept, &bare);
}

// Returns when the set will pass the message again.
static uint64_t offer(const struct probe *probe, const uint8_t *observations, size_t index,
                      struct buffer *kept, struct sieve_harvest *harvest)
{
    uint64_t hash = harvest->hashes[index], expiry = find(probe, hash);
    if (expiry)
        return expiry;
    expiry = probe->now_ms + SIEVE_WINDOW_MS;
    enum claim claimed = claim(probe, hash, expiry);
    if (claimed == CLAIM_LOST)
        return find(probe, hash);
    keep(kept, observations + harvest->offsets[index]);
    harvest->kept_count++;
    harvest->overflows += claimed == CLAIM_NO_ROOM;
    return expiry;
}

static void offer_misses(struct probe probe, const uint8_t *observations, size_t misses,
                         struct buffer *kept, struct sieve_harvest *harvest)
{
    for (size_t i = 0; i < misses + LOOKAHEAD; i++) {
        if (i < misses)
            __builtin_prefetch((void *)slot_of(&probe, harvest->hashes[harvest->misses[i]], 0));
        if (i < LOOKAHEAD)
            continue;
        size_t miss = i - LOOKAHEAD;
        uint64_t expiry = offer(&probe, observations, harvest->misses[miss], kept, harvest);
        harvest->earliest[miss] = MIN(harvest->earliest[miss], expiry);
    }
}

// Leaves only those that are in no slot of their bucket.
static size_t confirm_misses(struct probe probe, size_t listed, struct sieve_harvest *harvest)
{
    size_t misses = 0;
    for (size_t i = 0; i < listed; i++) {
        harvest->misses[misses] = harvest->misses[i];
        harvest->earliest[misses] = UINT64_MAX;
        misses += !find(&probe, harvest->hashes[harvest->misses[i]]);
    }
    return misses;
}

void sieve_batch(const struct sieve *sieve, const struct region_set_view *view, uint64_t sets,
                 struct batch batch, micros now, struct sieve_harvest *harvest)
{
    if (!sets)
        return;
    struct probe all = probe_for(sieve, view, sets, now);
    size_t misses = confirm_misses(all, list_misses(sieve->seed, all, batch, harvest), harvest);
    for_each_set (set, misses ? sets : 0)
        offer_misses(probe_for(sieve, view, UINT64_C(1) << set, now), batch.observations.data,
                     misses, &harvest->kept[set], harvest);
    bool several = sets & (sets - 1);
    for (size_t i = 0; several && i < misses; i++) {
        if (harvest->earliest[i] > all.now_ms)
            claim(&all, harvest->hashes[harvest->misses[i]], harvest->earliest[i]);
    }
}
