#include "service/service.h"

#include <systemd/sd-daemon.h>

#include "base/log.h"
#include "crypto/lanes/lanes.h"
#include "service/admin.h"
#include "service/changes.h"
#include "service/machine.h"
#include "service/sockets.h"
#include "service/web.h"

static void announce(const struct service *service, const struct sockets *sockets,
                     const char *backend)
{
    const struct address_text *at = sockets->first;
    log_info("tallyho " TALLYHO_VERSION " listens on %s with key %s (%zu shards, %s)",
             at[FOR_TALLY].text, key_text(&service->policy->keyring.identities[0].key).text,
             (size_t)service->first->shards, backend);
    if (*at[FOR_METRICS].text)
        log_info("the status page is at http://%s/ and metrics are at /metrics",
                 at[FOR_METRICS].text);
    if (*at[FOR_STATUS].text)
        log_info("the public status page is at http://%s/", at[FOR_STATUS].text);
    if (*at[FOR_ADMIN].text)
        log_info("the operator link is at %s", at[FOR_ADMIN].text);
}

static void on_second(void *context)
{
    struct service *service = context;
    summary_sample(service->summary);
    if (service->admin)
        admin_update_figures(service->admin);
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct error logged;
    if (number == SIGHUP)
        change_settings(handle->data, NULL, &logged);
    else
        uv_stop(handle->loop);
}

static void run_until_stopped(struct service *service, struct sockets *sockets, const char *backend)
{
    uv_loop_t *loop = &service->loop;
    size_t most = machine_sockets(service->first->shards);
    service->door = door_open(loop, &sockets->of[FOR_TALLY], FRAMING_NOISE, service->relay, most);
    service->beast_door =
        door_open(loop, &sockets->of[FOR_BEAST], FRAMING_BEAST, service->relay, most);
    if (sockets->of[FOR_ADMIN].count)
        service->admin = admin_open(service, &sockets->of[FOR_ADMIN]);
    upstreams_follow(service->upstreams, service->policy);
    struct timer *seconds = timer_new(loop, on_second, service);
    timer_every(seconds, SECOND);
    log_set_style(service->first->json_log ? LOG_STYLE_JSON : LOG_STYLE_TEXT);
    announce(service, sockets, backend);
    sd_notify(false, "READY=1\nSTATUS=ready");

    uv_run(loop, UV_RUN_DEFAULT);

    sd_notify(false, "STOPPING=1");
    log_info("stopping");
    timer_free(seconds);
    admin_close(service->admin);
    door_close(service->door);
    door_close(service->beast_door);
}

static bool serve(struct service *service, struct sockets *sockets, struct error *error)
{
    size_t shards = service->first->shards;
    const char *backend = lanes_backend_name();
    service->relay = relay_start(shards, machine_memory(), service->policy, error);
    if (!service->relay)
        return false;
    counter_set(&service->figures.shards, shards);
    service->upstreams = upstreams_new(&service->loop, service->relay);
    service->summary = summary_new(service->relay, shards);
    summary_set_key(service->summary, &service->policy->keyring.identities[0].key);
    service->site = site_new(service->relay, service->summary);
    service->metrics_server =
        http_start(&sockets->of[FOR_METRICS], web_answer_operator, service, error);
    service->status_server =
        http_start(&sockets->of[FOR_STATUS], web_answer_public, service, error);
    bool started = service->metrics_server && service->status_server;
    if (started)
        run_until_stopped(service, sockets, backend);
    http_stop(service->metrics_server);
    http_stop(service->status_server);
    site_free(service->site);
    summary_free(service->summary);
    relay_stop(service->relay);
    upstreams_free(service->upstreams);
    return started;
}

bool service_run(struct settings *settings, struct error *error)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    struct service service = {.first = settings, .settings = settings};
    struct sockets sockets;
    uv_signal_t signals[COUNT(numbers)];
    log_start_writer();
    loop_init(&service.loop);
    // Before any port opens, so that whoever finds one open may send a signal.
    for (size_t i = 0; i < COUNT(numbers); i++) {
        memory_require(uv_signal_init(&service.loop, &signals[i]) == 0 &&
                       uv_signal_start(&signals[i], on_signal, numbers[i]) == 0);
        signals[i].data = &service;
    }
    bool served = sockets_open(&sockets, settings, error) && changes_begin(&service, error) &&
                  serve(&service, &sockets, error);
    sockets_close(&sockets);
    changes_end(&service);
    for (size_t i = 0; i < COUNT(numbers); i++)
        uv_close((uv_handle_t *)&signals[i], NULL);
    loop_finish(&service.loop);
    log_stop_writer();
    return served;
}
