// Where one transmission came from, given when it reached each receiver and roughly how high it
// was. Weighted least squares that leaves out what contradicts the rest. All in metres.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "mlat/plane.h"

enum { MAX_ARRIVALS = 48, LEAST_TO_SEARCH = 4, LEAST_TO_REFINE = 3 };

struct arrival {
    struct ecef position;
    double range;       // the time of arrival as a distance, from any common start
    double noise, bias; // variances: of what changes with each transmission, and what does not
    bool eligible;      // else it is only measured against the solution
    bool discredited;   // so its disagreement casts no doubt

    // Set by a solution:
    bool used;
    double deviations; // how far off it is, in standard deviations
};

struct puzzle {
    struct arrival arrivals[MAX_ARRIVALS];
    size_t count;
    double height, height_variance;
};

struct solution {
    struct ecef position;
    struct ellipse error;
    double lasting; // the part of the error's variance that averaging does not remove
    size_t used;
};

// From nothing: takes four receivers, and fails if two places fit.
bool solver_search(struct puzzle *puzzle, struct solution *solution);
// From a guess with that variance: takes three.
bool solver_refine(struct puzzle *puzzle, struct ecef guess, double variance,
                   struct solution *solution);
