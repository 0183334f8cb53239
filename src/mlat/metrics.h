// The live engine's /metrics and /healthz, served from a snapshot by threads of their own.
#pragma once

#include "base/address.h"
#include "mlat/engine.h"

struct engine_snapshot {
    struct engine_counts counts;
    bool connected;
    uint64_t sessions, unsent;
};

struct engine_metrics;
struct engine_metrics *engine_metrics_start(const struct endpoint *endpoint, struct error *error);
// Both take NULL too.
void engine_metrics_update(struct engine_metrics *metrics, const struct engine_snapshot *snapshot);
void engine_metrics_stop(struct engine_metrics *metrics);
