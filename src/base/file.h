// Small files that must never be seen half written.
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/bytes.h"
#include "base/error.h"

// Appends the file to `out`, with a zero after it outside `size`. On failure errno says why.
bool file_read(const char *path, size_t max_size, struct buffer *out, struct error *error);
// The same for text: UTF-16 with a byte-order mark, as Windows saves it, becomes UTF-8.
bool file_read_text(const char *path, size_t max_size, struct buffer *out, struct error *error);

// Both write with mode 0600, atomically and durably. file_create fails if the file exists.
bool file_replace(const char *path, struct span content, struct error *error);
bool file_create(const char *path, struct span content, struct error *error);

// Locks the file until this process ends. Fails only if another process has done so.
bool file_claim(const char *path);

// On failure errno says why.
bool file_write_all(int descriptor, struct span content);

// The path of `name` in the state folder, which is made if missing: `folder` unless it is NULL,
// else systemd's, else the user's.
bool file_in_state(const char *folder, const char *name, char path[PATH_MAX], struct error *error);
// The same path, with nothing made.
bool file_state_path(const char *folder, const char *name, char path[PATH_MAX],
                     struct error *error);
