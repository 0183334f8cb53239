#include "service/web.h"

#include "service/service.h"

static void put_metrics(const struct service *service, struct buffer *out)
{
    const struct settings *settings = service->settings;
    struct counters counters = {0};
    relay_count(service->relay, &counters);
    counters_print(&counters, out);
    metrics_put(out, "gauge", "tallyho_shards", "Threads that carry traffic.",
                (double)settings->shards);
    metrics_put(out, "gauge", "tallyho_sockets", "Connections in any state.",
                (double)relay_socket_count(service->relay));
    metrics_put(out, "gauge", "tallyho_max_connections", "Room for feeders and subscribers.",
                (double)settings->policy.max_connections);
    metrics_put(out, "gauge", "tallyho_upstreams", "Relays that it tries to keep a link to.",
                (double)upstreams_count(service->upstreams));
    metrics_put(out, "gauge", "tallyho_backlog_bytes", "Accepted records that a reader waits for.",
                (double)relay_backlog(service->relay));
    metrics_put(out, "gauge", "tallyho_max_backlog_bytes", "Past it, slow readers are dropped.",
                (double)settings->policy.max_backlog_bytes);
    metrics_put_process(out);
}

void web_answer(void *context, const struct http_request *request, struct http_reply *reply)
{
    if (strcmp(request->path, "/metrics") == 0) {
        *reply = (struct http_reply){200, HTTP_METRICS_TYPE};
        put_metrics(context, &reply->body);
    } else if (strcmp(request->path, "/healthz") == 0) {
        reply->status = 200;
        buffer_printf(&reply->body, "ok\n");
    }
}
