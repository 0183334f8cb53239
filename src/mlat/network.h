// The least-squares problem that ties all clocks together. Its unknowns are a step for each clock
// and a time for each beacon; each link says that one clock, stepped, should give one beacon's
// time.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct network_problem;
struct network_problem *network_problem_new(void);
void network_problem_free(struct network_problem *problem);

// Adds an unknown that is expected to be 0 with that weight, and returns its number.
int network_problem_add(struct network_problem *problem, double weight);
// Asks that `error + clock - beacon` be 0. At most one for each pair.
void network_problem_link(struct network_problem *problem, int clock, int beacon, double error,
                          double weight);
// The unknowns by number, or NULL if there are none or the work would be excessive.
const double *network_problem_solve(struct network_problem *problem);
