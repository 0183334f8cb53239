#include "mlat/solver.h"

#include "mlat/quantile.h"

#define OUTLIER_DEVIATIONS 4.5
#define GUESS_DEVIATIONS 6.0
#define LONGEST_STEP 100e3
#define SETTLED 20.0 // after so short a step, the next would be millimetres
#define START_DISTANCE 150e3
#define SAME_PLACE 500.0
// A second place whose misfit is within this of the best one's could as well be the true one.
#define AMBIGUITY 10.0
enum { MOST_STEPS = 25, MOST_OUTLIERS = 8 };
enum { EAST, NORTH, UP, AXES };

// The problem made linear at one place. The time of sending is taken out by centring.
struct linear {
    struct ecef position;
    struct plane plane;
    double slopes[MAX_ARRIVALS][AXES], residuals[MAX_ARRIVALS], weights[MAX_ARRIVALS];
    double total_weight, height_residual;
    double covariance[AXES][AXES];
    double misfit; // the weighted sum of squares
};

static double dot(const double a[AXES], const double b[AXES])
{
    return a[EAST] * b[EAST] + a[NORTH] * b[NORTH] + a[UP] * b[UP];
}

static bool invert(double matrix[AXES][AXES], double inverse[AXES][AXES])
{
    for (int i = 0; i < AXES; i++) {
        const double *a = matrix[(i + 1) % AXES], *b = matrix[(i + 2) % AXES];
        for (int j = 0; j < AXES; j++)
            inverse[i][j] =
                a[(j + 1) % AXES] * b[(j + 2) % AXES] - a[(j + 2) % AXES] * b[(j + 1) % AXES];
    }
    double determinant = dot(matrix[0], inverse[0]);
    if (!(determinant > 1e-12 * matrix[EAST][EAST] * matrix[NORTH][NORTH] * matrix[UP][UP]))
        return false;
    for (int i = 0; i < AXES; i++)
        for (int j = 0; j < AXES; j++)
            inverse[i][j] /= determinant;
    return true;
}

static void linearise(const struct puzzle *puzzle, struct linear *at)
{
    struct plane plane = at->plane = plane_at(at->position);
    double mean_slope[AXES] = {0}, mean_residual = 0, total = 0;
    for (size_t i = 0; i < puzzle->count; i++) {
        const struct arrival *arrival = &puzzle->arrivals[i];
        struct ecef away = ecef_step(at->position, arrival->position, -1);
        double distance = sqrt(ecef_dot(away, away)) + 1e-6, scale = 1 / distance;
        double *slope = at->slopes[i];
        slope[EAST] = ecef_dot(away, plane.east) * scale;
        slope[NORTH] = ecef_dot(away, plane.north) * scale;
        slope[UP] = ecef_dot(away, plane.up) * scale;
        at->residuals[i] = arrival->range - distance;
        total += at->weights[i];
        mean_residual += at->weights[i] * at->residuals[i];
        for (int axis = 0; axis < AXES; axis++)
            mean_slope[axis] += at->weights[i] * slope[axis];
    }
    mean_residual /= total;
    for (int axis = 0; axis < AXES; axis++)
        mean_slope[axis] /= total;
    for (size_t i = 0; i < puzzle->count; i++) {
        at->residuals[i] -= mean_residual;
        for (int axis = 0; axis < AXES; axis++)
            at->slopes[i][axis] -= mean_slope[axis];
    }
    at->total_weight = total;
    at->height_residual = puzzle->height - plane.height;
}

// One step of Gauss and Newton's method.
static bool find_step(const struct puzzle *puzzle, struct linear *at, double step[AXES])
{
    double normal[AXES][AXES] = {[UP][UP] = 1 / puzzle->height_variance};
    double pull[AXES] = {[UP] = at->height_residual / puzzle->height_variance};
    for (size_t i = 0; i < puzzle->count; i++) {
        for (int row = 0; row < AXES; row++) {
            double weighted = at->weights[i] * at->slopes[i][row];
            pull[row] += weighted * at->residuals[i];
            for (int column = 0; column < AXES; column++)
                normal[row][column] += weighted * at->slopes[i][column];
        }
    }
    if (!invert(normal, at->covariance))
        return false;
    for (int axis = 0; axis < AXES; axis++)
        step[axis] = dot(at->covariance[axis], pull);
    return true;
}

