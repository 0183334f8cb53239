#include "crypto/lanes/sha512.h"

#include "base/bytes.h"

enum { LENGTH_SIZE = 16 };

static void start(struct hash_lane *lane)
{
    static const uint64_t iv[8] = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                                   0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                                   0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};
    for (size_t row = 0; row < 8; row++)
        memcpy(lane->column + row * HASH_ROW_SIZE, &iv[row], sizeof iv[row]);
}

static void pad(struct hash_lane *lane, size_t used)
{
    lane->run_blocks = used + 1 + LENGTH_SIZE > SHA512_BLOCK_SIZE ? 2 : 1;
    size_t end = lane->run_blocks * SHA512_BLOCK_SIZE;
    lane->staging[used] = 0x80;
    memset(lane->staging + used + 1, 0, end - used - 1);
    store_be(lane->staging + end - 8, 8, (uint64_t)lane->offset * 8);
    lane->padded = true;
}

// Copies the first block, which holds the prefix, or the last, which needs padding.
static void stage(struct hash_lane *lane, size_t size)
{
    const struct hash_job *job = lane->job;
    size_t head = lane->offset ? 0 : job->prefix_size;
    if (head)
        memcpy(lane->staging, job->prefix, head);
    if (size > head)
        memcpy(lane->staging + head, job->data + (lane->offset + head - job->prefix_size),
               size - head);
    lane->run = lane->staging;
    lane->run_blocks = 1;
    lane->offset += size;
    if (size < SHA512_BLOCK_SIZE)
        pad(lane, size);
}

static void next_run(struct hash_lane *lane)
{
    const struct hash_job *job = lane->job;
    size_t left = job->prefix_size + job->size - lane->offset;
    if (left < SHA512_BLOCK_SIZE || lane->offset < job->prefix_size) {
        stage(lane, left < SHA512_BLOCK_SIZE ? left : SHA512_BLOCK_SIZE);
        return;
    }
    lane->run = job->data + (lane->offset - job->prefix_size);
    lane->run_blocks = left / SHA512_BLOCK_SIZE;
    lane->offset += lane->run_blocks * SHA512_BLOCK_SIZE;
}

static void finish(const struct hash_lane *lane)
{
    for (size_t row = 0; row < 8; row++) {
        uint64_t word;
        memcpy(&word, lane->column + row * HASH_ROW_SIZE, sizeof word);
        store_be(lane->job->digest + row * sizeof word, sizeof word, word);
    }
}

void sha512_run(const struct hash_engine *engine, const struct hash_job *jobs, size_t count)
{
    static const struct hash_framing framing = {8, SHA512_BLOCK_SIZE, start, next_run, finish};
    hash_run(&framing, engine, jobs, count);
}
