#include "base/log.h"
#include "base/memory.h"
#include "cli/cli.h"
#include "client/area.h"
#include "mlat/live.h"
#include "mlat/replay.h"

enum { METRICS_PORT = 10903 };

struct settings {
    struct live_settings live;
    char *key, *capture, *config;
    OPTION_LIST(struct area) regions;
};

#define AT(field) offsetof(struct settings, field)

static const struct option_spec SPECS[] = {
    {"relay", "HOST:PORT=KEY", "the relay to read from and publish to", option_contact,
     AT(live.relay)},
    {"key", "FILE", "signs the fixes; the relay must list it in --accept-mlat", option_text,
     AT(key)},
    {"region", "CELL|LAT,LON,RADIUS", "the receivers to use: an H3 cell, or a circle (the world)",
     option_area, AT(regions), sizeof(struct area)},
    {"metrics", "HOST:PORT|off", "serves /metrics and /healthz (off)", option_endpoint_or_off,
     AT(live.metrics), .least = METRICS_PORT},
    {"capture", "FILE", "solve a capture instead, and print the fixes as JSON; - is stdin",
     option_text, AT(capture)},
    {"config", "FILE", "the same names in an INI file; flags win", option_config, AT(config)},
};

static const struct options OPTIONS = {
    .command = "mlat",
    .words = "",
    .summary =
        "Locates aircraft from the times at which receivers hear them, live or in a capture.",
    .specs = SPECS,
    .count = COUNT(SPECS),
};

static bool check(struct settings *settings, struct error *error)
{
    bool has_relay = settings->live.relay.endpoint.port;
    if (settings->capture)
        return !(has_relay || settings->regions.count || settings->live.metrics.port) ||
               error_set(error, "--capture goes without --relay, --region and --metrics");
    if (!has_relay)
        return error_set(error, "give --relay and --key, or --capture");
    if (!settings->key)
        return error_set(error, "--relay needs --key: make one with `tallyho keygen FILE`");
    return areas_cover(settings->regions.items, settings->regions.count, &settings->live.subscribe,
                       error);
}

static bool run_live(const struct settings *settings, struct error *error)
{
    struct identity identity;
    if (!identity_load(&identity, settings->key, error))
        return false;
    struct live_settings live = settings->live;
    live.identity = &identity;
    live.subscribe.streams = STREAM_RAW;
    log_set_style(LOG_STYLE_TEXT);
    bool ran = live_run(&live, error);
    identity_wipe(&identity);
    return ran;
}

int command_mlat(int argc, char **argv)
{
    struct settings settings = {0};
    struct error error;
    int status;
    if (!cli_parse(&OPTIONS, argc, argv, &settings, NULL, &status))
        return status;
    if (!check(&settings, &error))
        status = cli_fail_usage(&OPTIONS, &error);
    else if (settings.capture ? replay_capture(settings.capture, &error)
                              : run_live(&settings, &error))
        status = EXIT_SUCCESS;
    else
        status = cli_fail(&error);
    options_free(&OPTIONS, &settings);
    return status;
}
