#include "feed/feeder.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/memory.h"
#include "feed/cache.h"
#include "feed/intake.h"
#include "feed/source.h"
#include "feed/uplinks.h"

// An owner who has just set it up is waiting for this one.
#define FIRST_REPORT_AFTER (5 * SECOND)

struct feeder {
    const struct feeder_settings *settings;
    uv_loop_t loop;
    struct source *beast, *uat;
    struct intake intake;
    struct batcher batcher;
    struct roster roster;
    struct uplinks uplinks;
    struct cache cache;
    struct timer *tick, *report;
    micros reported_at;
};

static void on_beast(void *context, struct span bytes)
{
    struct feeder *feeder = context;
    intake_beast(&feeder->intake, bytes, clock_now());
    uplinks_set_clock(&feeder->uplinks, feeder->intake.beast.counters.clock);
}

static void on_beast_ended(void *context)
{
    intake_end_beast(&((struct feeder *)context)->intake);
}

static void on_uat(void *context, struct span bytes)
{
    intake_uat(&((struct feeder *)context)->intake, bytes, clock_now());
}

static void on_uat_ended(void *context)
{
    intake_end_uat(&((struct feeder *)context)->intake);
}

static void on_sealed(void *uplinks, struct span record)
{
    uplinks_send(uplinks, record, clock_now());
}

static void on_tick(void *context)
{
    struct feeder *feeder = context;
    micros now = clock_now();
    batcher_seal(&feeder->batcher);
    uplinks_tick(&feeder->uplinks, now);
    cache_tick(&feeder->cache, &feeder->roster, now);
}

static void report_source(struct buffer *line, const char *name, const struct source *source,
                          const char *problem)
{
    if (source && !source_is_up(source))
        buffer_printf(line, "; the %s is down", name);
    else if (problem)
        buffer_printf(line, "; the %s is not published, as %s", name, problem);
}

static void on_report(void *context)
{
    struct feeder *feeder = context;
    micros now = clock_now();
    double seconds = (double)(now - feeder->reported_at) / SECOND;
    double rate = (double)feeder->intake.receptions / seconds;
    struct buffer line = {0};
    buffer_printf(&line, "last %.0f s: %.*f receptions/s", seconds, rate < 10 ? 1 : 0, rate);
    if (feeder->batcher.total_dropped)
        buffer_printf(&line, ", %" PRIu64 " dropped by --ceiling", feeder->batcher.total_dropped);
    report_source(&line, "source", feeder->beast, feeder->intake.beast.verdict.problem);
    report_source(&line, "UAT source", feeder->uat, feeder->intake.uat.verdict.problem);
    uplinks_report(&feeder->uplinks, &line);
    log_event(LOG_LEVEL_INFO, (char *)line.data, NULL, 0);
    buffer_free(&line);
    feeder->intake.receptions = feeder->batcher.total_dropped = 0;
    feeder->reported_at = now;
    timer_once(feeder->report, (micros)feeder->settings->report_every_s * SECOND);
}

static void start_relays(struct feeder *feeder, const struct identity *identity)
{
    const struct feeder_settings *settings = feeder->settings;
    struct receiver_info info = settings->info;
    info.software = span_of_text("tallyho " TALLYHO_VERSION);
    roster_init(&feeder->roster, settings->slot_count,
                settings->home.endpoint.port ? &settings->home : NULL, settings->relays.items,
                settings->relays.count);
    cache_load(&feeder->cache, &feeder->roster);
    uplinks_init(&feeder->uplinks, &feeder->loop, identity, &feeder->roster, &feeder->cache, &info);
}

static void start_sources(struct feeder *feeder, const struct identity *identity)
{
    const struct feeder_settings *settings = feeder->settings;
    micros silence_limit = (micros)settings->source_timeout_s * SECOND;
    struct source_settings beast = {"source", settings->source, silence_limit,
                                    on_beast, on_beast_ended,   feeder};
    struct source_settings uat = {"UAT source", settings->uat, 0, on_uat, on_uat_ended, feeder};
    batcher_init(&feeder->batcher, identity, (uint32_t)settings->ceiling, on_sealed,
                 &feeder->uplinks);
    intake_init(&feeder->intake, &feeder->batcher, settings->info.clock);
    feeder->beast = beast.endpoint.port ? source_new(&feeder->loop, &beast) : NULL;
    feeder->uat = uat.endpoint.port ? source_new(&feeder->loop, &uat) : NULL;
}

static void stop(struct feeder *feeder)
{
    timer_free(feeder->tick);
    timer_free(feeder->report);
    source_free(feeder->beast);
    source_free(feeder->uat);
    batcher_seal(&feeder->batcher);
    batcher_free(&feeder->batcher);
    uplinks_free(&feeder->uplinks);
    loop_finish(&feeder->loop);
    cache_close(&feeder->cache, &feeder->roster);
    roster_free(&feeder->roster);
}

void feeder_run(const struct feeder_settings *settings, const struct identity *identity,
                const char *cache_path)
{
    struct feeder *feeder = memory_zeroed(1, sizeof *feeder);
    feeder->settings = settings;
    feeder->reported_at = clock_now();
    snprintf(feeder->cache.path, sizeof feeder->cache.path, "%s", cache_path);
    loop_init(&feeder->loop);
    start_relays(feeder, identity);
    start_sources(feeder, identity);
    feeder->tick = timer_new(&feeder->loop, on_tick, feeder);
    feeder->report = timer_new(&feeder->loop, on_report, feeder);
    timer_every(feeder->tick, SECOND);
    timer_once(feeder->report, MIN(FIRST_REPORT_AFTER, (micros)settings->report_every_s * SECOND));
    loop_run_until_signal(&feeder->loop);
    stop(feeder);
    free(feeder);
}
