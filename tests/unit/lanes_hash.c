#include <criterion/criterion.h>
#include <openssl/evp.h>
#include <sys/mman.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "base/random.h"
#include "crypto/lanes/backend.h"
#include "crypto/lanes/blake2s.h"
#include "crypto/lanes/sha512.h"
#include "lanes_backends.h"

enum { POOL_SIZE = 1 << 16, MAX_JOBS = 300 };

// Random bytes that end at a page which faults when read.
static const uint8_t *pool_end(void)
{
    static uint8_t *pool;
    if (!pool) {
        pool = memory_map(2 * POOL_SIZE);
        random_fill(&(struct random){1}, pool, POOL_SIZE);
        cr_assert(mprotect(pool + POOL_SIZE, POOL_SIZE, PROT_NONE) == 0);
    }
    return pool + POOL_SIZE;
}

static void expect_digest(const EVP_MD *hash, const struct hash_job *job)
{
    uint8_t expected[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool done = EVP_DigestInit(context, hash) &&
                EVP_DigestUpdate(context, job->prefix, job->prefix_size) &&
                EVP_DigestUpdate(context, job->data, job->size) &&
                EVP_DigestFinal(context, expected, &size);
    EVP_MD_CTX_free(context);
    if (!done || memcmp(expected, job->digest, size) != 0)
        cr_assert_fail("%s: %s of %zu + %zu bytes", lanes_backend_name(), EVP_MD_get0_name(hash),
                       job->prefix_size, job->size);
}

static void check_blake2s(const size_t *sizes, size_t count)
{
    struct lanes_hash jobs[MAX_JOBS] = {0};
    uint8_t digests[MAX_JOBS][32] = {0};
    for (size_t i = 0; i < count; i++)
        jobs[i] =
            (struct lanes_hash){sizes[i] ? pool_end() - sizes[i] : NULL, sizes[i], digests[i]};
    lanes_blake2s(jobs, count);
    for (size_t i = 0; i < count; i++)
        expect_digest(
            EVP_blake2s256(),
            &(struct hash_job){.data = jobs[i].data, .size = sizes[i], .digest = digests[i]});
}

static void check_sha512(const size_t *sizes, size_t count, size_t prefix_size)
{
    struct hash_job jobs[HASH_MAX_JOBS] = {0};
    uint8_t digests[HASH_MAX_JOBS][SHA512_SIZE] = {0};
    for (size_t i = 0; i < count; i++)
        jobs[i] =
            (struct hash_job){pool_end() - POOL_SIZE + i, sizes[i] ? pool_end() - sizes[i] : NULL,
                              prefix_size, sizes[i], digests[i]};
    sha512_run(&backend_current()->sha512, jobs, count);
    for (size_t i = 0; i < count; i++)
        expect_digest(EVP_sha512(), &jobs[i]);
}

Test(lanes_hash, every_length_around_the_first_blocks)
{
    static const size_t prefix_sizes[] = {0, 1, 64, 76, 96, 111, 112, 127};
    for_each_backend () {
        for (size_t size = 0; size < 400; size++) {
            // Alone it takes the single kernel, and in company the wide one.
            const size_t sizes[] = {size, size + 1, size + 64, size + 128, size + 129};
            check_blake2s(sizes, 1);
            check_blake2s(sizes, COUNT(sizes));
            for (size_t i = 0; i < COUNT(prefix_sizes); i++) {
                check_sha512(sizes, 1, prefix_sizes[i]);
                check_sha512(sizes, COUNT(sizes), prefix_sizes[i]);
            }
        }
    }
}

Test(lanes_hash, every_count_of_mixed_lengths)
{
    struct random random = {2};
    size_t sizes[MAX_JOBS];
    for_each_backend () {
        for (size_t count = 0; count <= MAX_JOBS; count += count < 34 ? 1 : 19) {
            for (size_t i = 0; i < count; i++)
                sizes[i] = random_below(&random, POOL_SIZE >> random_below(&random, 12));
            check_blake2s(sizes, count);
            check_sha512(sizes, count < HASH_MAX_JOBS ? count : HASH_MAX_JOBS, 76);
        }
    }
}

Test(lanes_hash, the_blake2s_count_carries_at_4_gib)
{
    for_each_backend () {
        _Alignas(HASH_ROW_SIZE) uint32_t state[HASH_ROWS][HASH_ROW_SIZE / 4] = {0};
        const uint8_t *blocks[HASH_MAX_LANES];
        for (size_t i = 0; i < HASH_MAX_LANES; i++)
            blocks[i] = pool_end() - 3 * BLAKE2S_BLOCK_SIZE;
        state[BLAKE2S_COUNT_LOW][1] = -2 * BLAKE2S_BLOCK_SIZE;
        backend_current()->blake2s.wide->compress((uint8_t *)state, blocks, 3);
        cr_assert(state[BLAKE2S_COUNT_HIGH][0] == 0 && state[BLAKE2S_COUNT_HIGH][1] == 1);
        cr_assert(state[BLAKE2S_COUNT_LOW][1] == BLAKE2S_BLOCK_SIZE);
    }
}
