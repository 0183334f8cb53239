#include "service/web.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "service/service.h"
#include "status/rows.h"

#define LAG "tallyho_max_lag_seconds"
enum { PUBLIC_NICENESS = 10 };

static void put_readers(struct service *service, struct buffer *out)
{
    struct census census = {.roles = READER_ROLES};
    relay_take_census(service->relay, &census);
    size_t count, dialled = 0, captures = 0;
    micros lags[ROLE_END] = {0};
    const struct session_row *rows = census_sessions(&census, &count);
    for (const struct session_row *row = rows; count--; row++) {
        dialled += row->dialled;
        captures += row->framing == FRAMING_CAPTURE;
        if (row->framing != FRAMING_CAPTURE)
            lags[row->peer.role] = MAX(lags[row->peer.role], row->lag);
    }
    census_free(&census);
    metrics_put(out, "gauge", "tallyho_upstreams", "Relays that it tries to keep a link to.",
                (double)upstreams_count(service->upstreams));
    metrics_put(out, "gauge", "tallyho_upstreams_connected", "Those of them that are linked.",
                (double)dialled);
    metrics_put(out, "gauge", "tallyho_captures", "Captures under way.", (double)captures);
    buffer_printf(out, "# HELP " LAG " How far behind the slowest reader is.\n"
                       "# TYPE " LAG " gauge\n");
    for (enum role role = ROLE_SUBSCRIBER; role < ROLE_END; role++)
        buffer_printf(out, LAG "{role=\"%s\"} %g\n", role_name(role), (double)lags[role] / SECOND);
}

static void put_metrics(struct service *service, struct buffer *out)
{
    struct counters counters = {0};
    relay_count(service->relay, &counters);
    counters_print(&counters, out);
    put_readers(service, out);
    metrics_put(out, "gauge", "tallyho_sockets", "Connections in any state.",
                (double)relay_socket_count(service->relay));
    metrics_put(out, "gauge", "tallyho_backlog_bytes", "Accepted records that a reader waits for.",
                (double)relay_backlog(service->relay));
    metrics_put(out, "gauge", "tallyho_draining", "1 while it sends peers elsewhere.",
                summary_is_draining(service->summary));
#define X(type, name, help) \
    metrics_put(out, #type, "tallyho_" #name, help, (double)counter_get(&service->figures.name));
    SERVICE_FIGURES(X)
#undef X
    metrics_put_process(out);
}

static void answer_page(struct service *service, const struct http_request *request,
                        struct http_reply *reply)
{
    if (strcmp(request->path, "/healthz") == 0) {
        bool draining = summary_is_draining(service->summary);
        reply->status = draining ? 503 : 200;
        buffer_printf(&reply->body, draining ? "draining\n" : "ok\n");
    } else {
        site_answer(service->site, request, reply);
    }
}

void web_answer_public(void *context, const struct http_request *request, struct http_reply *reply)
{
    // Anyone can keep this thread busy, so it yields to the shards. Linux sets it for the thread.
    setpriority(PRIO_PROCESS, 0, PUBLIC_NICENESS);
    answer_page(context, request, reply);
}

void web_answer_operator(void *context, const struct http_request *request,
                         struct http_reply *reply)
{
    if (strcmp(request->path, "/metrics") == 0) {
        *reply = (struct http_reply){200, HTTP_METRICS_TYPE};
        put_metrics(context, &reply->body);
    } else {
        answer_page(context, request, reply);
    }
}
