// `tallyho demo`: a whole network on loopback, with live figures on stdout, until a signal.
#pragma once

#include <stdint.h>

#include "base/error.h"

struct demo_settings {
    uint64_t receivers, aircraft, seed;
    uint64_t seconds; // 0 for no end
};

bool demo_run(const struct demo_settings *settings, struct error *error);
