// A sky's stations as feeders, each with its own key and session, in real time.
#pragma once

#include "client/client.h"
#include "sim/sky.h"

struct stations;
// The sky must outlive them. Its second 0 is now.
struct stations *stations_new(uv_loop_t *loop, const struct sky *sky, const struct contact *relay);
// Takes NULL too.
void stations_free(struct stations *stations);
// Each sends what it heard in the last whole second, unless that has been sent.
void stations_tick(struct stations *stations);
size_t stations_connected(const struct stations *stations);
