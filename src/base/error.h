// A failure in words for a person: the cause, the bad value and, where known, the cure.
#pragma once

#include <stdbool.h>

struct error {
    char text[512];
};

// The arguments may include `error->text`, to put context around an earlier error.
void error_format(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// For `return error_set(...)` in a function that returns whether it worked.
#define error_set(...) (error_format(__VA_ARGS__), false)
