#include <strings.h>

#include "base/log.h"
#include "base/memory.h"
#include "cli/cli.h"
#include "client/area.h"
#include "sub/subscriber.h"

struct settings {
    uint8_t streams;
    OPTION_LIST(struct area) regions;
    const struct format *format;
    char *key;
    uint64_t seconds;
};

static uint8_t stream_named(const char *name, size_t size)
{
    static const char *const names[] = {"raw", "dedup", "positions"};
    for (size_t i = 0; i < COUNT(names); i++) {
        if (strlen(names[i]) == size && strncasecmp(name, names[i], size) == 0)
            return (uint8_t)(1 << i);
    }
    return 0;
}

static bool option_streams(const struct option_spec *spec, const char *text, void *field,
                           struct error *error)
{
    (void)spec;
    for (const char *at = text; *at; at += strspn(at, ", ")) {
        size_t size = strcspn(at, ", ");
        uint8_t stream = stream_named(at, size);
        if (!stream)
            return error_set(error, "'%.*s' is not raw, dedup or positions", (int)size, at);
        *(uint8_t *)field |= stream;
        at += size;
    }
    return true;
}

static bool option_format(const struct option_spec *spec, const char *text, void *field,
                          struct error *error)
{
    (void)spec;
    *(const struct format **)field = format_named(text);
    return format_named(text) || error_set(error, "'%s' is not " FORMAT_NAMES, text);
}

#define AT(field) offsetof(struct settings, field)

static const struct option_spec SPECS[] = {
    {"streams", "LIST", "of raw, dedup and positions (raw; for sbs, positions)", option_streams,
     AT(streams)},
    {"region", "CELL|LAT,LON,RADIUS", "an H3 cell, or a circle: 45.46,9.19,200km (the world)",
     option_area, AT(regions), sizeof(struct area)},
    {"format", "NAME", FORMAT_NAMES " (json)", option_format, AT(format)},
    {"key", "FILE", "for a relay that lists it in --accept-raw (a new key)", option_text, AT(key)},
    {"seconds", "N", "stop after this long (never)", option_number, AT(seconds), 0, 1, UINT32_MAX},
};

static const struct options OPTIONS = {
    .command = "sub",
    .words = "HOST:PORT=KEY",
    .summary = "Reads a relay, checks every signature and chain, and writes to stdout.",
    .specs = SPECS,
    .count = COUNT(SPECS),
    .least_words = 1,
    .most_words = 1,
};

static bool choose_streams(const struct settings *settings, uint8_t *streams, struct error *error)
{
    const struct format *format = settings->format;
    bool shows_receptions = format->streams & STREAM_RAW;
    uint8_t usual = shows_receptions ? STREAM_RAW : STREAM_POSITIONS;
    *streams = settings->streams ? settings->streams : usual;
    return !(*streams & ~format->streams) ||
           error_set(error, "--format %s can show only --streams %s", format->name,
                     shows_receptions ? "raw or dedup" : "positions");
}

static int run(const struct settings *settings, const char *relay)
{
    struct identity identity;
    struct subscription subscription = {.identity = &identity,
                                        .duration = (micros)settings->seconds * SECOND};
    struct subscribe *subscribe = &subscription.subscribe;
    struct output output;
    struct error error;
    if (!contact_parse(relay, &subscription.relay, &error) ||
        !choose_streams(settings, &subscribe->streams, &error) ||
        !areas_cover(settings->regions.items, settings->regions.count, subscribe, &error) ||
        !output_open(&output, settings->format, &error))
        return cli_fail_usage(&OPTIONS, &error);

    log_set_style(LOG_STYLE_TEXT);
    identity_generate(&identity);
    bool done = (!settings->key || identity_load(&identity, settings->key, &error)) &&
                subscriber_run(&subscription, &output, &error);
    identity_wipe(&identity);
    return output_close(&output, &error) && done ? EXIT_SUCCESS : cli_fail(&error);
}

int command_sub(int argc, char **argv)
{
    struct settings settings = {.format = format_named("json")};
    struct option_words words;
    int status;
    if (!cli_parse(&OPTIONS, argc, argv, &settings, &words, &status))
        return status;
    status = run(&settings, words.items[0]);
    options_free(&OPTIONS, &settings);
    return status;
}
