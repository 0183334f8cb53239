#include <math.h>
#include <strings.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "cli/cli.h"
#include "client/measure.h"
#include "feed/feeder.h"
#include "feed/roster.h"
#include "feed/site.h"

enum { BEAST_PORT = 30005, UAT_PORT = 30978 };

#define CLOCK_NAMES "dump1090, beast, radarcape_12mhz, radarcape_gps or unknown"

struct settings {
    struct feeder_settings feeder;
    char *config, *key, *state;
    double lat, lon, alt, precision; // NAN until given
    bool check;
};

static bool option_lat(const struct option_spec *spec, const char *text, void *field,
                       struct error *error)
{
    (void)spec;
    return measure_latitude(span_of_text(text), field, error);
}

static bool option_lon(const struct option_spec *spec, const char *text, void *field,
                       struct error *error)
{
    (void)spec;
    return measure_longitude(span_of_text(text), field, error);
}

static bool option_alt(const struct option_spec *spec, const char *text, void *field,
                       struct error *error)
{
    static const struct length_rule rule = {-1000, 10000, .examples = "123m or 400ft"};
    (void)spec;
    return measure_length(span_of_text(text), &rule, field, error);
}

static bool option_precision(const struct option_spec *spec, const char *text, void *field,
                             struct error *error)
{
    static const struct length_rule rule = {0, 1000e3, true, "0, 500m or 2km"};
    (void)spec;
    return measure_length(span_of_text(text), &rule, field, error);
}

static bool option_clock(const struct option_spec *spec, const char *text, void *field,
                         struct error *error)
{
    (void)spec;
    for (int clock = 0; clock < RECEIVER_CLOCK_END; clock++) {
        if (strcasecmp(text, receiver_clock_name((uint8_t)clock)) == 0) {
            *(uint8_t *)field = (uint8_t)clock;
            return true;
        }
    }
    return error_set(error, "'%s' is not " CLOCK_NAMES, text);
}

#define AT(field) offsetof(struct settings, field)

static const struct option_spec SPECS[] = {
    {"home", "HOST:PORT=KEY", "the relay that is never given up", option_contact, AT(feeder.home)},
    {"relay", "HOST:PORT=KEY", "another relay to choose from", option_contact, AT(feeder.relays),
     sizeof(struct contact)},
    {"relays", "N", "how many relays to feed at once (4)", option_number, AT(feeder.slot_count), 0,
     1, ROSTER_MAX_SLOTS},
    {"source", "HOST:PORT|off", "the decoder's BEAST output (127.0.0.1:30005)",
     option_endpoint_or_off, AT(feeder.source), 0, BEAST_PORT},
    {"uat", "HOST:PORT|off", "dump978's raw output, usually port 30978 (off)",
     option_endpoint_or_off, AT(feeder.uat), 0, UAT_PORT},
    {"lat", "DEGREES", "the antenna's latitude: 45.4642, 33.8688S", option_lat, AT(lat)},
    {"lon", "DEGREES", "its longitude: 9.19, 122.4194W", option_lon, AT(lon)},
    {"alt", "LENGTH", "its height above the WGS84 ellipsoid: 123m, 400ft", option_alt, AT(alt)},
    {"precision", "METRES", "the grid that hides the site; MLAT needs 0 (2000)", option_precision,
     AT(precision)},
    {"clock", "NAME", CLOCK_NAMES " (dump1090)", option_clock, AT(feeder.info.clock)},
    {"ceiling", "BYTES_PER_SEC", "the most that each relay is sent (128000)", option_number,
     AT(feeder.ceiling), 0, 1000, UINT32_MAX},
    {"source-timeout", "SECONDS", "reconnect to a silent BEAST source; 0 for never (150)",
     option_number, AT(feeder.source_timeout_s), 0, 0, DAY / SECOND},
    {"report-every", "SECONDS", "how often to log the rates (60)", option_number,
     AT(feeder.report_every_s), 0, 1, DAY / SECOND},
    {"key", "FILE", "this receiver's key (one made in the state folder)", option_text, AT(key)},
    {"state", "DIR", "holds that key and the relay cache (systemd's or the user's)", option_text,
     AT(state)},
    {"config", "FILE", "the same names in an INI file; flags win", option_config, AT(config)},
    {"check", NULL, "print what would be published, and start nothing", option_switch, AT(check)},
};

static const struct options OPTIONS = {
    .command = "feed",
    .summary = "Signs a decoder's receptions and publishes them to relays.",
    .specs = SPECS,
    .count = COUNT(SPECS),
};

