#include "beast_file.h"

enum { TICKS_PER_MICRO = 12, FULL_BATCH = 49152 - BATCH_OVERHEAD - 24 };

// A counter that moves further than this has restarted.
#define LONGEST_STEP (10 * SECOND * TICKS_PER_MICRO)

static bool next_reception(struct beast_file *beast, struct observation *observation)
{
    for (;;) {
        enum beast_event event = beast_next(&beast->parser, &beast->rest, observation);
        if (event == BEAST_RECEPTION)
            return true;
        if (event != BEAST_NEEDS_INPUT)
            continue;
        beast->rest =
            (struct span){beast->space, fread(beast->space, 1, sizeof beast->space, beast->file)};
        if (beast->rest.size == 0)
            return false;
    }
}

// Only the highest counter tells the time, since real ones step back and two radios may share a
// port.
static int64_t advance(struct beast_file *beast, uint64_t counter)
{
    int64_t step = (int64_t)(counter - beast->highest);
    if (counter == 0 || (step <= 0 && step > -LONGEST_STEP))
        return 0;
    bool restarted = beast->highest == 0 || step < 0 || step > LONGEST_STEP;
    beast->highest = counter;
    return restarted ? 0 : step;
}

bool beast_file_next(struct beast_file *beast, struct batch *batch, micros *time)
{
    struct observation observation;
    int64_t ticks = 0;
    *batch = (struct batch){0};
    beast->observations.size = 0;
    while (ticks < SECOND * TICKS_PER_MICRO && beast->observations.size < FULL_BATCH &&
           next_reception(beast, &observation)) {
        ticks += advance(beast, observation.counter);
        observation_encode(&beast->observations, &observation);
        batch->count++;
    }
    batch->observations = buffer_span(&beast->observations);
    *time = beast->time;
    beast->time += ticks ? ticks / TICKS_PER_MICRO : SECOND;
    return batch->count > 0;
}
