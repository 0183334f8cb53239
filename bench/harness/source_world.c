#include "base/memory.h"
#include "cores.h"
#include "sim/chance.h"
#include "sim/world.h"
#include "source.h"

// A relay learns a key over its first few signatures.
enum { WARM_UP_ROUNDS = 3 };

struct world_source {
    struct source source;
    struct world *world;
    double period;  // between one feeder's batches, in microseconds
    double *phases; // of each feeder within the period; ascending
    uint64_t drafted;
    struct {
        _Alignas(64) struct world_view *view;
        struct buffer observations;
    } workers[MAX_WORKERS];
};

static struct receiver_info describe(const struct source *source, size_t feeder)
{
    return station_info(world_station(((const struct world_source *)source)->world, feeder), 0);
}

static bool next(struct source *source, struct draft *draft)
{
    struct world_source *self = (struct world_source *)source;
    if (self->drafted == source->batches)
        return false;
    uint64_t round = self->drafted / source->feeders;
    uint32_t feeder = (uint32_t)(self->drafted++ % source->feeders);
    size_t receptions = world_receptions(self->world, feeder, round);
    *draft = (struct draft){feeder, (micros)(((double)round + self->phases[feeder]) * self->period),
                            receptions * (OBSERVATION_HEADER_SIZE + MODES_LONG), round};
    return true;
}

static struct batch compose(struct source *source, size_t worker, const struct draft *draft)
{
    struct world_source *self = (struct world_source *)source;
    struct buffer *out = &self->workers[worker].observations;
    out->size = 0;
    uint32_t count = world_listen(self->workers[worker].view, draft->feeder, draft->item, out);
    return (struct batch){.count = count, .observations = buffer_span(out)};
}

static void free_source(struct source *source)
{
    struct world_source *self = (struct world_source *)source;
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        world_view_free(self->workers[i].view);
        buffer_free(&self->workers[i].observations);
    }
    world_free(self->world);
    free(self->phases);
    free(self);
}

// Exponential gaps give the sorted phases of receivers that know nothing of each other.
static double *draw_phases(size_t count, uint64_t seed)
{
    struct random random = chance_for(seed, count);
    double *phases = memory_zeroed(count + 1, sizeof *phases), sum = 0;
    for (size_t i = 0; i <= count; i++)
        phases[i] = sum -= log(1 - random_unit(&random));
    for (size_t i = 0; i < count; i++)
        phases[i] /= sum;
    return phases;
}

struct source *source_world(const struct settings *settings)
{
    struct world_source *self = memory_aligned(sizeof *self);
    double each = (double)settings->rate / (double)settings->feeders;
    struct world_plan plan = {settings->seed, settings->feeders,
                              (size_t)fmin(fmax(round(each), 1), WORLD_MAX_LAYERS),
                              (uint32_t)settings->receptions};
    self->world = world_new(&plan);
    self->period = SECOND / each;
    self->phases = draw_phases(settings->feeders, settings->seed);
    for (size_t i = 0; i < MAX_WORKERS; i++)
        self->workers[i].view = world_view_new(self->world);
    uint64_t warm_up_rounds = (uint64_t)fmax(WARM_UP_ROUNDS, round(each));
    self->source = (struct source){
        .feeders = settings->feeders,
        .warm_up = (micros)((double)warm_up_rounds * self->period),
        .batches = warm_up_rounds * settings->feeders + settings->seconds * settings->rate,
        .describe = describe,
        .next = next,
        .compose = compose,
        .free = free_source,
    };
    return &self->source;
}
