// Allocation that cannot fail: every table and queue is bounded, so running out is fatal.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

_Noreturn void memory_exhausted(void);

// For library calls that can fail only for want of memory.
static inline void memory_require(bool succeeded)
{
    if (!succeeded)
        memory_exhausted();
}

#define MEMORY_RESULT __attribute__((returns_nonnull, warn_unused_result))

MEMORY_RESULT void *memory_new(size_t size);
MEMORY_RESULT void *memory_zeroed(size_t count, size_t size);
MEMORY_RESULT void *memory_resize(void *memory, size_t count, size_t size);
MEMORY_RESULT void *memory_copy(const void *source, size_t size);
// Zeroed and aligned to a cache line.
MEMORY_RESULT void *memory_aligned(size_t size);

enum { CACHE_LINE = 64 };

static inline void memory_prefetch(const void *start, size_t size)
{
    for (size_t at = 0; at < size + CACHE_LINE - 1; at += CACHE_LINE)
        __builtin_prefetch((const char *)start + at);
}

// Zeroed pages for a large table, resident only once touched, and huge where the kernel agrees.
MEMORY_RESULT void *memory_map(size_t size);
// Gives whole pages of a mapping back. They read as zeros again.
void memory_release(void *pages, size_t size);
void memory_unmap(void *pages, size_t size);
