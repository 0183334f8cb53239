#include "mlat/track.h"

#define FIRST_SPEED 200.0
#define FIRST_ACCELERATION 3.0
// The variance that acceleration gains in a second: in steady flight, and for each unit by which
// the squared bend exceeds what chance gives.
#define STEADY_JERK 0.3
#define TURNING_JERK 30.0
#define BEND_MEMORY 0.75
#define ACCELERATION_LIFE 20.0 // seconds
#define LONGEST_COAST 30.0
#define LONGEST_REWIND 0.5
#define GATE 36.0 // in squared standard deviations

enum { AXES = 2, ORDERS = TRACK_STATES / AXES };

void track_start(struct track *track, nanos time, const struct solution *solution)
{
    struct ellipse error = solution->error;
    *track = (struct track){true, time, solution->position, .lasting = sqrt(solution->lasting),
                            .covariance = {{error.east, error.both}, {error.both, error.north}}};
    for (int axis = 0; axis < AXES; axis++) {
        track->covariance[AXES + axis][AXES + axis] = squared(FIRST_SPEED);
        track->covariance[2 * AXES + axis][2 * AXES + axis] = squared(FIRST_ACCELERATION);
    }
}

// Moves a vector of states on, whose elements lie `stride` apart.
static void advance(double *states, int stride, double time, double fading)
{
    for (int axis = 0; axis < AXES; axis++) {
        double *place = &states[axis * stride], *speed = place + AXES * stride;
        double *acceleration = speed + AXES * stride;
        *place += time * (*speed + time / 2 * *acceleration);
        *speed += time * *acceleration;
        *acceleration *= fading;
    }
}

static void add_jerk(struct track *track, double time)
{
    double bend = squared(track->bend[0]) + squared(track->bend[1]);
    double chance = 2 * AXES * (1 - BEND_MEMORY) / (1 + BEND_MEMORY);
    // Over a long gap a turn may have begun unseen.
    double jerk = STEADY_JERK + TURNING_JERK * greater(bend - chance, 0) + lesser(fabs(time), 3);
    double reach[ORDERS] = {time * time / 2, time, 1};
    for (int row = 0; row < ORDERS; row++)
        for (int column = 0; column < ORDERS; column++)
            for (int axis = 0; axis < AXES; axis++)
                track->covariance[row * AXES + axis][column * AXES + axis] +=
                    jerk * fabs(time) * reach[row] * reach[column] /
                    (2 * ORDERS - 1 - row - column);
}

// Keeps the first two states at zero.
static void recentre(struct track *track, const struct plane *plane)
{
    track->position = plane_step(plane, track->position, track->state[0], track->state[1], 0);
    track->state[0] = track->state[1] = 0;
}

bool track_predict(const struct track *track, nanos time, struct track *predicted)
{
    double elapsed = seconds_of_nanos(time - track->time);
    if (!track->started || elapsed > LONGEST_COAST || elapsed < -LONGEST_REWIND)
        return false;
    *predicted = *track;
    predicted->time = time;
    double fading = 1 / (1 + fabs(elapsed) / ACCELERATION_LIFE);
    double *covariance = (double *)predicted->covariance;
    advance(predicted->state, 1, elapsed, fading);
    for (int i = 0; i < TRACK_STATES; i++)
        advance(covariance + i * TRACK_STATES, 1, elapsed, fading);
    for (int i = 0; i < TRACK_STATES; i++)
        advance(covariance + i, TRACK_STATES, elapsed, fading);
    add_jerk(predicted, elapsed);
    struct plane plane = plane_at(track->position);
    recentre(predicted, &plane);
    return true;
}

// Two numbers that have that covariance, as two that are independent and of variance 1.
static void whiten(struct ellipse covariance, double east, double north, double white[AXES])
{
    double lean = covariance.both / covariance.east;
    white[0] = east / sqrt(covariance.east);
    white[1] = (north - lean * east) / sqrt(covariance.north - lean * covariance.both);
}

static void note_lasting(struct track *track, const struct solution *solution)
{
    double own = track->covariance[0][0] + track->covariance[1][1];
    double gain = lesser(own / (solution->error.east + solution->error.north), 1);
    track->lasting += gain * (sqrt(solution->lasting) - track->lasting);
    track->averaged = 1 - gain;
}

bool track_correct(struct track *track, const struct solution *solution)
{
    double(*covariance)[TRACK_STATES] = track->covariance;
    struct plane plane = plane_at(track->position);
    struct ecef away = ecef_step(solution->position, track->position, -1);
    struct ellipse expected = {covariance[0][0] + solution->error.east,
                               covariance[0][1] + solution->error.both,
                               covariance[1][1] + solution->error.north};
    double surprise[AXES], gains[TRACK_STATES][AXES];
    whiten(expected, ecef_dot(away, plane.east), ecef_dot(away, plane.north), surprise);
    if (!(squared(surprise[0]) + squared(surprise[1]) < GATE))
        return false;
    for (int i = 0; i < TRACK_STATES; i++)
        whiten(expected, covariance[i][0], covariance[i][1], gains[i]);
    for (int i = 0; i < TRACK_STATES; i++) {
        track->state[i] += gains[i][0] * surprise[0] + gains[i][1] * surprise[1];
        for (int j = 0; j < TRACK_STATES; j++)
            covariance[i][j] -= gains[i][0] * gains[j][0] + gains[i][1] * gains[j][1];
    }
    for (int axis = 0; axis < AXES; axis++)
        track->bend[axis] = BEND_MEMORY * track->bend[axis] + (1 - BEND_MEMORY) * surprise[axis];
    track->position = ecef_step(track->position, plane.up, ecef_dot(away, plane.up));
    recentre(track, &plane);
    note_lasting(track, solution);
    return true;
}

double track_variance(const struct track *track)
{
    return track->covariance[0][0] + track->covariance[1][1] +
           track->averaged * squared(track->lasting);
}

double track_speed(const struct track *track)
{
    double sum = 0;
    for (int i = AXES; i < 2 * AXES; i++)
        sum += squared(track->state[i]) + track->covariance[i][i];
    return sqrt(sum);
}
