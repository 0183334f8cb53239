#include "sub/output.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"

// Little enough to be still in the cache when the kernel copies it.
enum { FLUSH_SIZE = 128 << 10 };

bool output_open(struct output *output, const struct format *format, struct error *error)
{
    if (format->binary && isatty(STDOUT_FILENO))
        return error_set(error, "--format %s is binary: send it to a file or a pipe", format->name);
    *output = (struct output){format, .written_at = clock_now()};
    if (format->put_start)
        format->put_start(&output->waiting);
    return true;
}

void output_put(struct output *output, const struct capture_entry *entry,
                const struct checked *checked)
{
    if (checked->verdict == VERDICT_ACCEPTED ||
        (checked->verdict != VERDICT_UNSIGNED && output->format->keeps_faulty))
        output->format->put(&output->waiting, entry, &checked->form);
    if (output->waiting.size >= FLUSH_SIZE)
        output_flush(output);
}

bool output_flush(struct output *output)
{
    if (output->waiting.size && !output->failure) {
        if (!file_write_all(STDOUT_FILENO, buffer_span(&output->waiting)))
            output->failure = errno;
        output->written_at = clock_now();
    }
    output->waiting.size = 0;
    return !output->failure;
}

bool output_close(struct output *output, struct error *error)
{
    output_flush(output);
    buffer_free(&output->waiting);
    return !output->failure || output->failure == EPIPE ||
           error_set(error, "cannot write the output: %s", strerror(output->failure));
}
