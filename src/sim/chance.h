// The distributions that simulations draw from.
#pragma once

#include <math.h>

#include "base/random.h"

// A generator of its own for each `part`, so that parts can be drawn in any order.
static inline struct random chance_for(uint64_t seed, uint64_t part)
{
    struct random mixer = {seed};
    mixer.state = random_next(&mixer) ^ part;
    return (struct random){random_next(&mixer)};
}

static inline double chance_between(struct random *random, double least, double most)
{
    return least + (most - least) * random_unit(random);
}

static inline double chance_sign(struct random *random)
{
    return random_below(random, 2) ? 1 : -1;
}

// With mean 0 and standard deviation 1.
static inline double chance_normal(struct random *random)
{
    double radius = sqrt(-2 * log(1 - random_unit(random)));
    return radius * cos(2 * M_PI * random_unit(random));
}