static void take_last_step(const struct puzzle *puzzle, struct linear *at, const double step[AXES])
{
    at->position = plane_step(&at->plane, at->position, step[EAST], step[NORTH], step[UP]);
    at->height_residual -= step[UP];
    at->misfit = squared(at->height_residual) / puzzle->height_variance;
    for (size_t i = 0; i < puzzle->count; i++) {
        at->residuals[i] -= dot(at->slopes[i], step);
        at->misfit += at->weights[i] * squared(at->residuals[i]);
    }
}

static bool settle(const struct puzzle *puzzle, struct ecef start, struct linear *at)
{
    at->position = ecef_at_height(start, puzzle->height);
    for (size_t i = 0; i < puzzle->count; i++) {
        const struct arrival *arrival = &puzzle->arrivals[i];
        at->weights[i] = arrival->used ? 1 / (arrival->noise + arrival->bias) : 0;
    }
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        double step[AXES];
        linearise(puzzle, at);
        if (!find_step(puzzle, at, step))
            return false;
        double length = sqrt(dot(step, step));
        if (length < SETTLED) {
            take_last_step(puzzle, at, step);
            return true;
        }
        // From afar the height is held: free, it would swing wildly to absorb the level error.
        double share = lesser(1, LONGEST_STEP / length);
        struct ecef moved =
            plane_step(&at->plane, at->position, share * step[EAST], share * step[NORTH], 0);
        bool far = squared(step[EAST]) + squared(step[NORTH]) > squared(LONGEST_STEP / 10);
        at->position = ecef_at_height(moved, far ? puzzle->height : at->plane.height + step[UP]);
    }
    return false;
}

// Sets every `deviations`, and returns the used arrival with the most.
static struct arrival *worst_arrival(struct puzzle *puzzle, const struct linear *at)
{
    struct arrival *worst = NULL;
    for (size_t i = 0; i < puzzle->count; i++) {
        struct arrival *arrival = &puzzle->arrivals[i];
        const double *slope = at->slopes[i];
        double own = arrival->noise + arrival->bias, of_solution = 1 / at->total_weight;
        for (int axis = 0; axis < AXES; axis++)
            of_solution += slope[axis] * dot(at->covariance[axis], slope);
        // The solution leans towards what it uses.
        double variance = arrival->used ? greater(own - of_solution, own / 100) : own + of_solution;
        arrival->deviations = fabs(at->residuals[i]) / sqrt(variance);
        if (arrival->used && (!worst || arrival->deviations > worst->deviations))
            worst = arrival;
    }
    return worst;
}

static bool is_in_range(const struct puzzle *puzzle, const struct linear *at)
{
    for (size_t i = 0; i < puzzle->count; i++)
        if (puzzle->arrivals[i].used &&
            ecef_distance(puzzle->arrivals[i].position, at->position) > RADIO_RANGE)
            return false;
    return true;
}

static void conclude(const struct puzzle *puzzle, const struct linear *at, size_t used,
                     struct solution *solution)
{
    const double *east = at->covariance[EAST], *north = at->covariance[NORTH];
    double lasting = (squared(east[UP]) + squared(north[UP])) / puzzle->height_variance;
    for (size_t i = 0; i < puzzle->count; i++)
        lasting += puzzle->arrivals[i].bias * squared(at->weights[i]) *
                   (squared(dot(east, at->slopes[i])) + squared(dot(north, at->slopes[i])));
    // A poor fit says that the times are worse than was thought.
    const double prior_freedom = 4;
    double scale = greater(1, (at->misfit + prior_freedom) / ((double)used - 3 + prior_freedom));
    *solution = (struct solution){at->position,
                                  {scale * east[EAST], scale * east[NORTH], scale * north[NORTH]},
                                  lasting,
                                  used};
}

static struct ecef centre_of(const struct puzzle *puzzle, size_t used)
{
    struct ecef centre = {0};
    for (size_t i = 0; i < puzzle->count; i++)
        if (puzzle->arrivals[i].used)
            centre = ecef_step(centre, puzzle->arrivals[i].position, 1 / (double)used);
    return centre;
}

