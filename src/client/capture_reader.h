// Streams a capture of any size from a file or a pipe, in a fixed amount of memory.
#pragma once

#include "wire/capture.h"

struct capture_reader {
    const char *path;
    int descriptor;
    uint8_t *space;
    struct span rest;
    uint64_t size;     // of a regular file; otherwise 0
    uint64_t position; // the bytes taken so far
    // Once capture_reader_next has returned 0:
    size_t cut_off; // the bytes of a last entry that is not whole
    bool failed;    // reading failed or the file is damaged, and `error` says why
    struct error error;
};

// `path` must outlive the reader; "-" is standard input. On failure there is nothing to close.
bool capture_reader_open(struct capture_reader *reader, const char *path, struct error *error);
// Gives up to `most` entries, which last until the next call, or 0 at the end.
size_t capture_reader_next(struct capture_reader *reader, struct capture_entry *entries,
                           size_t most);
void capture_reader_close(struct capture_reader *reader);
