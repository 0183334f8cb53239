#include "service/settings.h"

#include <inttypes.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "ovx/call.h"
#include "relay/hub.h"
#include "service/machine.h"

enum { BEAST_PORT = 30005, MAX_KEYS = 16, MAX_UPSTREAMS = 64 };
// A shard's buffers take up to a fifth of this. A container can have many CPUs and little memory.
enum { MEMORY_PER_SHARD = 128 << 20 };
#define DEFAULT_KEY "relay.key"
#define FIVE_SECONDS_OF_THE_WORLD (UINT64_C(1280) * 1000 * 1000)

// "any" is kept as a key of zeros, which no party can hold.
static bool option_key_or_any(const struct option_spec *spec, const char *text, void *field,
                              struct error *error)
{
    return strcasecmp(text, "any") == 0 || option_key(spec, text, field, error);
}

static bool option_log_format(const struct option_spec *spec, const char *text, void *field,
                              struct error *error)
{
    (void)spec;
    *(bool *)field = strcasecmp(text, "json") == 0;
    return *(bool *)field || strcasecmp(text, "text") == 0 ||
           error_set(error, "'%s' is neither text nor json", text);
}

#define FIELD(name) offsetof(struct settings, name)
#define LIST(name) FIELD(name), sizeof(*((struct settings *)0)->name.items)

static const struct option_spec SPECS[] = {
    {"key", "FILE", "a key to answer to; the first signs (default: one made in the state folder)",
     option_text, LIST(keys)},
    {"state", "DIR", "the state folder (default: systemd's or the user's)", option_text,
     FIELD(state)},
    {"listen", "HOST:PORT", "where peers connect (default: port 10900, IPv4 and IPv6)",
     option_endpoint, LIST(listen), .least = TALLY_PORT},
    {"shards", "N", "threads that carry traffic (default: one for each CPU and 128 MiB)",
     option_number, FIELD(shards), .least = 1, .most = MAX_SHARDS},
    {"metrics", "HOST:PORT|off",
     "serves /metrics, /healthz and the status page (default: 127.0.0.1:10901)",
     option_endpoint_or_off, FIELD(metrics), .least = METRICS_PORT},
    {"status", "HOST:PORT|off",
     "serves the status page without /metrics, for the public (default: off)",
     option_endpoint_or_off, FIELD(status), .least = STATUS_PORT},
    {"admin", "HOST:PORT|off", "the operator link, for `tallyho ctl` (default: off)",
     option_endpoint_or_off, FIELD(admin), .least = ADMIN_PORT},
    {"secret", "FILE", "its password, as `tallyho secret` makes one", option_text,
     FIELD(secret_file)},
    {"log-format", "text|json", "(default: text)", option_log_format, FIELD(json_log)},
    {"upstream", "HOST:PORT=KEY", "a relay to link to", option_contact, LIST(policy.upstreams)},
    {"advertise", "HOST:PORT=KEY", "a relay to name in RelayList and Redirect", option_contact,
     LIST(policy.advertised)},
    {"accept-relay", "KEY", "a relay that may link to this one", option_key,
     LIST(policy.accept_relay)},
    {"accept-mlat", "KEY", "an MLAT engine that may publish positions", option_key,
     LIST(policy.accept_mlat)},
    {"accept-raw", "KEY|any", "a subscriber that may read raw (default: those on loopback)",
     option_key_or_any, LIST(policy.accept_raw)},
    {"accept-feeder", "KEY", "a feeder that may publish (default: any)", option_key,
     LIST(policy.accept_feeder)},
    {"beast-out", "HOST:PORT", "serves the world's deduplicated stream as BEAST (default: off)",
     option_endpoint_or_off, FIELD(beast_out), .least = BEAST_PORT},
    {"beast-out-public", NULL, "lets --beast-out use an address other than loopback", option_switch,
     FIELD(beast_out_public)},
    {"proxy-from", "CIDR", "connections from there open with a PROXY protocol header",
     option_network, LIST(policy.proxy_from)},
    {"max-connections", "N", "feeders and subscribers (default: what the descriptor limit allows)",
     option_number, FIELD(policy.max_connections), .least = 1, .most = MOST_DESCRIPTORS},
    {"max-connections-per-address", "N", "IPv6 by /64; loopback is exempt (default: 64)",
     option_number, FIELD(policy.max_connections_per_address), .least = 1,
     .most = MOST_DESCRIPTORS},
    {"max-subscribers", "N", "(default: 256)", option_number, FIELD(policy.max_subscribers),
     .most = 10000},
    {"max-feeder-bytes-per-sec", "N", "0 for no limit (default: 262144)", option_number,
     FIELD(policy.max_feeder_bytes_per_sec), .most = UINT32_MAX},
    {"max-backlog-bytes", "N",
     "held for slow readers (default: 5 s of the world, or a third of the memory)", option_number,
     FIELD(policy.max_backlog_bytes), .least = 1 << 16, .most = UINT64_C(1) << 40},
    {"config", "FILE", "the same names in an INI file; flags win", option_config, FIELD(config)},
    {"check", NULL, "check the settings and their files, print them, and start nothing",
     option_switch, FIELD(check)},
};

