// From the copies of a transmission to an aircraft's track, and from the track to fixes.
#pragma once

#include "mlat/aircraft.h"
#include "mlat/atmosphere.h"
#include "wire/positions.h"

enum outcome {
    OUTCOME_SOLVED,
    OUTCOME_TOO_FEW,       // trusted receivers
    OUTCOME_NO_ALTITUDE,   // yet
    OUTCOME_NO_SOLUTION,   // the times contradict each other, or fit two places
    OUTCOME_POOR_GEOMETRY, // the solution is too uncertain
    OUTCOME_OFF_TRACK,
    OUTCOME_SKIPPED, // late, or too soon after a search that failed
    OUTCOME_END,
};

const char *outcome_name(enum outcome outcome);

// Also notes in each receiver's health how well it agreed.
enum outcome locate(struct aircraft *aircraft, const struct match *match,
                    const struct registry *registry, const struct atmosphere *atmosphere);
// Call after a solution. Succeeds about once a second, while the track is certain enough.
bool locate_fix(struct aircraft *aircraft, struct fix *fix);
