// One line on stderr that says how far a step is: redrawn on a terminal, else every few seconds.
#pragma once

#include <stdint.h>

// Cheap to call often, from one thread at a time. `total` is 0 if it is not known.
void progress_show(const char *step, uint64_t done, uint64_t total);
// Call before printing anything else.
void progress_clear(void);
