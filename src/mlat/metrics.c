#include "mlat/metrics.h"

#include <pthread.h>

#include "base/http.h"

#define PREFIX "tallyho_mlat_"

struct engine_metrics {
    struct http *http;
    pthread_mutex_t lock;
    struct engine_snapshot snapshot;
};

struct family {
    const char *type, *name, *label, *help;
};

static void put_member(struct buffer *out, struct family family, bool first, const char *value,
                       uint64_t count)
{
    if (first)
        buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", family.name, family.help, family.name,
                      family.type);
    buffer_printf(out, "%s{%s=\"%s\"} %llu\n", family.name, family.label, value,
                  (unsigned long long)count);
}

static void put_families(struct buffer *out, const struct engine_counts *counts)
{
    static const char *const VERDICTS[] = {"accepted", "duplicate", "stale", "fork", "invalid"};
    static const struct family
        BATCHES = {"counter", PREFIX "batches_total", "result", "Batches read from the relay."},
        RECEIVERS = {"gauge", PREFIX "receivers", "state", "Receivers heard in the last minute."},
        FAULTS = {"gauge", PREFIX "faulty_receivers", "fault", "Receivers that are left out."},
        TRANSMISSIONS = {"counter", PREFIX "transmissions_total", "result",
                         "Transmissions without a position that several receivers heard."};
    for (size_t i = 0; i < COUNT(VERDICTS); i++)
        put_member(out, BATCHES, i == 0, VERDICTS[i], counts->batches[i]);
    for (int i = 0; i < STANDING_END; i++)
        put_member(out, RECEIVERS, i == 0, standing_name(i), counts->receivers[i]);
    for (int i = FAULT_NONE + 1; i < FAULT_END; i++)
        put_member(out, FAULTS, i == FAULT_NONE + 1, fault_name(i), counts->faults[i]);
    for (int i = 0; i < OUTCOME_END; i++)
        put_member(out, TRANSMISSIONS, i == 0, outcome_name(i), counts->transmissions[i]);
}

static void put_metrics(struct buffer *out, const struct engine_snapshot *snapshot)
{
    const struct engine_counts *counts = &snapshot->counts;
    metrics_put(out, "gauge", PREFIX "connected", "Whether it has a session with its relay.",
                snapshot->connected);
    metrics_put(out, "counter", PREFIX "sessions_total", "Sessions that the relay has welcomed.",
                (double)snapshot->sessions);
    metrics_put(out, "counter", PREFIX "receptions_total", "Of receivers that take part.",
                (double)counts->receptions);
    metrics_put(out, "counter", PREFIX "overflows_total", "Receptions dropped at a limit.",
                (double)counts->overflows);
    metrics_put(out, "counter", PREFIX "late_transmissions_total",
                "Heard after their wait was over.", (double)counts->latecomers);
    metrics_put(out, "counter", PREFIX "beacons_total", "ADS-B positions fit to set clocks by.",
                (double)counts->beacons);
    metrics_put(out, "counter", PREFIX "fixes_total", "Fixes made.", (double)counts->fixes);
    metrics_put(out, "counter", PREFIX "unsent_fixes_total", "Fixes that the relay could not take.",
                (double)snapshot->unsent);
    metrics_put(out, "gauge", PREFIX "aircraft", "Heard by several receivers in the last minute.",
                (double)counts->aircraft);
    metrics_put(out, "gauge", PREFIX "located_aircraft", "With a fix in the last 10 seconds.",
                (double)counts->located);
    put_families(out, counts);
    metrics_put_process(out);
}

static void serve(void *context, const struct http_request *request, struct http_reply *reply)
{
    struct engine_metrics *metrics = context;
    pthread_mutex_lock(&metrics->lock);
    struct engine_snapshot snapshot = metrics->snapshot;
    pthread_mutex_unlock(&metrics->lock);
    if (strcmp(request->path, "/metrics") == 0) {
        *reply = (struct http_reply){200, HTTP_METRICS_TYPE};
        put_metrics(&reply->body, &snapshot);
    } else if (strcmp(request->path, "/healthz") == 0) {
        reply->status = snapshot.connected ? 200 : 503;
        buffer_printf(&reply->body, snapshot.connected ? "ok\n" : "no session with the relay\n");
    }
}

struct engine_metrics *engine_metrics_start(const struct endpoint *endpoint, struct error *error)
{
    struct engine_metrics *metrics = memory_new(sizeof *metrics);
    *metrics = (struct engine_metrics){.lock = PTHREAD_MUTEX_INITIALIZER};
    struct listeners listeners = {0};
    if (listeners_open(&listeners, endpoint, "metrics", error))
        metrics->http = http_start(&listeners, serve, metrics, error);
    else
        listeners_close(&listeners);
    if (metrics->http)
        return metrics;
    free(metrics);
    return NULL;
}

void engine_metrics_update(struct engine_metrics *metrics, const struct engine_snapshot *snapshot)
{
    if (!metrics)
        return;
    pthread_mutex_lock(&metrics->lock);
    metrics->snapshot = *snapshot;
    pthread_mutex_unlock(&metrics->lock);
}

void engine_metrics_stop(struct engine_metrics *metrics)
{
    if (metrics)
        http_stop(metrics->http);
    free(metrics);
}
