#include "sim/world.h"

#include "base/memory.h"
#include "sim/chance.h"

#define AREA_RADIUS 300e3
#define FRAMES_PER_FLIGHT 8.9 // each second

// The average receiver hears one in SKY_TO_BATCH of what its area transmits.
enum { AREA_RECEIVERS = 1000, SKY_TO_BATCH = 5, LARGEST_TO_AVERAGE = 4 };
enum { SKIES, LOADS, SWINGS, CHOICES };

struct world {
    struct world_plan plan;
    size_t areas;
    struct sky **skies; // by layer, then area; those of the first layer have the stations
    double *loads;      // by layer, then receiver
    double largest;
};

struct world_view {
    const struct world *world;
    struct area_view {
        uint64_t round;
        struct transmissions sent;
    } areas[];
};

// Steps of irrational shares keep the areas apart, however many there are.
static struct geodetic area_centre(size_t area)
{
    return (struct geodetic){55 - fmod(5 + 37.3 * (double)area, 95),
                             remainder(8.5 + 137.508 * (double)area, 360), 150};
}

static struct sky *area_sky(const struct world *world, size_t index)
{
    struct random random = chance_for(chance_for(world->plan.seed, SKIES).state, index);
    struct sky_plan plan = sky_default_plan(random_next(&random));
    plan.centre = area_centre(index % world->areas);
    plan.flight_count = (size_t)ceil(world->plan.receptions * SKY_TO_BATCH / FRAMES_PER_FLIGHT);
    plan.flight_radius = plan.station_radius = AREA_RADIUS;
    plan.first_address = (uint32_t)(1 + index * plan.flight_count);
    plan.station_count = index < world->areas ? world->plan.receivers / world->areas + 1 : 0;
    struct sky *sky = sky_new(&plan);
    for (size_t i = 0; i < plan.station_count; i++)
        memset(sky->stations[i].wanders, 0, sizeof sky->stations[i].wanders);
    return sky;
}

// Capping the largest lowers the average, so it takes a few passes to scale it back.
static void draw_loads(struct world *world)
{
    size_t count = world->plan.receivers * world->plan.layers;
    struct random random = chance_for(world->plan.seed, LOADS);
    world->loads = memory_zeroed(count, sizeof *world->loads);
    for (size_t i = 0; i < count; i++)
        world->loads[i] = exp(chance_normal(&random));
    for (int pass = 0; pass < 10; pass++) {
        double sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += world->loads[i];
        double scale = world->plan.receptions * (double)count / sum;
        for (size_t i = 0; i < count; i++)
            world->loads[i] = fmin(world->loads[i] * scale, world->largest);
    }
}

struct world *world_new(const struct world_plan *plan)
{
    struct world *world = memory_zeroed(1, sizeof *world);
    world->plan = *plan;
    world->areas = plan->receivers < AREA_RECEIVERS ? 1 : plan->receivers / AREA_RECEIVERS;
    world->largest = fmin(plan->receptions * LARGEST_TO_AVERAGE, WORLD_MAX_RECEPTIONS);
    world->skies = memory_zeroed(world->areas * plan->layers, sizeof *world->skies);
    for (size_t i = 0; i < world->areas * plan->layers; i++)
        world->skies[i] = area_sky(world, i);
    draw_loads(world);
    return world;
}

void world_free(struct world *world)
{
    for (size_t i = 0; i < world->areas * world->plan.layers; i++)
        sky_free(world->skies[i]);
    free(world->skies);
    free(world->loads);
    free(world);
}

const struct station *world_station(const struct world *world, size_t receiver)
{
    return &world->skies[receiver % world->areas]->stations[receiver / world->areas];
}

static struct random batch_chance(const struct world *world, int purpose, size_t receiver,
                                  uint64_t round)
{
    return chance_for(chance_for(world->plan.seed, purpose).state,
                      round * world->plan.receivers + receiver);
}

uint32_t world_receptions(const struct world *world, size_t receiver, uint64_t round)
{
    struct random random = batch_chance(world, SWINGS, receiver, round);
    double load = world->loads[round % world->plan.layers * world->plan.receivers + receiver];
    double swing = fmin(load / 10, world->largest - load);
    return (uint32_t)fmax(1, rint(load + chance_between(&random, -swing, swing)));
}

struct world_view *world_view_new(const struct world *world)
{
    struct world_view *view = memory_zeroed(1, sizeof *view + world->areas * sizeof *view->areas);
    view->world = world;
    return view;
}

void world_view_free(struct world_view *view)
{
    for (size_t i = 0; i < view->world->areas; i++)
        free(view->areas[i].sent.items);
    free(view);
}

static const struct transmissions *view_area(struct world_view *view, size_t area, uint64_t round)
{
    const struct world *world = view->world;
    struct area_view *seen = &view->areas[area];
    if (seen->round != round || !seen->sent.items) {
        uint64_t second = round / world->plan.layers;
        sky_transmit(world->skies[round % world->plan.layers * world->areas + area], (double)second,
                     (double)second + 1, &seen->sent);
        seen->round = round;
    }
    return &seen->sent;
}

uint32_t world_listen(struct world_view *view, size_t receiver, uint64_t round, struct buffer *out)
{
    const struct world *world = view->world;
    const struct station *station = world_station(world, receiver);
    const struct transmissions *sent = view_area(view, receiver % world->areas, round);
    struct random random = batch_chance(world, CHOICES, receiver, round);
    uint32_t all = (uint32_t)sent->count, count = world_receptions(world, receiver, round);
    count = count < all ? count : all;
    // One from each of `count` equal stretches of the second.
    for (uint32_t i = 0, first = 0; i < count; i++) {
        uint32_t end = (i + 1) * all / count;
        uint64_t bits = random_next(&random);
        const struct transmission *heard =
            &sent->items[first + ((bits >> 32) * (end - first) >> 32)];
        struct observation observation = {
            .format = heard->size == MODES_LONG ? OBSERVATION_LONG : OBSERVATION_SHORT,
            .signal = (uint8_t)bits,
            .counter = station_counter(station, station_arrival(station, heard)),
            .data = transmission_frame(heard),
        };
        observation_encode(out, &observation);
        first = end;
    }
    return count;
}