const struct options RELAY_OPTIONS = {
    "relay", "", "Verifies, deduplicates and forwards what feeders and other relays send.", SPECS,
    COUNT(SPECS)};

struct settings settings_default(void)
{
    uint64_t memory = machine_memory();
    return (struct settings){
        .metrics = {"127.0.0.1", METRICS_PORT},
        .shards = MIN(MIN(machine_cpus(), MAX_SHARDS), MAX(memory / MEMORY_PER_SHARD, 1)),
        .policy = {.max_connections_per_address = 64,
                   .max_subscribers = 256,
                   .max_feeder_bytes_per_sec = 262144,
                   .max_backlog_bytes = MIN(FIVE_SECONDS_OF_THE_WORLD, memory / 3)},
    };
}

static bool check_count(const char *flag, size_t count, size_t most, struct error *error)
{
    return count <= most ||
           error_set(error, "--%s is given %zu times, and the most is %zu", flag, count, most);
}

bool settings_make_key(const struct settings *settings, struct error *error)
{
    char path[PATH_MAX];
    struct identity identity;
    bool made = settings->keys.count || (file_in_state(settings->state, DEFAULT_KEY, path, error) &&
                                         identity_load_or_create(&identity, path, error));
    identity_wipe(&identity);
    return made;
}

static bool load_keys(struct settings *settings, struct error *error)
{
    size_t count = MAX(settings->keys.count, 1);
    struct identity *identities = memory_zeroed(count, sizeof *identities);
    settings->policy.keyring = (struct keyring){identities, count};
    char path[PATH_MAX];
    if (settings->keys.count == 0)
        return file_state_path(settings->state, DEFAULT_KEY, path, error) &&
               ((settings->check && access(path, F_OK) != 0) ||
                identity_load(identities, path, error));
    for (size_t i = 0; i < count; i++) {
        if (!identity_load(&identities[i], settings->keys.items[i], error))
            return false;
    }
    return true;
}

static bool fit_connections(struct policy *policy, size_t shards, struct error *error)
{
    uint64_t most = machine_sessions(shards);
    if (policy->max_connections > most || most == 0)
        return error_set(error,
                         "the descriptor limit leaves room for %" PRIu64
                         " connections: raise it (ulimit -n, LimitNOFILE=) or lower "
                         "--max-connections and --shards",
                         most);
    if (policy->max_connections == 0)
        policy->max_connections = most;
    return true;
}

static bool load_secret(struct settings *settings, struct error *error)
{
    if (settings->secret_file)
        return secret_load(&settings->secret, settings->secret_file, error);
    return !settings->admin.port ||
           error_set(error, "--admin needs --secret FILE, which `tallyho secret FILE` makes");
}

