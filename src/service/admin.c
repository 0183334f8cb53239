#include "service/admin.h"

#include "base/log.h"
#include "service/outflow.h"
#include "service/requests.h"

struct admin {
    struct service *service;
    struct ovx *ovx;
    struct log_limit log_limit;
    struct outflow outflows[OVX_MAX_LINKS]; // at most one for each link
};

// With NULL it finds an idle one.
static struct outflow *outflow_of(struct admin *admin, const struct ovx_link *link)
{
    for (size_t i = 0; i < COUNT(admin->outflows); i++) {
        if (admin->outflows[i].link == link)
            return &admin->outflows[i];
    }
    return NULL;
}

static bool deliver(struct admin *admin, struct ovx_link *link, uint64_t id,
                    struct request *request, bool capture)
{
    struct service *service = admin->service;
    if (!capture && request->reply.size <= OVX_DEFAULT_LIMITS.max_length[OVX_LANE_MESSAGE] -
                                               OVX_FRAME_OVERHEAD - OVX_MESSAGE_HEADER_SIZE)
        return ovx_send(link, &(struct ovx_message){OVX_REPLY, id, buffer_span(&request->reply)},
                        NULL, NULL);
    if (outflow_of(admin, link))
        return error_set(&request->error, "this link's stream lane is in use: open another link");
    struct outflow *outflow = outflow_of(admin, NULL);
    if (capture)
        return outflow_capture(outflow, link, id, &service->loop, service->relay, &request->error);
    outflow_send_reply(outflow, link, id, &request->reply);
    return true;
}

static bool on_message(void *context, struct ovx_link *link, const struct ovx_message *message)
{
    struct admin *admin = context;
    struct service_figures *figures = &admin->service->figures;
    if (message->kind != OVX_REQUEST)
        return false;
    struct request request = {admin->service, ovx_link_peer(link)};
    enum outcome outcome = request_answer(&request, message->body);
    counter_add(&figures->admin_requests_total, 1);
    if (outcome == OUTCOME_FAILED || outcome == OUTCOME_MISUSED ||
        !deliver(admin, link, message->id, &request, outcome == OUTCOME_CAPTURE)) {
        counter_add(&figures->admin_refused_requests_total, 1);
        link_send_error(link, message->id, request.error.text, outcome == OUTCOME_MISUSED);
    }
    buffer_free(&request.reply);
    return true;
}

static bool on_stream(void *context, struct ovx_link *link, struct span bytes)
{
    (void)context, (void)link, (void)bytes;
    return false;
}

static void on_close(void *context, struct ovx_link *link, const char *why)
{
    struct admin *admin = context;
    struct outflow *outflow = outflow_of(admin, link);
    if (outflow)
        outflow_stop(outflow);
    if (!why || !log_limit_allows(&admin->log_limit, clock_now()))
        return;
    struct address peer = ovx_link_peer(link);
    struct address_text from = address_text(&peer);
    const struct log_field fields[] = {{"address", from.text}, {"detail", why}};
    log_event(LOG_LEVEL_WARNING, "operator link failed", fields, COUNT(fields));
}

struct admin *admin_open(struct service *service, struct listeners *listeners)
{
    struct admin *admin = memory_zeroed(1, sizeof *admin);
    struct ovx_settings settings = {
        secret_span(&service->settings->secret),
        .limits = OVX_DEFAULT_LIMITS,
        .handlers = {NULL, on_message, on_stream, on_close},
        .context = admin,
    };
    admin->service = service;
    admin->ovx = ovx_new(&service->loop, &settings);
    while (listeners->count)
        ovx_listen(admin->ovx, listeners->sockets[--listeners->count]);
    return admin;
}

void admin_close(struct admin *admin)
{
    if (admin)
        ovx_free(admin->ovx);
    free(admin);
}

void admin_set_secret(struct admin *admin, const struct secret *secret)
{
    ovx_set_password(admin->ovx, secret_span(secret));
}

void admin_update_figures(struct admin *admin)
{
    const struct ovx_counters *counters = ovx_counters(admin->ovx);
    struct service_figures *figures = &admin->service->figures;
    counter_set(&figures->admin_links_total, counters->opened);
    counter_set(&figures->admin_failed_handshakes_total, counters->failed_handshakes);
    counter_set(&figures->admin_turned_away_total, counters->turned_away);
    counter_set(&figures->admin_dropped_messages_total,
                counters->undecodable_messages + counters->failed_callbacks);
}
