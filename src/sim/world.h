// The world as a relay sees it: very many receivers, of mixed sizes, that hear the same aircraft.
// It is made for volume: a receiver hears a random share of its area's sky, on a noiseless clock.
//
// A receiver fills one batch each round. With several layers, each area has that many skies and
// the rounds take them in turn, so that few receivers carry the traffic of many in true time.
#pragma once

#include "sim/sky.h"

enum { WORLD_MAX_LAYERS = 16, WORLD_MAX_RECEPTIONS = 2390 }; // as many fill 49 KB

struct world_plan {
    uint64_t seed;
    size_t receivers, layers;
    uint32_t receptions; // in the average batch; at most half of WORLD_MAX_RECEPTIONS
};

struct world;
struct world *world_new(const struct world_plan *plan);
void world_free(struct world *world);

const struct station *world_station(const struct world *world, size_t receiver);
// What world_listen gives at most. The sizes are log-normal.
uint32_t world_receptions(const struct world *world, size_t receiver, uint64_t round);

// One thread's copy of what each area transmits. It is quick while the round stays the same.
struct world_view;
struct world_view *world_view_new(const struct world *world);
void world_view_free(struct world_view *view);

// Appends a batch's observations, and returns their count. Given 1,000 receivers or more, about
// 200 hear each transmission.
uint32_t world_listen(struct world_view *view, size_t receiver, uint64_t round, struct buffer *out);
