#include "client/capture_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

enum { SPACE_SIZE = 1 << 20 };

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

size_t capture_reader_next(struct capture_reader *reader, struct capture_entry *entries,
                           size_t most)
{
    size_t count = 0;
    do {
        size_t before = reader->rest.size;
        while (count < most && capture_next(&reader->rest, &entries[count]))
            count++;
        reader->position += before - reader->rest.size;
    } while (count == 0 && read_more(reader));
    reader->cut_off = count || reader->failed ? 0 : reader->rest.size;
    return count;
}

void capture_reader_close(struct capture_reader *reader)
{
    close(reader->descriptor);
    free(reader->space);
    reader->space = NULL;
}
