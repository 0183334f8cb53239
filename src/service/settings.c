#include "service/settings.h"

#include <inttypes.h>
#include <strings.h>
#include <sys/param.h>

#include "base/file.h"
#include "relay/hub.h"
#include "service/machine.h"

enum { METRICS_PORT = 10901, BEAST_PORT = 30005, MAX_KEYS = 16, MAX_UPSTREAMS = 64 };
#define FIVE_SECONDS_OF_THE_WORLD (UINT64_C(1280) * 1000 * 1000)

// "any" is kept as a key of zeros, which no party can hold.
static bool option_key_or_any(const struct option_spec *spec, const char *text, void *field,
                              struct error *error)
{
    return strcasecmp(text, "any") == 0 || option_key(spec, text, field, error);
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
    {"shards", "N", "threads that carry traffic (default: one for each CPU)", option_number,
     FIELD(shards), .least = 1, .most = MAX_SHARDS},
    {"metrics", "HOST:PORT|off", "serves /metrics and /healthz (default: 127.0.0.1:10901)",
     option_endpoint_or_off, FIELD(metrics), .least = METRICS_PORT},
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
};

const struct options RELAY_OPTIONS = {
    "relay", "", "Verifies, deduplicates and forwards what feeders and other relays send.", SPECS,
    COUNT(SPECS)};

struct settings settings_default(void)
{
    return (struct settings){
        .metrics = {"127.0.0.1", METRICS_PORT},
        .shards = MIN(machine_cpus(), MAX_SHARDS),
        .policy = {.max_connections_per_address = 64,
                   .max_subscribers = 256,
                   .max_feeder_bytes_per_sec = 262144,
                   .max_backlog_bytes = MIN(FIVE_SECONDS_OF_THE_WORLD, machine_memory() / 3)},
    };
}

static bool check_count(const char *flag, size_t count, size_t most, struct error *error)
{
    return count <= most ||
           error_set(error, "--%s is given %zu times, and the most is %zu", flag, count, most);
}

static bool load_keys(struct settings *settings, struct error *error)
{
    size_t count = MAX(settings->keys.count, 1);
    struct identity *identities = memory_zeroed(count, sizeof *identities);
    settings->policy.keyring = (struct keyring){identities, count};
    char path[PATH_MAX];
    if (settings->keys.count == 0)
        return file_in_state(settings->state, "relay.key", path, error) &&
               identity_load_or_create(identities, path, error);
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

bool settings_complete(struct settings *settings, struct error *error)
{
    struct policy *policy = &settings->policy;
    key_set_sort(&policy->accept_relay);
    key_set_sort(&policy->accept_mlat);
    key_set_sort(&policy->accept_raw);
    key_set_sort(&policy->accept_feeder);
    policy->raw_for_any = key_set_has(&policy->accept_raw, &(struct key){0});
    return check_count("key", settings->keys.count, MAX_KEYS, error) &&
           check_count("upstream", policy->upstreams.count, MAX_UPSTREAMS, error) &&
           check_count("advertise", policy->advertised.count, MAX_HINTS, error) &&
           fit_connections(policy, settings->shards, error) && load_keys(settings, error);
}

void settings_free(struct settings *settings)
{
    struct keyring keyring = settings->policy.keyring;
    for (size_t i = 0; i < keyring.count; i++)
        identity_wipe((struct identity *)&keyring.identities[i]);
    free((void *)keyring.identities);
    options_free(&RELAY_OPTIONS, settings);
}
