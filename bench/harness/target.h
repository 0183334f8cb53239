// The relay under test: one that we start, or one that is named.
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/clock.h"
#include "settings.h"

struct target {
    struct contact contact;
    pid_t pid; // 0 if it is not known
    bool started;
    uint16_t metrics_port;
    char folder[PATH_MAX]; // of a relay that we start
};

// `link` is the key that may open a relay link. Call target_close whatever the result.
bool target_open(struct target *target, const struct settings *settings, const struct key *link,
                 struct error *error);
// Stops a relay that we started, and fails unless it exits cleanly. It shows the relay's log then,
// or if `show_log`. Also for a target that is all zeros.
bool target_close(struct target *target, bool show_log, struct error *error);

// Of all its threads, in the kernel too. Both give 0 without a pid.
micros target_cpu(const struct target *target);
uint64_t target_memory(const struct target *target, bool peak);
// How many batches a relay that we started says it has accepted, or -1.
int64_t target_accepted(const struct target *target);