// Settles from the middle of the receivers and from each side of them, and keeps the best.
static bool settle_anywhere(const struct puzzle *puzzle, size_t used, struct linear *best,
                            bool *ambiguous)
{
    static const double STARTS[][2] = {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    struct ecef centre = centre_of(puzzle, used);
    struct plane plane = plane_at(centre);
    double second = INFINITY;
    best->misfit = INFINITY;
    for (size_t i = 0; i < sizeof STARTS / sizeof *STARTS; i++) {
        struct linear at;
        struct ecef start = plane_step(&plane, centre, STARTS[i][0] * START_DISTANCE,
                                       STARTS[i][1] * START_DISTANCE, 0);
        if (!settle(puzzle, start, &at) || !is_in_range(puzzle, &at))
            continue;
        if (best->misfit < INFINITY && ecef_distance(at.position, best->position) > SAME_PLACE)
            second = lesser(second, greater(at.misfit, best->misfit));
        if (at.misfit < best->misfit)
            *best = at;
    }
    *ambiguous = second < best->misfit + AMBIGUITY;
    return best->misfit < INFINITY;
}

// Few receivers can agree by chance, so each that disagrees, eligible or not, takes more to
// outvote.
static bool is_convincing(const struct puzzle *puzzle, size_t used, size_t least)
{
    size_t against = 0;
    for (size_t i = 0; i < puzzle->count; i++)
        against +=
            !puzzle->arrivals[i].discredited && puzzle->arrivals[i].deviations > OUTLIER_DEVIATIONS;
    return used >= least + against;
}

// With no guess, it searches.
static bool solve(struct puzzle *puzzle, const struct ecef *guess, struct solution *solution)
{
    size_t used = 0, least = guess ? LEAST_TO_REFINE : LEAST_TO_SEARCH;
    for (size_t i = 0; i < puzzle->count; i++)
        used += puzzle->arrivals[i].used;
    for (int outliers = 0; outliers <= MOST_OUTLIERS && used >= least; outliers++) {
        struct linear at;
        bool ambiguous = false;
        if (!(guess ? settle(puzzle, *guess, &at) : settle_anywhere(puzzle, used, &at, &ambiguous)))
            return false;
        struct arrival *worst = worst_arrival(puzzle, &at);
        if (worst && worst->deviations > OUTLIER_DEVIATIONS) {
            worst->used = false;
            used--;
            continue;
        }
        conclude(puzzle, &at, used, solution);
        return !ambiguous && is_convincing(puzzle, used, least) && is_in_range(puzzle, &at) &&
               squared(at.height_residual) < squared(OUTLIER_DEVIATIONS) * puzzle->height_variance;
    }
    return false;
}

bool solver_search(struct puzzle *puzzle, struct solution *solution)
{
    for (size_t i = 0; i < puzzle->count; i++)
        puzzle->arrivals[i].used = puzzle->arrivals[i].eligible;
    return solve(puzzle, NULL, solution);
}

bool solver_refine(struct puzzle *puzzle, struct ecef guess, double variance,
                   struct solution *solution)
{
    // Gross errors go first, before they can drag the solution out of reach.
    double sent[MAX_ARRIVALS], eligible[MAX_ARRIVALS];
    size_t count = 0;
    guess = ecef_at_height(guess, puzzle->height);
    for (size_t i = 0; i < puzzle->count; i++) {
        sent[i] = puzzle->arrivals[i].range - ecef_distance(puzzle->arrivals[i].position, guess);
        if (puzzle->arrivals[i].eligible)
            eligible[count++] = sent[i];
    }
    if (count < LEAST_TO_REFINE)
        return false;
    double usual = median(eligible, count);
    for (size_t i = 0; i < puzzle->count; i++) {
        struct arrival *arrival = &puzzle->arrivals[i];
        double expected = 2 * (variance + arrival->noise + arrival->bias) + puzzle->height_variance;
        arrival->used =
            arrival->eligible && squared(sent[i] - usual) < squared(GUESS_DEVIATIONS) * expected;
    }
    return solve(puzzle, &guess, solution);
}
