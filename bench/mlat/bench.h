// The three experiments. Each prints a table.
#pragma once

#include "base/error.h"
#include "score.h"

struct request {
    uint64_t seed, skies, seconds, receivers, heard_by, adsb;
    char *only, *sets, *write, *tallyho;
    const char *folder; // of LocaRDS
};

// Whether --only is absent or lists the name.
bool is_requested(const struct request *request, const char *name);

bool bench_skies(const struct request *request, struct error *error);
bool bench_locards(const struct request *request, struct error *error);
bool bench_cost(const struct request *request, struct error *error);

// The columns that say how large errors are, and how they compare with sigma_m.
#define ERROR_HEADINGS "median    p90    p99   worst  <1 sigma  <2 sigma  <3 sigma"
void print_errors(struct score *score);
