#include "mlat/network.h"

#define NCOMPLEX
#include <suitesparse/cs.h>

#include "base/bytes.h"
#include "base/memory.h"

// Receivers hear their neighbourhood, which keeps the factor sparse. This bounds it regardless.
#define MAX_FACTOR_ENTRIES 4e6
enum { MINIMUM_DEGREE_ORDER = 1 };

// The normal equations.
struct network_problem {
    cs_di *upper;                  // as triplets; the diagonal joins them last
    struct buffer diagonal, right; // doubles
    int count;
};

static double *doubles(const struct buffer *buffer)
{
    return (double *)(void *)buffer->data;
}

struct network_problem *network_problem_new(void)
{
    struct network_problem *problem = memory_zeroed(1, sizeof *problem);
    problem->upper = cs_di_spalloc(0, 0, 1024, true, true);
    memory_require(problem->upper);
    return problem;
}

void network_problem_free(struct network_problem *problem)
{
    cs_di_spfree(problem->upper);
    buffer_free(&problem->diagonal);
    buffer_free(&problem->right);
    free(problem);
}

int network_problem_add(struct network_problem *problem, double weight)
{
    buffer_put(&problem->diagonal, &weight, sizeof weight);
    buffer_put(&problem->right, &(double){0}, sizeof(double));
    return problem->count++;
}

void network_problem_link(struct network_problem *problem, int clock, int beacon, double error,
                          double weight)
{
    doubles(&problem->diagonal)[clock] += weight;
    doubles(&problem->diagonal)[beacon] += weight;
    doubles(&problem->right)[clock] -= weight * error;
    doubles(&problem->right)[beacon] += weight * error;
    memory_require(
        cs_di_entry(problem->upper, CS_MIN(clock, beacon), CS_MAX(clock, beacon), -weight));
}

static bool solve_in_place(const cs_di *matrix, double *right)
{
    cs_dis *plan = cs_di_schol(MINIMUM_DEGREE_ORDER, matrix);
    memory_require(plan);
    cs_din *factor = plan->lnz <= MAX_FACTOR_ENTRIES ? cs_di_chol(matrix, plan) : NULL;
    bool solved = factor;
    if (solved) {
        double *ordered = memory_zeroed((size_t)matrix->n, sizeof *ordered);
        cs_di_ipvec(plan->pinv, right, ordered, matrix->n);
        cs_di_lsolve(factor->L, ordered);
        cs_di_ltsolve(factor->L, ordered);
        cs_di_pvec(plan->pinv, ordered, right, matrix->n);
        free(ordered);
    }
    cs_di_nfree(factor);
    cs_di_sfree(plan);
    return solved;
}

const double *network_problem_solve(struct network_problem *problem)
{
    if (problem->count == 0)
        return NULL;
    for (int i = 0; i < problem->count; i++)
        memory_require(cs_di_entry(problem->upper, i, i, doubles(&problem->diagonal)[i]));
    cs_di *matrix = cs_di_compress(problem->upper);
    memory_require(matrix);
    bool solved = solve_in_place(matrix, doubles(&problem->right));
    cs_di_spfree(matrix);
    return solved ? doubles(&problem->right) : NULL;
}
