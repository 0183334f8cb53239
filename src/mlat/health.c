#include "mlat/health.h"

#include "mlat/units.h"

#define FIRST_NOISE 60.0
#define LEAST_NOISE 20.0
#define FIRST_EVIDENCE 4.0
#define PROOF 14.0
#define NOISE_MEMORY 100.0
#define WILD_MEMORY 150.0
#define MISFIT_MEMORY 30.0

// Scatter is a fault above both this many nanoseconds and this multiple of the usual.
#define SCATTER_FLOOR 180.0
#define SCATTER_RATIO 3.0
#define SCATTER_CEILING 1000.0
#define WILD_LIMIT 0.12
#define MISFIT_LIMIT 6.0
#define MISFIT_CLIP 25.0
#define LEAST_SCALE 0.25
#define MOST_SCALE 16.0
enum { JUMP_RUN = 6, FAILED_FIT_LIMIT = 4 };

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
    health->wild_share += (health->wild_run - health->wild_share) / WILD_MEMORY;
    health->wild_run = 0;
}

bool health_note_wild(struct health *health)
{
    return ++health->wild_run >= JUMP_RUN;
}

void health_note_fit(struct health *health, double noise)
{
    health->noise = greater(noise, health->noise);
    health->evidence = FIRST_EVIDENCE;
    health->wild_run = health->failed_fits = 0;
}

void health_note_misfit(struct health *health, double deviations)
{
    double misfit = lesser(squared(deviations), MISFIT_CLIP);
    health->misfit += (misfit - health->misfit) / MISFIT_MEMORY;
    double scale = health->scale * (1 + (misfit - 1) / MISFIT_MEMORY);
    health->scale = lesser(greater(scale, LEAST_SCALE), MOST_SCALE);
}

bool health_is_proven(const struct health *health)
{
    return health->evidence >= PROOF;
}

void health_judge(struct health *health, double usual_noise)
{
    // It is harder to come back than to stay, so that a borderline receiver does not flap.
    double margin = health->fault ? 0.5 : 1;
    double scatter = greater(squared(SCATTER_FLOOR), squared(SCATTER_RATIO) * usual_noise);
    if (health->failed_fits >= FAILED_FIT_LIMIT)
        health->fault = FAULT_NO_CLOCK;
    else if (health->misfit > margin * MISFIT_LIMIT)
        health->fault = FAULT_REPLIES;
    else if (!health_is_proven(health))
        return;
    else if (health->wild_share > margin * WILD_LIMIT)
        health->fault = FAULT_WILD;
    else if (health->noise > margin * lesser(scatter, squared(SCATTER_CEILING)))
        health->fault = FAULT_SCATTER;
    else if (!health->fault || health->evidence >= NOISE_MEMORY)
        health->fault = FAULT_NONE;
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
