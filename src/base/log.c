#include "base/log.h"

#include <jansson.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum { MAX_WAITING_BYTES = 1 << 20, LIMIT_BURST = 100 };
#define LIMIT_INTERVAL (100 * MILLISECOND)

static const char *const LEVEL_NAMES[] = {"info", "warning", "error"};
static _Atomic enum log_style current_style;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool running;
    struct buffer waiting;
} writer = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

void log_set_style(enum log_style style)
{
    current_style = style;
}

static void *write_waiting_lines(void *unused)
{
    pthread_mutex_lock(&writer.lock);
    while (writer.running || writer.waiting.size) {
        if (writer.waiting.size == 0) {
            pthread_cond_wait(&writer.changed, &writer.lock);
            continue;
        }
        struct buffer lines = writer.waiting;
        writer.waiting = (struct buffer){0};
        pthread_mutex_unlock(&writer.lock);
        file_write_all(STDERR_FILENO, buffer_span(&lines));
        buffer_free(&lines);
        pthread_mutex_lock(&writer.lock);
    }
    pthread_mutex_unlock(&writer.lock);
    return unused;
}

void log_start_writer(void)
{
    // The writer inherits a full mask, so it never takes a signal that another thread waits for.
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pthread_mutex_lock(&writer.lock);
    writer.running = pthread_create(&writer.thread, NULL, write_waiting_lines, NULL) == 0;
    pthread_mutex_unlock(&writer.lock);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

void log_stop_writer(void)
{
    pthread_mutex_lock(&writer.lock);
    bool was_running = writer.running;
    writer.running = false;
    pthread_cond_signal(&writer.changed);
    pthread_mutex_unlock(&writer.lock);
    struct timespec patience = clock_timespec(clock_unix() + 500 * MILLISECOND);
    if (was_running)
        pthread_timedjoin_np(writer.thread, NULL, &patience);
}

static void emit(struct span line)
{
    pthread_mutex_lock(&writer.lock);
    if (!writer.running)
        file_write_all(STDERR_FILENO, line);
    else if (writer.waiting.size < MAX_WAITING_BYTES)
        buffer_put(&writer.waiting, line.data, line.size);
    pthread_cond_signal(&writer.changed);
    pthread_mutex_unlock(&writer.lock);
}

static void put_json_member(struct buffer *line, const char *name, const char *value)
{
    struct buffer printable = {0};
    text_put_printable(&printable, span_of_text(value));
    json_t *string = json_string((char *)printable.data);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    buffer_printf(line, ",\"%s\":%s", name, quoted ? quoted : "null");
    free(quoted);
    json_decref(string);
    buffer_free(&printable);
}

// Quoted where needed, so that no value can pass for further fields.
static void put_text_field(struct buffer *line, const char *name, const char *value)
{
    const char *quote = !*value || strpbrk(value, " \"") ? "\"" : "";
    buffer_printf(line, " %s=%s", name, quote);
    while (*value) {
        size_t plain = strcspn(value, "\"\\");
        text_put_printable(line, (struct span){(const uint8_t *)value, plain});
        value += plain;
        if (*value)
            buffer_printf(line, "\\%c", *value++);
    }
    buffer_printf(line, "%s", quote);
}

void log_event(enum log_level level, const char *message, const struct log_field *fields,
               size_t count)
{
    enum log_style style = current_style;
    char stamp[32];
    time_t seconds = clock_unix() / SECOND;
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&seconds, &(struct tm){0}));

    struct buffer line = {0};
    bool json = style == LOG_STYLE_JSON;
    if (json) {
        buffer_printf(&line, "{\"time\":\"%s\",\"level\":\"%s\"", stamp, LEVEL_NAMES[level]);
        put_json_member(&line, "message", message);
    } else {
        if (style == LOG_STYLE_TEXT)
            buffer_printf(&line, "%s %s: ", stamp, LEVEL_NAMES[level]);
        else
            buffer_printf(&line, "tallyho: ");
        text_put_printable(&line, span_of_text(message));
    }
    for (size_t i = 0; i < count; i++) {
        if (fields[i].value)
            (json ? put_json_member : put_text_field)(&line, fields[i].name, fields[i].value);
    }
    buffer_printf(&line, json ? "}\n" : "\n");
    emit(buffer_span(&line));
    buffer_free(&line);
}

void log_printf(enum log_level level, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_event(level, message, NULL, 0);
}

bool log_limit_allows(struct log_limit *limit, micros now)
{
    // After a flood, wait for a second's worth, or every other line would report the skipping.
    micros credit = (limit->skipped ? LIMIT_BURST - 10 : LIMIT_BURST) * LIMIT_INTERVAL;
    if (limit->paid_until - now >= credit) {
        limit->skipped++;
        return false;
    }
    limit->paid_until = MAX(limit->paid_until, now) + LIMIT_INTERVAL;
    if (limit->skipped)
        log_warning("%zu lines like the next were left out", limit->skipped);
    limit->skipped = 0;
    return true;
}
