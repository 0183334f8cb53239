#include "crypto/lanes/blake2s.h"

#include <endian.h>
#include <string.h>

#include "crypto/lanes/backend.h"
#include "crypto/lanes/lanes.h"

enum { UNKEYED_256_PARAMETERS = 0x01010020 };

static void set_row(struct hash_lane *lane, size_t row, uint32_t word)
{
    memcpy(lane->column + row * HASH_ROW_SIZE, &word, sizeof word);
}

static void start(struct hash_lane *lane)
{
    for (size_t row = 0; row < BLAKE2S_ROWS; row++)
        set_row(lane, row, row < 8 ? blake2s_iv[row] : 0);
    set_row(lane, 0, blake2s_iv[0] ^ UNKEYED_256_PARAMETERS);
}

static void stage_last_block(struct hash_lane *lane, size_t size)
{
    memset(lane->staging, 0, BLAKE2S_BLOCK_SIZE);
    if (size)
        memcpy(lane->staging, lane->job->data + lane->offset, size);
    uint64_t count = (uint64_t)lane->job->size - BLAKE2S_BLOCK_SIZE;
    set_row(lane, BLAKE2S_COUNT_LOW, count);
    set_row(lane, BLAKE2S_COUNT_HIGH, count >> 32);
    set_row(lane, BLAKE2S_FINAL, UINT32_MAX);
    lane->run = lane->staging;
    lane->run_blocks = 1;
    lane->padded = true;
}

static void next_run(struct hash_lane *lane)
{
    size_t left = lane->job->size - lane->offset;
    if (left <= BLAKE2S_BLOCK_SIZE) {
        stage_last_block(lane, left);
        return;
    }
    lane->run = lane->job->data;
    lane->run_blocks = (left - 1) / BLAKE2S_BLOCK_SIZE;
    lane->offset = lane->run_blocks * BLAKE2S_BLOCK_SIZE;
}

static void finish(const struct hash_lane *lane)
{
    for (size_t row = 0; row < 8; row++) {
        uint32_t word;
        memcpy(&word, lane->column + row * HASH_ROW_SIZE, sizeof word);
        word = htole32(word);
        memcpy(lane->job->digest + row * sizeof word, &word, sizeof word);
    }
}

void lanes_blake2s(const struct lanes_hash *jobs, size_t count)
{
    static const struct hash_framing framing = {4, BLAKE2S_BLOCK_SIZE, start, next_run, finish};
    while (count) {
        struct hash_job group[HASH_MAX_JOBS];
        size_t size = 0;
        for (; count && size < HASH_MAX_JOBS; count--, jobs++)
            group[size++] =
                (struct hash_job){.data = jobs->data, .size = jobs->size, .digest = jobs->digest};
        hash_run(&framing, &backend_current()->blake2s, group, size);
    }
}
