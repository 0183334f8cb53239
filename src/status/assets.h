// The files in page/, which embed.py builds into the binary.
#pragma once

#include "base/bytes.h"

struct asset {
    const char *path, *type; // the last one's path is NULL
    struct span content;
};

extern const struct asset ASSETS[];
