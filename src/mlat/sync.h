// Clock synchronisation. A beacon is a transmission from a known place: an ADS-B position. Each
// round judges every receiver against the beacons since the last, and corrects all clocks at once.
#pragma once

#include "mlat/atmosphere.h"
#include "mlat/registry.h"

enum { MAX_BEACON_COPIES = 512 };

struct sync;
struct sync *sync_new(struct registry *registry, struct atmosphere *atmosphere);
void sync_free(struct sync *sync);

// At most MAX_BEACON_COPIES, from distinct receivers.
void sync_add_beacon(struct sync *sync, struct ecef origin, double height_variance,
                     const struct copy *copies, size_t count);
// About once a second.
void sync_round(struct sync *sync, micros now);
