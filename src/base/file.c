#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read(const char *path, size_t max_size, struct buffer *out, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(error, "cannot read %s: %m", path);
    size_t start = out->size;
    while (!feof(file) && !ferror(file) && out->size - start <= max_size) {
        uint8_t *room = buffer_reserve(out, BUFSIZ + 1);
        out->size += fread(room, 1, BUFSIZ, file);
    }
    int cause = ferror(file) ? errno : out->size - start > max_size ? EFBIG : 0;
    fclose(file);
    *buffer_reserve(out, 1) = 0;
    errno = cause;
    if (cause == EFBIG)
        return error_set(error, "%s is over %zu bytes: is it the right file?", path, max_size);
    return cause == 0 || error_set(error, "cannot read %s: %m", path);
}

bool file_read_text(const char *path, size_t max_size, struct buffer *out, struct error *error)
{
    size_t start = out->size;
    if (!file_read(path, max_size, out, error))
        return false;
    size_t left = out->size - start, room = 2 * left;
    uint64_t mark = left >= 2 ? load_be(out->data + start, 2) : 0;
    if (mark == 0xfffe || mark == 0xfeff) {
        char *converted = (char *)buffer_reserve(out, room), *to = converted;
        char *from = (char *)out->data + start;
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        if (converter != (iconv_t)-1) {
            iconv(converter, &from, &left, &to, &room);
            iconv_close(converter);
        }
        if (left == 0) {
            out->size = start + (size_t)(to - converted);
            memmove(out->data + start, converted, out->size - start);
            out->data[out->size] = 0;
        }
    }
    errno = EILSEQ;
    return !memchr(out->data + start, 0, out->size - start) ||
           error_set(error, "%s is not text: save it as UTF-8", path);
}

bool file_write_all(int descriptor, struct span content)
{
    while (content.size) {
        ssize_t written = write(descriptor, content.data, content.size);
        if (written < 0 && errno != EINTR)
            return false;
        span_take(&content, written < 0 ? 0 : (size_t)written);
    }
    return true;
}

static void sync_folder_of(char *path)
{
    int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

// `publish` is rename or link: the second never replaces.
static bool write_beside(const char *path, struct span content,
                         int (*publish)(const char *, const char *), struct error *error)
{
    char temporary[PATH_MAX + 8];
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return error_set(error, "cannot write %s: %m", path);
    bool done = file_write_all(file, content) && fsync(file) == 0 && publish(temporary, path) == 0;
    if (!done)
        error_format(error, "cannot write %s: %m", path);
    close(file);
    unlink(temporary);
    sync_folder_of(temporary);
    return done;
}

bool file_replace(const char *path, struct span content, struct error *error)
{
    return write_beside(path, content, rename, error);
}

bool file_create(const char *path, struct span content, struct error *error)
{
    return write_beside(path, content, link, error);
}

bool file_claim(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return true;
    close(file);
    return false;
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool file_state_path(const char *folder, const char *name, char path[PATH_MAX], struct error *error)
{
    const char *below = "";
    if (!folder)
        folder = setting("STATE_DIRECTORY");
    if (!folder && (folder = setting("XDG_STATE_HOME")))
        below = "/tallyho";
    if (!folder && (folder = setting("HOME")))
        below = "/.local/state/tallyho";
    if (!folder)
        return error_set(error, "no home folder to keep state in: pass --state DIR");
    if (folder[0] == '~')
        return error_set(error, "only a shell knows the ~ in %s: write the whole path", folder);
    if (snprintf(path, PATH_MAX, "%s%s/%s", folder, below, name) >= PATH_MAX)
        return error_set(error, "the state folder's name is too long");
    return true;
}

bool file_in_state(const char *folder, const char *name, char path[PATH_MAX], struct error *error)
{
    if (!file_state_path(folder, name, path, error))
        return false;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        if (mkdir(path, 0700) != 0 && errno != EEXIST)
            return error_set(error, "cannot make the state folder %s: %m; pass --state DIR", path);
        *slash = '/';
    }
    return true;
}