static bool settle_site(struct settings *settings, struct error *error)
{
    struct receiver_info *info = &settings->feeder.info;
    bool has_alt = !isnan(settings->alt);
    info->located = !isnan(settings->lat) && !isnan(settings->lon);
    if (!info->located && (!isnan(settings->lat) || !isnan(settings->lon) || has_alt))
        return error_set(error, "a site needs both --lat and --lon");
    if (info->located && !has_alt && settings->precision == 0)
        return error_set(error, "an exact site needs --alt too, such as 123m or 400ft");
    if (info->located)
        info->site = site_on_grid(settings->lat, settings->lon, has_alt ? settings->alt : 0,
                                  (uint32_t)ceil(settings->precision));
    return true;
}

static bool check_peers(const struct feeder_settings *feeder, struct error *error)
{
    if (!feeder->home.endpoint.port && feeder->relays.count == 0)
        return error_set(error, "name a relay to feed: --home HOST:PORT=KEY");
    if (feeder->relays.count > POOL_MAX_NAMED)
        return error_set(error, "--relay is given over %d times", POOL_MAX_NAMED);
    return feeder->source.port || feeder->uat.port ||
           error_set(error, "with --source off there must be a --uat");
}

static void describe_site(const struct receiver_info *info, struct buffer *out)
{
    const struct site *site = &info->site;
    if (!info->located) {
        buffer_printf(out, "no site, so only subscribers to the whole world get this receiver");
        return;
    }
    buffer_printf(out, "the site %.7f, %.7f at %d m, ", site->lat_e7 * 1e-7, site->lon_e7 * 1e-7,
                  site->alt_m);
    if (site->precision_m)
        buffer_printf(out, "rounded to %u m (MLAT needs --precision 0)", site->precision_m);
    else
        buffer_printf(out, "exactly");
}

static void print_settings(const struct feeder_settings *feeder, const char *site)
{
    printf("Publishing %s, with a %s clock\n", site, receiver_clock_name(feeder->info.clock));
    if (feeder->source.port)
        printf("from the source %s\n", endpoint_text(&feeder->source).text);
    if (feeder->uat.port)
        printf("from the UAT source %s\n", endpoint_text(&feeder->uat).text);
    printf("to at most %d relays, at up to %u bytes a second each, starting with\n",
           (int)feeder->slot_count, (unsigned)feeder->ceiling);
    if (feeder->home.endpoint.port)
        printf("  %s (home)\n", contact_text(&feeder->home).text);
    for (size_t i = 0; i < feeder->relays.count; i++)
        printf("  %s\n", contact_text(&feeder->relays.items[i]).text);
}

// A second receiver, started with the defaults, would otherwise sign as the first.
static bool take_state_key(const char *state, struct identity *identity, struct error *error)
{
    char path[PATH_MAX];
    if (!file_in_state(state, "feeder.key", path, error) ||
        !identity_load_or_create(identity, path, error))
        return false;
    return file_claim(path) ||
           error_set(error, "another feeder is using %s: give this one its own --state DIR", path);
}

static bool feed(const struct settings *settings, struct identity *identity, const char *site,
                 struct error *error)
{
    char path[PATH_MAX];
    if (!settings->key && !take_state_key(settings->state, identity, error))
        return false;
    if (!file_in_state(settings->state, "feeder.relays", path, error))
        return false;
    log_set_style(LOG_STYLE_TEXT);
    log_start_writer();
    log_info("publishing as %s, with %s", key_text(&identity->key).text, site);
    feeder_run(&settings->feeder, identity, path);
    log_stop_writer();
    return true;
}

static int run(struct settings *settings)
{
    struct error error;
    if (!check_peers(&settings->feeder, &error) || !settle_site(settings, &error))
        return cli_fail_usage(&OPTIONS, &error);
    struct identity identity;
    struct buffer site = {0};
    describe_site(&settings->feeder.info, &site);
    bool done = !settings->key || identity_load(&identity, settings->key, &error);
    if (done && settings->check)
        print_settings(&settings->feeder, (char *)site.data);
    else if (done)
        done = feed(settings, &identity, (char *)site.data, &error);
    identity_wipe(&identity);
    buffer_free(&site);
    return done ? EXIT_SUCCESS : cli_fail(&error);
}

int command_feed(int argc, char **argv)
{
    struct settings settings = {
        .feeder = {.source = {"127.0.0.1", BEAST_PORT},
                   .slot_count = 4,
                   .ceiling = 128000,
                   .source_timeout_s = 150,
                   .report_every_s = 60,
                   .info.clock = RECEIVER_CLOCK_DUMP1090},
        .lat = NAN,
        .lon = NAN,
        .alt = NAN,
        .precision = 2000,
    };
    int status;
    if (!cli_parse(&OPTIONS, argc, argv, &settings, NULL, &status))
        return status;
    status = run(&settings);
    options_free(&OPTIONS, &settings);
    return status;
}
