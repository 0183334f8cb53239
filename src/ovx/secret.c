#include "ovx/secret.h"

#include <errno.h>
#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum { MAX_FILE_SIZE = 64 << 10, RANDOM_BYTES = 32 };

static bool check_mode(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(error, "cannot read %s: %m", path);
    return (status.st_mode & (S_IRWXG | S_IRWXO)) == 0 ||
           error_set(error, "others can read or change the secret %s (mode %04o): run chmod 600 %s",
                     path, status.st_mode & ACCESSPERMS, path);
}

static bool take_first_line(struct secret *secret, const char *text, const char *path,
                            struct error *error)
{
    struct span line = text_trim((struct span){(const uint8_t *)text, strcspn(text, "\r\n")});
    if (text_count_characters(line) < SECRET_MIN_LENGTH)
        return error_set(error,
                         "the password on the first line of %s is too short, %zu characters where "
                         "%d are needed: `tallyho secret FILE` makes a strong one",
                         path, text_count_characters(line), SECRET_MIN_LENGTH);
    if (line.size > sizeof secret->bytes)
        return error_set(error, "the password in %s is over %zu bytes", path, sizeof secret->bytes);
    memcpy(secret->bytes, line.data, secret->size = line.size);
    return true;
}

bool secret_load(struct secret *secret, const char *path, struct error *error)
{
    struct buffer text = {0};
    bool loaded = file_read_text(path, MAX_FILE_SIZE, &text, error);
    if (!loaded && errno == ENOENT)
        error_format(error,
                     "%s; --secret names the relay's secret, and `tallyho secret FILE` "
                     "makes one",
                     error->text);
    loaded = loaded && check_mode(path, error) &&
             take_first_line(secret, (char *)text.data, path, error);
    if (text.data)
        sodium_memzero(text.data, text.capacity);
    buffer_free(&text);
    return loaded;
}

bool secret_create(const char *path, struct error *error)
{
    if (access(path, F_OK) == 0)
        return error_set(error, "%s exists, and a secret is never overwritten: choose another name",
                         path);
    uint8_t random[RANDOM_BYTES];
    char line[2 * RANDOM_BYTES + 1];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(line, sizeof line, random, sizeof random);
    line[sizeof line - 1] = '\n';
    bool saved = file_create(path, (struct span){(uint8_t *)line, sizeof line}, error);
    sodium_memzero(random, sizeof random);
    sodium_memzero(line, sizeof line);
    return saved;
}

void secret_wipe(struct secret *secret)
{
    sodium_memzero(secret, sizeof *secret);
}
