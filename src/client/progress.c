#include "client/progress.h"

#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"
#define REDRAW_EVERY (200 * MILLISECOND)
#define LOG_EVERY (10 * SECOND)

struct progress progress_start(bool may_redraw)
{
    micros now = clock_now();
    bool redraws = may_redraw && isatty(STDERR_FILENO);
    return (struct progress){now, now + (redraws ? REDRAW_EVERY : SECOND), redraws};
}

void progress_update(struct progress *progress, const struct capture_reader *reader)
{
    micros now = clock_now();
    if (now < progress->due)
        return;
    double done = (double)reader->position / 1e6, size = (double)reader->size / 1e6;
    double rate = done / (double)(now - progress->started) * SECOND;
    char share[80] = "";
    if (size >= done)
        snprintf(share, sizeof share, " of %.0f (%.0f%%), %.0f s left", size, 100 * done / size,
                 (size - done) / rate);
    fprintf(stderr, "%stallyho: read %.0f MB%s, at %.0f MB/s%s",
            progress->redraws ? CLEAR_LINE : "", done, share, rate, progress->redraws ? "" : "\n");
    progress->due = now + (progress->redraws ? REDRAW_EVERY : LOG_EVERY);
    progress->shown = true;
}

void progress_end(const struct progress *progress)
{
    if (progress->shown && progress->redraws)
        fputs(CLEAR_LINE, stderr);
}
