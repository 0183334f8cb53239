// What unit tests share. crypto_init has been called before any test runs.
#pragma once

#include <criterion/criterion.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"

// The bytes of a string literal, zeros included.
#define BYTES(literal) ((struct span){(const uint8_t *)(literal), sizeof(literal) - 1})

// Every span and text returned here lasts until the test ends. Each has an allocation of exactly
// its size, so ASan sees a read past its end.
struct span support_copy(struct span bytes);
// Spaces may stand between bytes.
struct span support_unhex(const char *hex);
const char *support_hex(struct span bytes);
// With a zero after it.
const char *support_text(struct span bytes);
struct span support_random(struct random *random, size_t size);
// `bytes` with a few changed, put in or cut off: input for a parser's property test.
struct span support_mutate(struct random *random, struct span bytes);

// The whole file, with a zero after it.
struct span support_read(const char *path);
// A file under ../shared/data, with a zero after it. Skips the test if that folder is absent.
struct span support_data(const char *name);
// A path in a folder of the test's own, which is removed when the test ends.
const char *support_path(const char *name);
// Writes `content` there with mode 0600, and returns the path.
const char *support_file(const char *name, struct span content);

void assert_bytes_at(const char *file, int line, struct span actual, struct span expected);
void assert_text_at(const char *file, int line, const char *actual, const char *expected);
void assert_fails_at(const char *file, int line, bool worked, const struct error *error,
                     const char *part);
#define assert_bytes(...) assert_bytes_at(__FILE__, __LINE__, __VA_ARGS__)
#define assert_text(...) assert_text_at(__FILE__, __LINE__, __VA_ARGS__)
// A call failed, and its error holds `part`.
#define assert_fails(...) assert_fails_at(__FILE__, __LINE__, __VA_ARGS__)
#define assert_contains(text, part) cr_assert(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)
