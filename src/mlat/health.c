#include "mlat/health.h"

#include "mlat/units.h"

#define FIRST_NOISE 60.0
#define MOST_FIRST_NOISE 300.0 // beyond it, the blame may well lie with whom it followed
#define LEAST_NOISE 20.0
#define FIRST_EVIDENCE 4.0
#define PROOF 14.0
#define PROOF_OF_FAULT 50.0
#define NOISE_MEMORY 100.0

#define MISFIT_MEMORY 30.0

// Scatter is a fault above both this many nanoseconds and this multiple of the usual.
#define SCATTER_FLOOR 180.0
#define SCATTER_RATIO 3.0
#define SCATTER_CEILING 1000.0
#define WILD_LIMIT 0.12
#define MISFIT_LIMIT 6.0
#define MISFIT_CLIP 25.0
#define LEAST_SCALE 1.0
#define SCALE_AFTER_FAILURE 1.2
#define MOST_SCALE 16.0
enum { JUMP_RUN = 6, FAILED_FIT_LIMIT = 4, AMNESTY_JUDGEMENTS = 300, PROBATION = 12 };

struct health health_new(void)
{
    return (struct health){.noise = squared(FIRST_NOISE), .evidence = FIRST_EVIDENCE, .scale = 1};
}

void health_note_error(struct health *health, double error, double weight)
{
    health->evidence = lesser(health->evidence + weight, NOISE_MEMORY);
    health->noise += (error - health->noise) * weight / health->evidence;
    health->noise = greater(health->noise, squared(LEAST_NOISE));
    // A run counts only once it ends: one that goes on is a jump, which honest receivers have.
    health->wild_share += (health->wild_run - health->wild_share) / (PROOF + health->evidence);
    health->wild_run = health->untested = 0;
}

bool health_note_wild(struct health *health)
{
    health->wild_run += health->wild_run < JUMP_RUN;
    health->untested = 0;
    return health->wild_run == JUMP_RUN;
}

void health_note_fit(struct health *health, double noise)
{
    health->noise = greater(lesser(noise, squared(MOST_FIRST_NOISE)), health->noise);
    health->evidence = FIRST_EVIDENCE / 2;
    health->wild_run = health->failed_fits = 0;
}

void health_note_failed_fit(struct health *health)
{
    health->failed_fits++;
    health->untested = 0;
}

void health_note_solution(struct health *health)
{
    health->solutions += health->solutions < PROBATION;
}

void health_note_misfit(struct health *health, double deviations)
{
    health->untested = 0;
    double misfit = lesser(squared(deviations), MISFIT_CLIP);
    health->misfit += (misfit - health->misfit) / MISFIT_MEMORY;
    double scale = health->scale * (1 + (misfit - 1) / MISFIT_MEMORY);
    health->scale = lesser(greater(scale, LEAST_SCALE), MOST_SCALE);
}

void health_note_no_solution(struct health *health)
{
    health->scale = lesser(health->scale * SCALE_AFTER_FAILURE, MOST_SCALE);
}

bool health_is_proven(const struct health *health)
{
    return health->evidence >= PROOF;
}

bool health_is_on_probation(const struct health *health)
{
    return health->solutions < PROBATION;
}

static enum fault suspicion_of(const struct health *health, double usual_noise)
{
    // It is harder to come back than to stay, so that a borderline receiver does not flap.
    double margin = health->fault ? 0.5 : 1;
    double scatter = greater(squared(SCATTER_FLOOR), squared(SCATTER_RATIO) * usual_noise);
    if (health->failed_fits >= FAILED_FIT_LIMIT)
        return FAULT_NO_CLOCK;
    if (health->misfit > margin * MISFIT_LIMIT)
        return FAULT_REPLIES;
    if (health->wild_share > margin * WILD_LIMIT)
        return FAULT_WILD;
    return health->noise > margin * lesser(scatter, squared(SCATTER_CEILING)) ? FAULT_SCATTER
                                                                              : FAULT_NONE;
}

bool health_excuse_start(struct health *health)
{
    if (health->excused || health->evidence >= PROOF_OF_FAULT ||
        health->noise < squared(SCATTER_CEILING) || health->fault)
        return false;
    *health = health_new();
    return health->excused = true;
}

void health_judge(struct health *health, double usual_noise)
{
    // If all were left out, none could ever be put to the test again.
    if (health->fault && ++health->untested > AMNESTY_JUDGEMENTS)
        *health = health_new();
    enum fault suspicion = suspicion_of(health, usual_noise);
    health->suspect = suspicion;
    bool certain = suspicion == FAULT_NO_CLOCK || suspicion == FAULT_REPLIES ||
                   health->evidence >= (suspicion ? PROOF_OF_FAULT : NOISE_MEMORY);
    if (certain || (health->fault == FAULT_REPLIES && !suspicion))
        health->fault = suspicion;
}

bool health_contradicts_fixes(const struct health *health)
{
    return health->misfit >= MISFIT_LIMIT / 2;
}

bool health_is_sound(const struct health *health)
{
    return !health->fault && !health->suspect && health->wild_run < 2 &&
           !health_contradicts_fixes(health);
}

static const struct {
    const char *name, *explanation;
} FAULTS[FAULT_END] = {
    [FAULT_NONE] = {"none", "its times agree with the others'"},
    [FAULT_NO_CLOCK] = {"no_clock", "no steady clock explains its times: its site is far off, or "
                                    "its counters are mixed, false or not of the declared kind"},
    [FAULT_SCATTER] = {"scatter", "its times stray far more than the others': its site is wrong, "
                                  "or its counters are noisy"},
    [FAULT_WILD] = {"wild", "some of its times are far off: it mixes two clocks, or its site or "
                            "its counters are false"},
    [FAULT_REPLIES] = {"replies", "its times contradict the others' fixes: its counters or its "
                                  "site are false"},
};

const char *fault_name(enum fault fault)
{
    return FAULTS[fault].name;
}

const char *fault_explanation(enum fault fault)
{
    return FAULTS[fault].explanation;
}
