#include "feed/source.h"

#include <netinet/tcp.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/log.h"
#include "base/memory.h"
#include "client/backoff.h"
#include "client/dial.h"

// A decoder is near, and every second without it is lost.
#define LONGEST_WAIT (5 * SECOND)
// Some decoders write each reception by itself. Waking for each would cost more than all the rest.
#define REST_BETWEEN_READS (50 * MILLISECOND)

enum { READ_SIZE = 32 << 10 };

struct source {
    uv_loop_t *loop;
    struct source_settings settings;
    struct timer *retry, *rest, *silence;
    struct backoff backoff;
    struct dial *dial;
    struct watch *watch; // NULL unless it is connected
    int descriptor;
    micros connected_at;
    struct error last_failure; // so that a run of the same one is logged once
};

static void retry_later(struct source *source, micros lasted)
{
    micros wait = backoff_next(&source->backoff, lasted, 0);
    timer_once(source->retry, MIN(wait, LONGEST_WAIT));
}

static void disconnect(struct source *source)
{
    watch_free(source->watch);
    source->watch = NULL;
    close(source->descriptor);
    timer_stop(source->rest);
    timer_stop(source->silence);
}

static void lose(struct source *source, const char *why)
{
    const struct source_settings *settings = &source->settings;
    log_warning("lost the %s %s: %s", settings->name, endpoint_text(&settings->endpoint).text, why);
    disconnect(source);
    retry_later(source, clock_now() - source->connected_at);
    settings->ended(settings->context);
}

static void on_silence(void *context)
{
    struct source *source = context;
    struct error why;
    error_format(&why, "silent for %d s", (int)(source->settings.silence_limit / SECOND));
    lose(source, why.text);
}

static void expect_input(struct source *source)
{
    if (source->settings.silence_limit)
        timer_once(source->silence, source->settings.silence_limit);
}

static ssize_t read_once(struct source *source)
{
    uint8_t bytes[READ_SIZE];
    ssize_t size = recv(source->descriptor, bytes, sizeof bytes, 0);
    if (size > 0)
        source->settings.received(source->settings.context, (struct span){bytes, (size_t)size});
    return size;
}

static void on_readable(void *context)
{
    struct source *source = context;
    ssize_t size = read_once(source);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) {
        lose(source, size ? strerror(errno) : "it closed the connection");
        return;
    }
    if (size > 0)
        expect_input(source);
    watch_set(source->watch, size == READ_SIZE ? UV_READABLE : 0);
    timer_once(source->rest, REST_BETWEEN_READS);
}

static void on_rested(void *context)
{
    watch_set(((struct source *)context)->watch, UV_READABLE);
}

// We never write, so nothing else would show that the peer has lost power: this does in a minute.
static void probe_when_idle(int descriptor)
{
    setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, &(int){30}, sizeof(int));
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, &(int){10}, sizeof(int));
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPCNT, &(int){3}, sizeof(int));
}

static void on_dialled(void *context, const struct dial_result *result)
{
    struct source *source = context;
    struct address_text place = endpoint_text(&source->settings.endpoint);
    source->dial = NULL;
    if (result->descriptor < 0) {
        if (strcmp(result->error.text, source->last_failure.text) != 0)
            log_warning("cannot reach the %s %s: %s; trying until it answers",
                        source->settings.name, place.text, result->error.text);
        source->last_failure = result->error;
        retry_later(source, 0);
        return;
    }
    log_info("reading the %s %s", source->settings.name, place.text);
    source->last_failure = (struct error){0};
    source->connected_at = clock_now();
    source->descriptor = result->descriptor;
    probe_when_idle(source->descriptor);
    source->watch = watch_new(source->loop, source->descriptor, on_readable, source);
    watch_set(source->watch, UV_READABLE);
    expect_input(source);
}

static void on_retry(void *context)
{
    struct source *source = context;
    struct dial_target target = {source->settings.endpoint};
    source->dial = dial_start(source->loop, &target, on_dialled, source);
}

struct source *source_new(uv_loop_t *loop, const struct source_settings *settings)
{
    struct source *source = memory_copy(&(struct source){loop, *settings}, sizeof *source);
    source->retry = timer_new(loop, on_retry, source);
    source->rest = timer_new(loop, on_rested, source);
    source->silence = timer_new(loop, on_silence, source);
    timer_once(source->retry, 0);
    return source;
}

void source_free(struct source *source)
{
    if (!source)
        return;
    if (source->watch) {
        read_once(source);
        disconnect(source);
    }
    dial_cancel(source->dial);
    timer_free(source->retry);
    timer_free(source->rest);
    timer_free(source->silence);
    free(source);
}

bool source_is_up(const struct source *source)
{
    return source->watch != NULL;
}
