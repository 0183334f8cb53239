#include "crypto/lanes/hash.h"

#include <string.h>

struct schedule {
    const struct hash_framing *framing;
    const struct hash_job *waiting[HASH_MAX_JOBS]; // shortest first, taken from the end
    size_t waiting_count;
    struct hash_lane lanes[HASH_MAX_LANES];
    size_t busy_count;
    _Alignas(HASH_ROW_SIZE) uint8_t state[HASH_ROWS * HASH_ROW_SIZE];
};

// For so few, an insertion sort costs a fraction of qsort.
static void enqueue(struct schedule *schedule, const struct hash_job *job)
{
    size_t at = schedule->waiting_count++;
    for (; at && schedule->waiting[at - 1]->size > job->size; at--)
        schedule->waiting[at] = schedule->waiting[at - 1];
    schedule->waiting[at] = job;
}

static void refill(struct schedule *schedule, struct hash_lane *lane)
{
    lane->job = schedule->waiting_count ? schedule->waiting[--schedule->waiting_count] : NULL;
    if (!lane->job)
        return;
    schedule->busy_count++;
    lane->offset = 0;
    lane->padded = false;
    schedule->framing->start(lane);
    schedule->framing->next_run(lane);
}

static void advance(struct schedule *schedule, struct hash_lane *lane, size_t blocks)
{
    lane->run += blocks * schedule->framing->block_size;
    lane->run_blocks -= blocks;
    if (lane->run_blocks)
        return;
    if (!lane->padded) {
        schedule->framing->next_run(lane);
        return;
    }
    schedule->framing->finish(lane);
    schedule->busy_count--;
    refill(schedule, lane);
}

// Runs every lane until the shortest run ends. Idle lanes shadow that one.
static void step(struct schedule *schedule, const struct hash_kernel *kernel)
{
    struct hash_lane *lanes = schedule->lanes;
    const uint8_t *shortest = NULL, *runs[HASH_MAX_LANES];
    size_t blocks = SIZE_MAX, width = kernel->lanes;
    for (size_t i = 0; i < width; i++) {
        if (lanes[i].job && lanes[i].run_blocks < blocks) {
            blocks = lanes[i].run_blocks;
            shortest = lanes[i].run;
        }
    }
    for (size_t i = 0; i < width; i++)
        runs[i] = lanes[i].job ? lanes[i].run : shortest;
    kernel->compress(schedule->state, runs, blocks);
    for (size_t i = 0; i < width; i++)
        if (lanes[i].job)
            advance(schedule, &lanes[i], blocks);
}

void hash_run(const struct hash_framing *framing, const struct hash_engine *engine,
              const struct hash_job *jobs, size_t count)
{
    struct schedule schedule;
    schedule.framing = framing;
    schedule.waiting_count = schedule.busy_count = 0;
    memset(schedule.state, 0, sizeof schedule.state);
    for (size_t i = 0; i < count; i++)
        enqueue(&schedule, &jobs[i]);

    size_t width = engine->wide->lanes;
    for (size_t i = 0; i < width; i++) {
        schedule.lanes[i].column = schedule.state + i * framing->word_size;
        refill(&schedule, &schedule.lanes[i]);
    }
    while (schedule.busy_count >= engine->min_lanes)
        step(&schedule, engine->wide);
    for (struct hash_lane *lane = schedule.lanes; lane < schedule.lanes + width; lane++) {
        while (lane->job) {
            engine->single->compress(lane->column, &lane->run, lane->run_blocks);
            advance(&schedule, lane, lane->run_blocks);
        }
    }
}
