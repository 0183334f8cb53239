#include <pthread.h>
#include <sodium.h>
#include <string.h>

#include "base/memory.h"
#include "crypto/lanes/backend.h"
#include "crypto/lanes/key_cache.h"
#include "crypto/lanes/lanes.h"
#include "crypto/lanes/sha512.h"
#include "crypto/lanes/strict.h"

enum { POINT_SIZE = 32, MAX_LABEL_SIZE = 32, GROUP_SIZE = CURVE_MAX_JOBS };
_Static_assert((int)GROUP_SIZE <= (int)HASH_MAX_JOBS, "a group is hashed in one call");

// A signature that passed the strict rule's checks of its bytes.
struct candidate {
    struct lanes_signature *job;
    uint64_t key_hash;
    uint8_t prefix[2 * POINT_SIZE + MAX_LABEL_SIZE], digest[SHA512_SIZE], k[32];
};

struct verifier {
    struct key_cache *cache;

    // The group in hand. `ordered` and `equations` have the cached keys first.
    size_t count, cached;
    struct candidate candidates[GROUP_SIZE], *ordered[GROUP_SIZE];
    struct curve_equation equations[GROUP_SIZE];
    struct curve_table tables[GROUP_SIZE];
    struct comb_entry windows[GROUP_SIZE][WINDOW_ENTRIES];
};

static _Alignas(64) struct comb_entry base_table[BASE_ENTRIES];

static void prepare(void)
{
    if (sodium_init() < 0)
        abort();
    uint8_t base_point[POINT_SIZE]; // y = 4/5
    memset(base_point, 0x66, sizeof base_point);
    base_point[0] = 0x58;
    curve_scalar.tabulate(&comb_base, &(struct curve_table){base_point, base_table}, 1);
}

struct verifier *verifier_new(size_t max_keys)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    backend_current();
    struct verifier *verifier = memory_zeroed(1, sizeof *verifier);
    verifier->cache = key_cache_new(max_keys);
    return verifier;
}

void verifier_free(struct verifier *verifier)
{
    if (verifier)
        key_cache_free(verifier->cache);
    free(verifier);
}

void verifier_forget_idle(struct verifier *verifier)
{
    key_cache_sweep(verifier->cache);
}

size_t verifier_key_count(const struct verifier *verifier)
{
    return key_cache_count(verifier->cache);
}

bool verifier_has_key(const struct verifier *verifier, const uint8_t *key)
{
    return key_cache_has(verifier->cache, key, key_cache_hash(verifier->cache, key));
}

static void screen(struct verifier *verifier, struct lanes_signature *jobs, size_t count)
{
    verifier->count = 0;
    for (struct lanes_signature *job = jobs; job < jobs + count; job++) {
        job->valid = false;
        if (!strict_allows(job->key, job->signature))
            continue;
        struct candidate *candidate = &verifier->candidates[verifier->count++];
        candidate->job = job;
        candidate->key_hash = key_cache_hash(verifier->cache, job->key);
    }
}

static struct hash_job challenge_job(struct candidate *candidate)
{
    const struct lanes_signature *job = candidate->job;
    size_t label_size = job->label ? strlen(job->label) + 1 : 0;
    if (label_size > MAX_LABEL_SIZE)
        abort();
    memcpy(candidate->prefix, job->signature, POINT_SIZE);
    memcpy(candidate->prefix + POINT_SIZE, job->key, POINT_SIZE);
    if (label_size)
        memcpy(candidate->prefix + 2 * POINT_SIZE, job->label, label_size);
    return (struct hash_job){candidate->prefix, job->message, 2 * POINT_SIZE + label_size,
                             job->size, candidate->digest};
}

// k = SHA-512(R, A, message) modulo the group order.
static void compute_challenges(struct verifier *verifier)
{
    struct hash_job jobs[GROUP_SIZE];
    for (size_t i = 0; i < verifier->count; i++)
        jobs[i] = challenge_job(&verifier->candidates[i]);
    sha512_run(&backend_current()->sha512, jobs, verifier->count);
    for (size_t i = 0; i < verifier->count; i++)
        crypto_core_ed25519_scalar_reduce(verifier->candidates[i].k,
                                          verifier->candidates[i].digest);
}

// Cached keys fill the equations from the front. The others fill them from the back, each with a
// window that is still to be built.
static void write_equations(struct verifier *verifier)
{
    size_t back = verifier->count;
    verifier->cached = 0;
    for (size_t i = 0; i < verifier->count; i++) {
        struct candidate *candidate = &verifier->candidates[i];
        const uint8_t *key = candidate->job->key, *r = candidate->job->signature;
        const struct comb_entry *table = key_cache_find(verifier->cache, key, candidate->key_hash);
        size_t at = table ? verifier->cached++ : --back;
        verifier->ordered[at] = candidate;
        verifier->tables[at] = (struct curve_table){key, verifier->windows[at], .on_curve = true};
        verifier->equations[at] = (struct curve_equation){r, r + POINT_SIZE, candidate->k,
                                                          table ? table : verifier->windows[at]};
    }
}

static const struct curve *curve_for(size_t count)
{
    const struct backend *backend = backend_current();
    return count >= backend->curve_min_lanes ? backend->curve : &curve_scalar;
}

static void cache_new_keys(struct verifier *verifier)
{
    size_t count = 0;
    for (size_t i = verifier->cached; i < verifier->count; i++) {
        const struct candidate *candidate = verifier->ordered[i];
        if (!candidate->job->valid)
            continue;
        const uint8_t *key = candidate->job->key;
        struct comb_entry *table = key_cache_offer(verifier->cache, key, candidate->key_hash);
        if (table)
            verifier->tables[count++] = (struct curve_table){key, table};
    }
    curve_for(count)->tabulate(&comb_key, verifier->tables, count);
}

static void check_group(struct verifier *verifier, struct lanes_signature *jobs, size_t job_count)
{
    screen(verifier, jobs, job_count);
    if (!verifier->count)
        return;
    compute_challenges(verifier);
    write_equations(verifier);
    size_t count = verifier->count, cached = verifier->cached;
    curve_for(count - cached)->tabulate(&comb_window, verifier->tables + cached, count - cached);
    curve_for(count)->check(base_table, verifier->equations, cached, count);
    for (size_t i = 0; i < count; i++)
        verifier->ordered[i]->job->valid =
            verifier->tables[i].on_curve && verifier->equations[i].holds;
    cache_new_keys(verifier);
}

void verifier_check(struct verifier *verifier, struct lanes_signature *jobs, size_t count)
{
    for (size_t first = 0; first < count; first += GROUP_SIZE)
        check_group(verifier, jobs + first,
                    count - first < GROUP_SIZE ? count - first : GROUP_SIZE);
}
