// The two ways in which the cost of `tallyho mlat` is measured, on one capture.
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "trial.h"

struct workload {
    const char *program, *capture;
    const struct sky *sky;
};

struct cost {
    micros cpu; // of the whole process, in the kernel too
    uint64_t peak_memory;
    struct score score;
};

// Runs it with --capture.
bool cost_of_capture(const struct workload *workload, struct cost *cost, struct error *error);
// Runs it behind a relay, to which the capture is sent at its own pace over a link.
bool cost_of_live(const struct workload *workload, struct cost *cost, struct error *error);

// `arguments` end with NULL. Its stdout goes to `output`, and its log nowhere. Fails with -1.
pid_t cost_start(const char *const *arguments, int output, struct error *error);
// Waits for its end, and sets the CPU time. Fails unless it exits with 0.
bool cost_finish(pid_t pid, struct cost *cost, struct error *error);
void cost_note_memory(pid_t pid, struct cost *cost);
