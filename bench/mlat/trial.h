// An engine run against a scene, with its fixes scored.
#pragma once

#include "mlat/engine.h"
#include "scene.h"
#include "score.h"

struct trial {
    struct scene *scene;
    struct engine *engine;
    struct score *score;
    struct buffer fixes; // all of them, as struct fix
};

void trial_begin(struct trial *trial, const struct sky_plan *plan, struct score *score);
void trial_play(struct trial *trial, int seconds);
// Scores coverage and the verdicts on receivers too.
void trial_end(struct trial *trial);

// `start` is the Unix time at which the sky's second 0 was played.
void score_sky_fix(struct score *score, const struct sky *sky, micros start, const struct fix *fix,
                   micros published);
// Takes capture entries without a header.
void engine_take_all(struct engine *engine, struct span entries);
