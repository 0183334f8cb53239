// How well a receiver's times agree with the others', and whether that makes it faulty.
#pragma once

#include <stdbool.h>

enum fault {
    FAULT_NONE,
    FAULT_NO_CLOCK, // no offset and drift explain its times
    FAULT_SCATTER,  // they stray much more than its neighbours'
    FAULT_WILD,     // a share of them are far off
    FAULT_REPLIES,  // they contradict fixes
    FAULT_END,
};

struct health {
    enum fault fault;
    bool suspect; // it looks faulty, though perhaps on too little evidence to say so
    bool excused;
    unsigned untested; // judgements of a faulty one since the last evidence
    // Against ADS-B:
    double noise; // a variance, in square nanoseconds
    double evidence, wild_share;
    unsigned wild_run, failed_fits;
    // Against fixes: the mean square of its errors, in standard deviations.
    double misfit;
    unsigned solutions; // that it has heard, up to the end of its probation
    // Until ADS-B has proved it, fixes are the only measure: this multiplies its variances.
    double scale;
};

struct health health_new(void);

// `error` is a square. `weight`, up to 1, is how much a measure of noise it is.
void health_note_error(struct health *health, double error, double weight);
// Returns whether so many came in a row that the clock must have jumped.
bool health_note_wild(struct health *health);
void health_note_fit(struct health *health, double noise);
void health_note_failed_fit(struct health *health);
void health_note_solution(struct health *health);
void health_note_misfit(struct health *health, double deviations);
// It took part in a contradiction. Else a receiver thought too good could never be found out.
void health_note_no_solution(struct health *health);

// Whether enough is known to let it into fixes, if it has no fault.
bool health_is_proven(const struct health *health);
// Whether too few replies have tested it, about which it may lie though it is true about ADS-B.
bool health_is_on_probation(const struct health *health);
bool health_contradicts_fixes(const struct health *health);
// Whether nothing speaks against it just now.
bool health_is_sound(const struct health *health);
// A clock that was started from a faulty one goes astray at once. The first time, this wipes the
// record and returns true: the clock should start again.
bool health_excuse_start(struct health *health);
// Once a second: sets `fault`, given the noise that is usual in the network.
void health_judge(struct health *health, double usual_noise);

// For a metric's label, and for a person.
const char *fault_name(enum fault fault);
const char *fault_explanation(enum fault fault);
