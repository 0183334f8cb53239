#include "bench.h"
bool bench_cost(const struct settings *settings, struct error *error)
{
    (void)settings;
    return error_set(error, "x");
}
