#include "progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

static const char *shown;
static micros next_at;

void progress_show(const char *step, uint64_t done, uint64_t total)
{
    micros now = clock_now();
    if (step == shown && now < next_at)
        return;
    int terminal = isatty(STDERR_FILENO);
    char of_total[32] = "";
    if (total)
        snprintf(of_total, sizeof of_total, " of %" PRIu64, total);
    fprintf(stderr, "%s: %" PRIu64 "%s%s", step, done, of_total, terminal ? "\033[K\r" : "\n");
    shown = step;
    next_at = now + (terminal ? 250 * MILLISECOND : 10 * SECOND);
}

void progress_clear(void)
{
    if (shown && isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
}
