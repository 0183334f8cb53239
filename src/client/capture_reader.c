#include "client/capture_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

enum { SPACE_SIZE = 1 << 20 };
#define PAST_THE_YEAR_11000_US (UINT64_C(1) << 58)

// Fails at the end of the file, or with `failed` set.
static bool read_more(struct capture_reader *reader)
{
    size_t kept = reader->rest.size;
    memmove(reader->space, reader->rest.data, kept);
    ssize_t size;
    do
        size = read(reader->descriptor, reader->space + kept, SPACE_SIZE - kept);
    while (size < 0 && errno == EINTR);
    reader->rest = (struct span){reader->space, kept + (size > 0 ? (size_t)size : 0)};
    if (size < 0) {
        reader->failed = true;
        error_format(&reader->error, "cannot read %s: %m", reader->path);
    }
    return size > 0;
}

bool capture_reader_open(struct capture_reader *reader, const char *path, struct error *error)
{
    bool piped = strcmp(path, "-") == 0;
    int descriptor = piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set(error, "cannot open %s: %m", path);
    uint8_t *space = memory_new(SPACE_SIZE);
    *reader = (struct capture_reader){piped ? "standard input" : path,
                                      descriptor,
                                      space,
                                      {space},
                                      .position = CAPTURE_HEADER_SIZE};
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        reader->size = (uint64_t)status.st_size;
    while (reader->rest.size < CAPTURE_HEADER_SIZE && read_more(reader))
        continue;
    if (reader->failed)
        *error = reader->error;
    else if (capture_decode_header(&reader->rest, error))
        return true;
    else
        error_format(error, "%s is %s", reader->path, error->text);
    capture_reader_close(reader);
    return false;
}

// `cat` and `>>` leave a header between two entries.
static void skip_headers(struct capture_reader *reader)
{
    while (capture_recognise(reader->rest) &&
           capture_decode_header(&reader->rest, &(struct error){0}))
        reader->position += CAPTURE_HEADER_SIZE;
}

// Nothing marks where an entry begins, so what follows damage would be misread without a sign.
static bool take_entry(struct capture_reader *reader, struct capture_entry *entry)
{
    skip_headers(reader);
    struct span rest = reader->rest;
    if (!capture_next(&rest, entry))
        return false;
    if (entry->record.kind == 0 || entry->arrival_us >= PAST_THE_YEAR_11000_US) {
        reader->failed = true;
        return error_set(&reader->error,
                         "%s is damaged at byte %" PRIu64 ", and was read no further", reader->path,
                         reader->position);
    }
    reader->position += reader->rest.size - rest.size;
    reader->rest = rest;
    return true;
}

size_t capture_reader_next(struct capture_reader *reader, struct capture_entry *entries,
                           size_t most)
{
    size_t count = 0;
    do {
        while (count < most && take_entry(reader, &entries[count]))
            count++;
    } while (count == 0 && !reader->failed && read_more(reader));
    reader->cut_off = count || reader->failed ? 0 : reader->rest.size;
    return count;
}

void capture_reader_close(struct capture_reader *reader)
{
    close(reader->descriptor);
    free(reader->space);
    reader->space = NULL;
}
