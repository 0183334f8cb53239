// What fuzz targets share.
#pragma once

#include "base/bytes.h"
#include "base/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// The fuzzer reports the line of a property that does not hold.
static inline void require(bool holds)
{
    if (!holds)
        abort();
}

// The input up to its first zero. The caller frees it.
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    return memcpy(memory_zeroed(size + 1, 1), data, size);
}
