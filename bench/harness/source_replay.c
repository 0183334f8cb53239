// Feeder f replays receiver f modulo their count; with fewer feeders, each carries several.
#include "base/memory.h"
#include "recording.h"
#include "sim/world.h"
#include "source.h"

struct replay_source {
    struct source source;
    const struct settings *settings;
    struct recording *recording;
    struct world *world; // lends sites to receivers that declared none

    struct take current, upcoming;
    bool has_upcoming;
    size_t copy, copies; // of the current take
    uint64_t drafted;
    struct buffer kept; // the takes that drafts name, each behind its `struct kept_take`
    size_t current_at;
};

struct kept_take {
    uint32_t count, size;
};

static struct receiver_info describe(const struct source *source, size_t feeder)
{
    const struct replay_source *self = (const struct replay_source *)source;
    struct receiver_info info = station_info(world_station(self->world, feeder), 0);
    const struct site *site =
        recording_site(self->recording, feeder % recording_receivers(self->recording));
    info.site = site ? *site : info.site;
    return info;
}

static bool advance(struct replay_source *self)
{
    if (!self->has_upcoming)
        return false;
    self->current = self->upcoming;
    struct span observations = self->current.batch.observations;
    struct kept_take header = {self->current.batch.count, (uint32_t)observations.size};
    self->current_at = self->kept.size;
    buffer_put(&self->kept, &header, sizeof header);
    buffer_put(&self->kept, observations.data, observations.size);

    size_t receivers = recording_receivers(self->recording), feeders = self->source.feeders;
    self->copy = 0;
    self->copies =
        feeders <= receivers ? 1 : (feeders - 1 - self->current.receiver) / receivers + 1;
    self->has_upcoming = recording_next(self->recording, &self->upcoming);
    if (!self->has_upcoming)
        self->upcoming.time = self->current.time + SECOND / (micros)receivers;
    return true;
}

// The copies of a batch are spread evenly over the time until the recording's next one.
static micros due_time(const struct replay_source *self)
{
    if (self->settings->rate)
        return (micros)(self->drafted * SECOND / self->settings->rate);
    micros gap = self->upcoming.time - self->current.time;
    return (self->current.time + gap * (micros)self->copy / (micros)self->copies) /
           (micros)self->settings->speed;
}

static bool next(struct source *source, struct draft *draft)
{
    struct replay_source *self = (struct replay_source *)source;
    if (self->copy == self->copies && !advance(self))
        return false;
    size_t feeder = self->current.receiver + self->copy * recording_receivers(self->recording);
    *draft = (struct draft){(uint32_t)(feeder % source->feeders), due_time(self),
                            self->current.batch.observations.size, self->current_at};
    if (self->settings->seconds && draft->due >= (micros)self->settings->seconds * SECOND)
        return false;
    self->copy++;
    self->drafted++;
    return true;
}

static struct batch compose(struct source *source, size_t worker, const struct draft *draft)
{
    const uint8_t *kept = ((struct replay_source *)source)->kept.data + draft->item;
    struct kept_take header;
    (void)worker;
    memcpy(&header, kept, sizeof header);
    return (struct batch){.count = header.count,
                          .observations = {kept + sizeof header, header.size}};
}

static void forget(struct source *source)
{
    struct replay_source *self = (struct replay_source *)source;
    if (self->current_at)
        buffer_drop_front(&self->kept, self->current_at);
    self->current_at = 0;
}

static void free_source(struct source *source)
{
    struct replay_source *self = (struct replay_source *)source;
    recording_close(self->recording);
    world_free(self->world);
    buffer_free(&self->kept);
    free(self);
}

struct source *source_replay(const struct settings *settings, struct error *error)
{
    struct recording *recording = recording_open(settings->replay, error);
    if (!recording)
        return NULL;
    size_t feeders = settings->feeders ? settings->feeders : recording_receivers(recording);
    struct replay_source *self = memory_new(sizeof *self);
    *self = (struct replay_source){
        {feeders, .describe = describe, .next = next, .compose = compose, .forget = forget,
         .free = free_source},
        settings,
        recording,
        world_new(&(struct world_plan){settings->seed, feeders, .layers = 1, .receptions = 1}),
    };
    self->has_upcoming = recording_next(recording, &self->upcoming);
    return &self->source;
}
