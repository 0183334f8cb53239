// The formats in which `sub` and `inspect` write what they have checked.
#pragma once

#include "wire/capture.h"
#include "wire/form.h"

#define FORMAT_NAMES "json, beast, avr, uat, sbs or capture"

struct format {
    const char *name;
    uint8_t streams; // those that it can show
    bool binary;
    // Appends what it can show of a signed form.
    void (*put)(struct buffer *out, const struct capture_entry *entry, const struct form *form);
    // Either may be NULL.
    void (*put_start)(struct buffer *out), (*put_keep_alive)(struct buffer *out);
    bool keeps_faulty; // it also takes what the checker did not accept, as evidence
};

// In either case. NULL if there is none.
const struct format *format_named(const char *name);
