#include "service/service.h"

#include "base/log.h"
#include "crypto/lanes/lanes.h"
#include "service/machine.h"
#include "service/web.h"

struct sockets {
    struct listeners tally, beast, http;
};

static const struct endpoint EVERY_ADDRESS = {"", TALLY_PORT};

static const struct endpoint *first_listen(const struct settings *settings)
{
    return settings->listen.count ? settings->listen.items : &EVERY_ADDRESS;
}

static bool open_beast(struct listeners *beast, const struct settings *settings,
                       struct error *error)
{
    if (!listeners_open(beast, &settings->beast_out, "beast-out", error))
        return false;
    return settings->beast_out_public || listeners_are_loopback(beast) ||
           error_set(error,
                     "--beast-out %s would give the world's stream to anyone who connects: use "
                     "127.0.0.1, or add --beast-out-public",
                     endpoint_text(&settings->beast_out).text);
}

static bool open_sockets(struct sockets *sockets, const struct settings *settings,
                         struct error *error)
{
    // The Tally port comes last: whoever finds it open may use the others.
    bool opened = (!settings->beast_out.port || open_beast(&sockets->beast, settings, error)) &&
                  (!settings->metrics.port ||
                   listeners_open(&sockets->http, &settings->metrics, "metrics", error)) &&
                  listeners_open(&sockets->tally, first_listen(settings), "listen", error);
    for (size_t i = 1; opened && i < settings->listen.count; i++)
        opened = listeners_open(&sockets->tally, &settings->listen.items[i], "listen", error);
    return opened;
}

static void announce(const struct settings *settings, const char *backend)
{
    struct contact us = {*first_listen(settings), settings->policy.keyring.identities[0].key};
    log_info("tallyho " TALLYHO_VERSION " listens on %s with key %s (%zu shards, %s)",
             endpoint_text(&us.endpoint).text, key_text(&us.key).text, (size_t)settings->shards,
             backend);
    if (settings->metrics.port)
        log_info("metrics are at http://%s/metrics", endpoint_text(&settings->metrics).text);
}

static bool serve(struct service *service, struct sockets *sockets, struct error *error)
{
    const struct settings *settings = service->settings;
    const char *backend = lanes_backend_name();
    service->relay = relay_start(settings->shards, &settings->policy, error);
    if (!service->relay)
        return false;
    service->upstreams = upstreams_new(&service->loop, service->relay);
    service->http = http_start(&sockets->http, web_answer, service, error);
    if (service->http) {
        size_t most = machine_sockets(settings->shards);
        service->door =
            door_open(&service->loop, &sockets->tally, FRAMING_NOISE, service->relay, most);
        service->beast_door =
            door_open(&service->loop, &sockets->beast, FRAMING_BEAST, service->relay, most);
        upstreams_follow(service->upstreams, &settings->policy);
        log_set_style(LOG_STYLE_TEXT);
        announce(settings, backend);
        loop_run_until_signal(&service->loop);
        log_info("stopping");
        door_close(service->door);
        door_close(service->beast_door);
    }
    http_stop(service->http);
    relay_stop(service->relay);
    upstreams_free(service->upstreams);
    return service->http != NULL;
}

bool service_run(const struct settings *settings, struct error *error)
{
    struct service service = {.settings = settings};
    struct sockets sockets = {0};
    log_start_writer();
    loop_init(&service.loop);
    bool served = open_sockets(&sockets, settings, error) && serve(&service, &sockets, error);
    listeners_close(&sockets.tally);
    listeners_close(&sockets.beast);
    listeners_close(&sockets.http);
    loop_finish(&service.loop);
    log_stop_writer();
    return served;
}