bool settings_allow_beast(const struct settings *settings, bool on_loopback, struct error *error)
{
    return on_loopback || settings->beast_out_public ||
           error_set(error, "--beast-out is not on loopback, and would give the world's stream to "
                            "anyone who connects: use 127.0.0.1, or add --beast-out-public");
}

// A name is judged when the relay starts, by the sockets that it gives.
static bool may_be_loopback(const struct endpoint *endpoint)
{
    struct network network;
    struct error ignored;
    if (network_parse(endpoint->host, &network, &ignored))
        return address_is_loopback(&network.first);
    return endpoint->host[0] || !endpoint->port;
}

// A failed copy leaves it empty, and the defaults would change the key and let anyone feed.
static bool check_config(const char *path, struct error *error)
{
    struct stat file;
    return !path || stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size > 0 ||
           error_set(error, "%s is empty: restore it, or write [relay] in it for the defaults",
                     path);
}

bool settings_complete(struct settings *settings, struct error *error)
{
    struct policy *policy = &settings->policy;
    key_set_sort(&policy->accept_relay);
    key_set_sort(&policy->accept_mlat);
    key_set_sort(&policy->accept_raw);
    key_set_sort(&policy->accept_feeder);
    policy->raw_for_any = key_set_has(&policy->accept_raw, &(struct key){0});
    return check_config(settings->config, error) &&
           check_count("key", settings->keys.count, MAX_KEYS, error) &&
           check_count("upstream", policy->upstreams.count, MAX_UPSTREAMS, error) &&
           check_count("advertise", policy->advertised.count, MAX_HINTS, error) &&
           fit_connections(policy, settings->shards, error) &&
           settings_allow_beast(settings, may_be_loopback(&settings->beast_out), error) &&
           load_secret(settings, error) && load_keys(settings, error);
}

static void print_value(const struct option_spec *spec, const void *field, FILE *out)
{
    option_parser *parse = spec->parse;
    if (parse == option_text)
        fputs(*(char *const *)field ? *(char *const *)field : "", out);
    else if (parse == option_number)
        fprintf(out, "%" PRIu64, *(const uint64_t *)field);
    else if (parse == option_switch)
        fputs(*(const bool *)field ? "yes" : "no", out);
    else if (parse == option_log_format)
        fputs(*(const bool *)field ? "json" : "text", out);
    else if (parse == option_network)
        fputs(network_text(field).text, out);
    else if (parse == option_contact)
        fputs(contact_text(field).text, out);
    else if (parse == option_key || parse == option_key_or_any)
        fputs(key_equal(field, &(struct key){0}) ? "any" : key_text(field).text, out);
    else
        fputs(((const struct endpoint *)field)->port ? endpoint_text(field).text : "off", out);
}

void settings_print(const struct settings *settings, FILE *out)
{
    for (const struct option_spec *spec = SPECS; spec->parse != option_config; spec++) {
        OPTION_LIST(const char) values = {(const char *)settings + spec->offset, 1};
        if (spec->item_size)
            memcpy(&values, values.items, sizeof values);
        for (size_t i = 0; i < values.count; i++) {
            fprintf(out, "%s = ", spec->name);
            print_value(spec, values.items + i * spec->item_size, out);
            fputc('\n', out);
        }
    }
}

void settings_wipe_secrets(struct settings *settings)
{
    struct keyring keyring = settings->policy.keyring;
    for (size_t i = 0; i < keyring.count; i++)
        identity_wipe((struct identity *)&keyring.identities[i]);
    secret_wipe(&settings->secret);
}

void settings_free(struct settings *settings)
{
    settings_wipe_secrets(settings);
    free((void *)settings->policy.keyring.identities);
    options_free(&RELAY_OPTIONS, settings);
}
