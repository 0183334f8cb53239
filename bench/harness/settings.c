#include "settings.h"

#include "base/log.h"
#include "base/memory.h"
#include "sim/world.h"

#define UNSET UINT64_MAX
#define FIELD(name) offsetof(struct settings, name)
#define NUMBER(name, from, to) option_number, FIELD(name), .least = (from), .most = (to)

enum { EXIT_USAGE = 2, WORLD_FEEDERS = 2000, WORLD_RATE = 12000, WORLD_SECONDS = 4 };

static const struct option_spec SPECS[] = {
    {"replay", "FILE", "send a BEAST file or a capture, in place of the generated world",
     option_text, FIELD(replay)},
    {"feeders", "N", "how many feeders send (2000; for a recording, one for each receiver)",
     NUMBER(feeders, 1, MAX_FEEDERS)},
    {"rate", "N", "batches a second in all (12000; for a recording, its own timing)",
     NUMBER(rate, 1, 1000000)},
    {"speed", "N", "replay N times as fast as recorded", NUMBER(speed, 1, 1000000)},
    {"flat-out", NULL, "send the same batches as fast as the relay delivers them", option_switch,
     FIELD(flat_out)},
    {"seconds", "N", "how much traffic to measure (4; for a recording, all)",
     NUMBER(seconds, 1, 30 * DAY / SECOND)},
    {"receptions", "N", "in the world's average batch (600)",
     NUMBER(receptions, 1, WORLD_MAX_RECEPTIONS / 2)},
    {"seed", "N", "decides the world, the keys and the regions (1)", NUMBER(seed, 0, UINT64_MAX)},

    {"raw", "N", "raw subscribers to the world (1, unless there are other subscribers)",
     NUMBER(raw, 0, MAX_RAW_SUBSCRIBERS)},
    {"regional", "N", "raw subscribers, each to a region of its own",
     NUMBER(regional, 0, MAX_RAW_SUBSCRIBERS)},
    {"dedup", "N", "deduplicated subscribers to the world",
     NUMBER(dedup, 0, MAX_DEDUP_SUBSCRIBERS)},
    {"region-sets", "N", "deduplicated subscribers: one to the world, the others each to a region",
     NUMBER(region_sets, 0, MAX_DEDUP_SUBSCRIBERS)},

    {"link", NULL, "send everything over one relay link", option_switch, FIELD(link)},
    {"storm", "N", "N more feeders, which all reconnect at once during the run",
     NUMBER(storm, 0, MAX_FEEDERS)},
    {"churn", "N", "feeders that restart each second, with a new connection and boot id",
     NUMBER(churn, 0, 10000)},
    {"visitors", "N", "feeders with new keys that come and go each second, and one subscriber",
     NUMBER(visitors, 0, 10000)},
    {"reconnect", NULL, "dial again when a connection breaks; what it carried may be lost",
     option_switch, FIELD(reconnect)},

    {"relay", "RELAY", "use the relay at HOST:PORT=KEY, and start none", option_contact,
     FIELD(relay)},
    {"subscribe-at", "RELAY", "subscribe there, and not at --relay", option_contact,
     FIELD(subscribe_at)},
    {"relay-pid", "PID", "the process of --relay, for its CPU time and memory",
     NUMBER(relay_pid, 1, INT32_MAX)},
    {"key", "FILE", "the key of the subscribers and the link (a new one)", option_text, FIELD(key)},
    {"program", "FILE", "the relay to start (the tallyho beside this program)", option_text,
     FIELD(program)},
    {"shards", "N", "for the relay that is started (1)", NUMBER(shards, 1, 1024)},
    {"relay-flag", "--NAME=VALUE", "one more flag for the relay that is started", option_text,
     FIELD(relay_flags), sizeof(char *)},
    {"no-avx512", NULL, "switch AVX-512 off, for the relay and the plain stack alike",
     option_switch, FIELD(no_avx512)},

    {"memory", "MIB", "for batches signed ahead; the rest are signed as they are sent (2048)",
     NUMBER(memory_mib, 0, 1 << 20)},
    {"patience", "SECONDS", "how long a batch or a Welcome may take (20)",
     NUMBER(patience, 1, 3600)},
    {"every", "SECONDS", "how often to note the relay's memory (10)", NUMBER(every, 1, 86400)},
    {"json", NULL, "print the figures as JSON", option_switch, FIELD(json)},
};

static const struct options OPTIONS = {
    "bench",
    NULL,
    "Sends traffic through a relay, checks that every batch arrives once and unchanged, and\n"
    "compares the relay's CPU time with that of libsodium and OpenSSL on the same batches.",
    SPECS,
    COUNT(SPECS),
    .standalone = true};

static void fill_defaults(struct settings *settings)
{
    if (settings->raw == UNSET)
        settings->raw = settings->regional + settings->dedup + settings->region_sets == 0;
    if (settings->replay)
        return;
    settings->feeders = settings->feeders ? settings->feeders : WORLD_FEEDERS;
    settings->rate = settings->rate ? settings->rate : WORLD_RATE;
    settings->seconds = settings->seconds ? settings->seconds : WORLD_SECONDS;
}

static const char *conflict(const struct settings *s)
{
    bool named = settings_name_a_relay(s);
    if (s->raw + s->regional > MAX_RAW_SUBSCRIBERS)
        return "--raw and --regional may come to 256 at most";
    if (s->dedup + s->region_sets > MAX_DEDUP_SUBSCRIBERS)
        return "--dedup and --region-sets may come to 64 at most";
    if (s->flat_out && !s->raw)
        return "--flat-out needs a raw subscriber to the world, whose deliveries set the pace";
    if (s->speed != 1 && s->rate)
        return "--speed is for a recording's own timing: use it with --replay and without --rate";
    if (s->link && (s->storm || s->churn))
        return "--storm and --churn need feeders with connections of their own, not --link";
    if (s->reconnect && (!s->raw || s->dedup || s->region_sets))
        return "--reconnect needs a raw subscriber to the world and no deduplicated one";
    if (s->reconnect && s->visitors)
        return "--visitors do not --reconnect";
    if (named && !s->raw)
        return "--relay needs a raw subscriber to the world, to tell when all has arrived";
    if (named && (s->program || s->shards != 1 || s->relay_flags.count || s->no_avx512))
        return "--program, --shards, --relay-flag and --no-avx512 cannot change a running --relay";
    if (!named && (s->subscribe_at.endpoint.port || s->relay_pid))
        return "--subscribe-at and --relay-pid need --relay";
    return NULL;
}

bool settings_parse(struct settings *settings, int argc, char **argv, int *status)
{
    *settings = (struct settings){.speed = 1,
                                  .receptions = 600,
                                  .seed = 1,
                                  .raw = UNSET,
                                  .shards = 1,
                                  .memory_mib = 2048,
                                  .patience = 20,
                                  .every = 10};
    struct error error;
    enum options_result result = options_parse(&OPTIONS, argc, argv, settings, NULL, &error);
    if (result == OPTIONS_HELP) {
        options_print_help(&OPTIONS, stdout);
        *status = EXIT_SUCCESS;
        return false;
    }
    fill_defaults(settings);
    const char *problem = result == OPTIONS_FAILED ? error.text : conflict(settings);
    if (problem) {
        log_error("%s (see `tallyho-bench --help`)", problem);
        *status = EXIT_USAGE;
    }
    return !problem;
}

void settings_free(struct settings *settings)
{
    options_free(&OPTIONS, settings);
}
