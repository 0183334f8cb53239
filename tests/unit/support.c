#include "support.h"

#include <ftw.h>
#include <sodium.h>
#include <unistd.h>

#include "base/file.h"
#include "crypto/identity.h"

// Criterion gives each test a process, so these are the test's own. LeakSanitizer does not count
// what `kept` points to.
static struct buffer kept;
static char folder[] = "/tmp/tallyho-test-XXXXXX";

__attribute__((constructor)) static void initialize(void)
{
    struct error error;
    if (!crypto_init(&error))
        abort();
}

#if defined(__SANITIZE_THREAD__) && defined(__x86_64__)
// Criterion maps memory at 0x200000000000 + (rand_r() << 24), nearly all of which ThreadSanitizer
// keeps for itself. This steers it to 0x550000000000 and up, which is left to the program.
int rand_r(unsigned *seed)
{
    return 0x350000 + (int)(++*seed % 0x1000);
}
#endif

static void *keep(void *memory)
{
    buffer_put(&kept, &memory, sizeof memory);
    return memory;
}

struct span support_copy(struct span bytes)
{
    return (struct span){keep(memory_copy(bytes.data, bytes.size)), bytes.size};
}

struct span support_unhex(const char *hex)
{
    size_t length = strlen(hex), size;
    uint8_t *bytes = keep(memory_new(length));
    cr_assert_eq(sodium_hex2bin(bytes, length, hex, length, " ", &size, NULL), 0, "%s", hex);
    return support_copy((struct span){bytes, size});
}

const char *support_hex(struct span bytes)
{
    size_t size = 2 * bytes.size + 1;
    return sodium_bin2hex(keep(memory_new(size)), size, bytes.data, bytes.size);
}

const char *support_text(struct span bytes)
{
    char *text = keep(memory_zeroed(bytes.size + 1, 1));
    return bytes.size ? memcpy(text, bytes.data, bytes.size) : text;
}

struct span support_random(struct random *random, size_t size)
{
    uint8_t *bytes = keep(memory_new(size));
    random_fill(random, bytes, size);
    return (struct span){bytes, size};
}

struct span support_mutate(struct random *random, struct span bytes)
{
    struct buffer changed = {0};
    for (uint64_t changes = 1 + random_below(random, 3); changes; changes--) {
        struct span kept_part = span_take(&bytes, random_below(random, bytes.size + 1));
        buffer_put(&changed, kept_part.data, kept_part.size);
        span_take(&bytes, random_below(random, 2));
        if (random_below(random, 4))
            buffer_put_be(&changed, 1, random_next(random));
    }
    if (random_below(random, 4))
        buffer_put(&changed, bytes.data, bytes.size);
    struct span result = support_copy(buffer_span(&changed));
    buffer_free(&changed);
    return result;
}

static const char *join(const char *parent, const char *name)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", parent, name);
    return keep(path.data);
}

struct span support_read(const char *path)
{
    struct buffer content = {0};
    struct error error;
    cr_assert(file_read(path, SIZE_MAX / 2, &content, &error), "%s", error.text);
    return (struct span){keep(content.data), content.size};
}

struct span support_data(const char *name)
{
    static const char DATA[] = "../shared/data";
    if (access(DATA, F_OK) != 0)
        cr_skip_test("%s is absent", DATA);
    return support_read(join(DATA, name));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *support_path(const char *name)
{
    static bool made;
    if (!made) {
        made = mkdtemp(folder) && atexit(remove_folder) == 0;
        cr_assert(made, "cannot make %s", folder);
    }
    return join(folder, name);
}

const char *support_file(const char *name, struct span content)
{
    const char *path = support_path(name);
    struct error error;
    cr_assert(file_replace(path, content, &error), "%s", error.text);
    return path;
}

void assert_bytes_at(const char *file, int line, struct span actual, struct span expected)
{
    if (!span_equal(actual, expected))
        cr_assert_fail("%s:%d: %s should be %s", file, line, support_hex(actual),
                       support_hex(expected));
}

void assert_text_at(const char *file, int line, const char *actual, const char *expected)
{
    cr_assert(actual && strcmp(actual, expected) == 0, "%s:%d: \"%s\" should be \"%s\"", file, line,
              actual ? actual : "(null)", expected);
}

void assert_fails_at(const char *file, int line, bool worked, const struct error *error,
                     const char *part)
{
    cr_assert_not(worked, "%s:%d: should fail with \"%s\"", file, line, part);
    cr_assert(strstr(error->text, part), "%s:%d: \"%s\" lacks \"%s\"", file, line, error->text,
              part);
}
