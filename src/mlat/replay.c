#include "mlat/replay.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "client/json.h"
#include "client/progress.h"
#include "mlat/summary.h"

struct printer {
    struct buffer lines;
    int failure; // an errno
};

static void print(void *context, const struct fix *fixes, size_t count, micros now)
{
    (void)now;
    struct printer *printer = context;
    for (size_t i = 0; i < count; i++)
        json_put_fix(&printer->lines, &fixes[i]);
    if (!printer->failure && !file_write_all(STDOUT_FILENO, buffer_span(&printer->lines)))
        printer->failure = errno;
    printer->lines.size = 0;
}

static void run_engine(struct capture_reader *reader, struct printer *printer)
{
    struct engine *engine = engine_new(print, printer);
    struct progress progress = progress_start(!isatty(STDOUT_FILENO));
    struct capture_entry entries[CHECKER_GROUP];
    for (size_t count;
         !printer->failure && (count = capture_reader_next(reader, entries, CHECKER_GROUP));) {
        engine_take(engine, entries, count);
        progress_update(&progress, reader);
    }
    engine_drain(engine);
    progress_end(&progress);
    struct engine_counts counts = engine_count(engine);
    if (!printer->failure)
        engine_log_summary(&counts);
    engine_free(engine);
}

bool replay_capture(const char *path, struct error *error)
{
    struct capture_reader reader;
    if (!capture_reader_open(&reader, path, error))
        return false;
    struct printer printer = {0};
    run_engine(&reader, &printer);
    if (reader.cut_off)
        log_warning("%s ends in an entry that is cut off after %zu bytes", path, reader.cut_off);
    bool read = !reader.failed || error_set(error, "%s", reader.error.text);
    capture_reader_close(&reader);
    buffer_free(&printer.lines);
    // A reader such as `head` has all that it wants.
    if (printer.failure && printer.failure != EPIPE)
        return error_set(error, "cannot write the output: %s", strerror(printer.failure));
    return read;
}
