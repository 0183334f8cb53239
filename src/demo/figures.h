// What the demo's subscriber has received, and the view of it.
#pragma once

#include "sim/sky.h"
#include "sub/findings.h"
#include "wire/positions.h"

struct sighting {
    struct fix fix;
    double error; // metres from where the simulation had the aircraft
};

struct figures {
    const struct sky *sky;
    struct checker *checker;
    struct findings total, raw, dedup; // the last two since the last view
    uint64_t signatures;
    micros viewed_at;
    struct sighting *sightings; // the latest for each flight of the sky
};

void figures_init(struct figures *figures, const struct sky *sky);
void figures_free(struct figures *figures);
void figures_take(struct figures *figures, struct span records);

// Both append the rates since the last call: as a panel of lines, or as one line.
void figures_put_panel(struct figures *figures, size_t receivers, struct buffer *out);
void figures_put_line(struct figures *figures, size_t receivers, struct buffer *out);
