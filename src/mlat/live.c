#include "mlat/live.h"

#include "client/client.h"
#include "mlat/metrics.h"
#include "mlat/summary.h"

#define FIRST_SUMMARY MINUTE
#define SUMMARY_INTERVAL (10 * MINUTE)

struct live {
    const struct live_settings *settings;
    uv_loop_t loop;
    struct client *client;
    struct timer *tick;
    struct engine *engine;
    struct engine_metrics *metrics;
    struct engine_snapshot snapshot;
    struct chain chain;
    // Records wait here, as a capture, until they fill the verifier's lanes or a tick comes.
    struct buffer gathered;
    size_t gathered_count;
    struct buffer record;
    micros snapshot_due, summary_due;
    struct error *error;
    bool failed;
};

enum { GATHER_RECORDS = 32 };

static void publish(void *context, const struct fix *fixes, size_t count, micros now)
{
    struct live *live = context;
    struct chain next = live->chain;
    live->record.size = 0;
    positions_encode(&live->record, (uint64_t)(now / MILLISECOND), fixes, count, &next,
                     live->settings->identity);
    if (client_send(live->client, buffer_span(&live->record)))
        live->chain = next;
    else
        live->snapshot.unsent += count;
}

static void take_gathered(struct live *live)
{
    struct capture_entry entries[GATHER_RECORDS];
    struct span rest = buffer_span(&live->gathered);
    size_t count = 0;
    while (count < GATHER_RECORDS && capture_next(&rest, &entries[count]))
        count++;
    engine_take(live->engine, entries, count);
    live->gathered.size = live->gathered_count = 0;
}

static void on_received(void *context, struct span records)
{
    struct live *live = context;
    struct capture_entry entry = {(uint64_t)clock_unix()};
    while (record_next(&records, &entry.record)) {
        capture_encode(&live->gathered, &entry);
        if (++live->gathered_count == GATHER_RECORDS)
            take_gathered(live);
    }
}

static void take_snapshot(struct live *live)
{
    live->snapshot.counts = engine_count(live->engine);
    live->snapshot.connected = client_connection(live->client);
    engine_metrics_update(live->metrics, &live->snapshot);
}

static void on_tick(void *context)
{
    struct live *live = context;
    take_gathered(live);
    engine_advance(live->engine, clock_unix());
    timer_once(live->tick, ENGINE_TICK - clock_unix() % ENGINE_TICK);
    micros now = clock_now();
    if (now >= live->snapshot_due) {
        take_snapshot(live);
        live->snapshot_due = now + SECOND - ENGINE_TICK;
    }
    if (now >= live->summary_due) {
        engine_log_summary(&live->snapshot.counts);
        live->summary_due = now + SUMMARY_INTERVAL;
    }
}

static void on_welcomed(void *context)
{
    struct live *live = context;
    live->snapshot.sessions++;
    take_snapshot(live);
    log_info("solving positions for relay %s", endpoint_text(&live->settings->relay.endpoint).text);
}

static void on_lost(void *context, const struct connection_end *end, micros wait)
{
    struct live *live = context;
    const struct live_settings *settings = live->settings;
    if (end->goodbye != GOODBYE_REFUSED || live->snapshot.sessions) {
        client_log_loss(&settings->relay, end, wait);
        return;
    }
    error_format(live->error, "relay %s refused this engine: start it with --accept-mlat %s",
                 endpoint_text(&settings->relay.endpoint).text,
                 key_text(&settings->identity->key).text);
    live->failed = true;
    uv_stop(&live->loop);
}

bool live_run(const struct live_settings *settings, struct error *error)
{
    static const struct client_handlers HANDLERS = {on_welcomed, on_received, on_lost};
    struct live live = {settings, .chain = chain_new(), .summary_due = clock_now() + FIRST_SUMMARY,
                        .error = error};
    if (settings->metrics.port && !(live.metrics = engine_metrics_start(&settings->metrics, error)))
        return false;
    loop_init(&live.loop);
    live.engine = engine_new(publish, &live);
    struct client_settings session = {settings->relay, settings->identity, ROLE_MLAT,
                                      &settings->subscribe};
    live.client = client_new(&live.loop, &session, &HANDLERS, &live);
    live.tick = timer_new(&live.loop, on_tick, &live);
    timer_once(live.tick, 0);

    loop_run_until_signal(&live.loop);

    take_snapshot(&live);
    if (live.snapshot.sessions)
        engine_log_summary(&live.snapshot.counts);
    timer_free(live.tick);
    client_free(live.client);
    loop_finish(&live.loop);
    engine_free(live.engine);
    engine_metrics_stop(live.metrics);
    buffer_free(&live.gathered);
    buffer_free(&live.record);
    return !live.failed;
}
