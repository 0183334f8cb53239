#include "base/memory.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void memory_exhausted(void)
{
    fputs("tallyho: out of memory; allow the process more, or lower its limits\n", stderr);
    _exit(1);
}

static void *checked(void *memory)
{
    memory_require(memory != NULL);
    return memory;
}

void *memory_new(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *memory_zeroed(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size));
}

void *memory_copy(const void *source, size_t size)
{
    return size ? memcpy(memory_new(size), source, size) : memory_new(0);
}

void *memory_aligned(size_t size)
{
    size_t lines = size / CACHE_LINE + 1;
    return memset(checked(aligned_alloc(CACHE_LINE, lines * CACHE_LINE)), 0, size);
}

void *memory_map(size_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    memory_require(pages != MAP_FAILED);
    madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void memory_release(void *pages, size_t size)
{
    madvise(pages, size, MADV_DONTNEED);
}

void memory_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}
