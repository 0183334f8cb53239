// Lines on stderr, from any thread. Whatever they quote is made printable.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/clock.h"

enum log_level { LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR };

enum log_style {
    LOG_STYLE_BARE, // "tallyho: message", for commands that end by themselves; the default
    LOG_STYLE_TEXT, // with the time and the level
    LOG_STYLE_JSON, // one object a line
};

struct log_field {
    const char *name, *value; // a NULL value is left out
};

void log_set_style(enum log_style style);

void log_event(enum log_level level, const char *message, const struct log_field *fields,
               size_t count);
void log_printf(enum log_level level, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#define log_info(...) log_printf(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(...) log_printf(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(...) log_printf(LOG_LEVEL_ERROR, __VA_ARGS__)

// Guards lines that peers can cause: 100 at once, then 10 a second. All zeros is a fresh one.
struct log_limit {
    micros paid_until;
    size_t skipped;
};

// Whether to write the next line. When lines resume, it first logs how many were skipped.
bool log_limit_allows(struct log_limit *limit, micros now);

// Until log_stop_writer, a thread of its own writes the lines, so that a stalled stderr stalls
// nobody. Past 1 MiB of waiting lines, new ones are lost. Call both while no other thread logs.
void log_start_writer(void);
void log_stop_writer(void);
