// The file whose first line is an operator link's password.
#pragma once

#include "base/error.h"
#include "ovx/ovx.h"

enum { SECRET_MIN_LENGTH = 16 };

struct secret {
    size_t size;
    uint8_t bytes[OVX_MAX_PASSWORD];
};

static inline struct span secret_span(const struct secret *secret)
{
    return (struct span){secret->bytes, secret->size};
}

// Refuses a short password, and a file that anyone but its owner may use.
bool secret_load(struct secret *secret, const char *path, struct error *error);
// Writes 256 random bits as text. Never replaces a file.
bool secret_create(const char *path, struct error *error);
void secret_wipe(struct secret *secret);
