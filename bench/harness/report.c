#include "report.h"

#include <jansson.h>
#include <math.h>

#define MIB 1048576.0

// Past these, the harness has shaped the figures.
#define BUSY_SHARE 0.9
#define OFF_SCHEDULE (100 * MILLISECOND)

struct report {
    const struct run *run;
    json_t *object; // NULL for a table
    uint64_t faults;
};

static void heading(const struct report *report, const char *text)
{
    if (!report->object)
        printf("%s\n", text);
}

static void figure(struct report *report, const char *name, const char *label, int decimals,
                   double value)
{
    double scale = pow(10, decimals);
    if (!isfinite(value))
        return;
    if (!report->object)
        printf("  %-44s %12.*f\n", label, decimals, value);
    else
        json_object_set_new(report->object, name,
                            decimals ? json_real(round(value * scale) / scale)
                                     : json_integer(llround(value)));
}

static void count(struct report *report, const char *name, const char *label, uint64_t value)
{
    figure(report, name, label, 0, (double)value);
}

// The table shows only the faults that there are.
static void fault(struct report *report, const char *name, const char *label, uint64_t value)
{
    report->faults += value;
    if (value || report->object)
        count(report, name, label, value);
}

static double in_ms(micros time)
{
    return (double)time / MILLISECOND;
}

static double measured_sends(const struct run *run)
{
    return (double)(run->ended.balance.sent - run->begun.balance.sent);
}

// With those that were on their way when the measurement began, since the relay's time covers them.
static double measured_batches(const struct run *run)
{
    return (double)(run->ended.balance.sent - run->done_before);
}

static double measured_seconds(const struct run *run)
{
    return (double)(run->ended.time - run->begun.time) / SECOND;
}

static double share_of_sending(const struct run *run, micros time)
{
    return (double)time / (double)(run->sent.time - run->begun.time);
}

static double own_share(const struct run *run)
{
    return share_of_sending(run, run->sent.own_cpu - run->begun.own_cpu);
}

static double waiting_share(const struct run *run)
{
    return share_of_sending(run, run->sent.own_wait - run->begun.own_wait);
}

static void put_traffic(struct report *report)
{
    const struct run *run = report->run;
    const struct balance *from = &run->begun.balance, *to = &run->ended.balance;
    double rate = measured_batches(run) / measured_seconds(run);
    double size = (double)(to->sent_bytes - from->sent_bytes) / measured_sends(run);
    double receptions = (double)(to->sent_receptions - from->sent_receptions) / measured_sends(run);
    heading(report, "Traffic");
    count(report, "feeders", "feeders", run->fleet.senders);
    count(report, "subscribers", "subscribers", run->subscribers.crowd.count);
    count(report, "batches", "batches, with the warm-up", to->sent);
    count(report, "receptions", "receptions, with the warm-up", to->sent_receptions);
    figure(report, "seconds", "seconds measured", 2, measured_seconds(run));
    figure(report, "batch_bytes", "bytes in the average batch", 0, size);
    figure(report, "batches_per_s", "batches a second", 0, rate);
    figure(report, "receptions_per_s", "receptions a second", 0, rate * receptions);
    if (run->owed)
        figure(report, "receptions_per_message", "receptions for each deduplicated message", 0,
               (double)to->sent_receptions / (double)run->subscribers.world_messages);
}

static void put_cost(struct report *report)
{
    const struct run *run = report->run;
    const struct plain_cost *plain = &run->plain;
    double seals =
        (double)run->ended.balance.delivered_bytes / (double)run->ended.balance.sent_bytes;
    double total = plain->open + plain->verify + plain->hash + seals * plain->seal;
    double cpu = run->target.pid ? (double)(run->ended.relay_cpu - run->begun.relay_cpu) : NAN;
    heading(report, "CPU time for each batch, in microseconds");
    figure(report, "relay_us", "the relay, kernel included", 2, cpu / measured_batches(run));
    figure(report, "plain_us", "the plain stack", 2, total);
    figure(report, "plain_open_us", "  open", 2, plain->open);
    figure(report, "plain_verify_us", "  verify", 2, plain->verify);
    figure(report, "plain_hash_us", "  BLAKE2s", 2, plain->hash);
    figure(report, "plain_seal_us", "  seal, for the raw subscribers", 2, seals * plain->seal);
    figure(report, "ratio", "ratio: the plain stack to the relay", 2,
           total * measured_batches(run) / cpu);
    heading(report, "Load, in percent of a core");
    figure(report, "relay_load", "the relay", 0, 100 * cpu / SECOND / measured_seconds(run));
    figure(report, "harness_load", "the harness", 0, 100 * own_share(run));
    figure(report, "harness_wait", "the harness, waiting for its core", 0,
           100 * waiting_share(run));
}

static void put_latency(struct report *report)
{
    const struct histogram *latency = &report->run->ledger.latency,
                           *lateness = &report->run->lateness;
    heading(report, "Latency, in milliseconds");
    if (latency->count) {
        figure(report, "p50_ms", "feeder to subscriber, p50", 2,
               in_ms(histogram_quantile(latency, 0.5)));
        figure(report, "p99_ms", "feeder to subscriber, p99", 2,
               in_ms(histogram_quantile(latency, 0.99)));
        figure(report, "max_ms", "feeder to subscriber, longest", 2, in_ms(latency->longest));
    }
    if (lateness->count)
        figure(report, "late_p99_ms", "sends behind their schedule, p99", 2,
               in_ms(histogram_quantile(lateness, 0.99)));
}

static void put_memory(struct report *report)
{
    const struct run *run = report->run;
    double idle = (double)run->idle.relay_memory, end = (double)run->ended.relay_memory;
    double feeders = (double)run->fleet.count;
    if (!run->target.pid)
        return;
    heading(report, "The relay's resident memory");
    figure(report, "idle_mib", "before any connection, MiB", 1, idle / MIB);
    figure(report, "memory_mib", "at the end, MiB", 1, end / MIB);
    figure(report, "peak_mib", "at its peak, MiB", 1, (double)run->peak_memory / MIB);
    figure(report, "feeder_kib", "at the end, for each feeder, KiB", 1, end / 1024 / feeders);
    figure(report, "feeder_growth_kib", "  less what it held before", 1,
           (end - idle) / 1024 / feeders);
}

static void put_timeline(struct report *report)
{
    const struct run *run = report->run;
    if (!run->target.pid || run->marks < 2)
        return;
    json_t *points = report->object ? json_array() : NULL;
    heading(report, "The same over time, MiB");
    for (const struct mark *mark = run->timeline; mark < run->timeline + run->marks; mark++) {
        char label[32];
        json_int_t second = (mark->time - run->begun.time) / SECOND;
        struct report point = {run, points ? json_pack("{sI}", "second", second) : NULL};
        snprintf(label, sizeof label, "at %lld s", second);
        figure(&point, "memory_mib", label, 1, (double)mark->relay_memory / MIB);
        json_array_append_new(points, point.object);
    }
    json_object_set_new(report->object, "timeline", points);
}

static void put_connections(struct report *report)
{
    const struct settings *settings = report->run->settings;
    const struct feeders *feeders = &report->run->feeders;
    if (settings->storm || settings->churn || settings->visitors || settings->reconnect)
        heading(report, "Connections");
    if (settings->storm) {
        count(report, "storm_feeders", "feeders that reconnected at once", settings->storm);
        figure(report, "storm_seconds", "seconds until all were welcomed", 2,
               (double)feeders->storm.took / SECOND);
        count(report, "storm_retries", "tries that failed", feeders->storm.retries);
    }
    if (settings->churn)
        count(report, "restarts", "feeders that restarted", feeders->restarts);
    if (settings->visitors)
        count(report, "visitors", "feeders that came once", report->run->visitors.came);
    if (settings->reconnect) {
        count(report, "breaks", "connections that broke", feeders->breaks);
        count(report, "lost_in_breaks", "batches lost with them",
              report->run->ledger.balance.excused);
    }
}

static void put_delivery(struct report *report)
{
    const struct run *run = report->run;
    const struct balance *balance = &run->ledger.balance;
    heading(report, "Delivery");
    count(report, "delivered", "raw batches that arrived unchanged", balance->deliveries);
    fault(report, "lost", "LOST", balance->lost);
    fault(report, "doubled", "DOUBLED", balance->doubled);
    fault(report, "changed", "CHANGED", balance->changed);
    fault(report, "reordered", "OUT OF ORDER", balance->reordered);
    fault(report, "misrouted", "SENT TO THE WRONG SUBSCRIBER", balance->misrouted);
    if (!run->settings->raw)
        fault(report, "unaccepted", "NOT COUNTED AS ACCEPTED", run->unaccepted);
    if (run->target.started)
        fault(
            report, "foreign", "TOO MANY OR TOO FEW UNDER OTHER KEYS",
            (uint64_t)llabs((int64_t)(balance->foreign - run->visitors.came * run->settings->raw)));
    else
        count(report, "foreign", "batches from other feeders", balance->foreign);
    if (!run->owed)
        return;
    const struct sketch *heard = run->subscribers.heard;
    count(report, "messages", "deduplicated messages of the world",
          run->subscribers.world_messages);
    fault(report, "bad_relay_batches", "BAD RELAY BATCHES", run->subscribers.bad_relay_batches);
    fault(report, "lost_messages", "LOST MESSAGES", sketch_excess(run->owed, heard));
    fault(report, "stray_messages", "MESSAGES NEVER SENT",
          balance->foreign && !run->target.started ? 0 : sketch_excess(heard, run->owed));
    figure(report, "message_check_percent", "chance to notice one lost message, percent", 0,
           100 * (1 - sketch_fill(run->owed)));
}

// What kept the traffic from flowing faster or on time: "harness", "relay" or "none".
static const char *limit_of(const struct run *run)
{
    micros overrun = run->ended.time - run->begun.time - run->planned;
    if (own_share(run) + waiting_share(run) > BUSY_SHARE)
        return "harness";
    if (run->settings->flat_out || run->held_back)
        return "relay";
    if (histogram_quantile(&run->lateness, 0.99) > OFF_SCHEDULE)
        return "harness";
    return overrun > OFF_SCHEDULE ? "relay" : "none";
}

// Late sends come in bunches, which are cheaper for the relay than independent feeders.
static bool was_bunched(const struct run *run)
{
    return histogram_quantile(&run->lateness, 0.9) > MILLISECOND;
}

static void print_verdict(const struct report *report, const char *limit)
{
    uint64_t signed_late = traffic_signed_late(report->run->traffic);
    puts(report->faults ? "FAILED: not everything arrived as it was sent."
                        : "Nothing was lost, doubled or changed.");
    if (was_bunched(report->run))
        puts("Over a tenth of the sends were 1 ms late or more; bunches flatter the relay.");
    if (strcmp(limit, "relay") == 0)
        puts("The relay set the pace.");
    if (strcmp(limit, "harness") != 0)
        return;
    puts("THE HARNESS WAS THE LIMIT: the rate and the latencies are partly its own.");
    if (signed_late)
        printf("It signed %ju batches during the run; raise --memory.\n", (uintmax_t)signed_late);
}

bool report_print(const struct run *run)
{
    struct report report = {run, run->settings->json ? json_object() : NULL};
    put_traffic(&report);
    put_cost(&report);
    put_latency(&report);
    put_memory(&report);
    put_timeline(&report);
    put_connections(&report);
    put_delivery(&report);
    if (report.object) {
        json_object_set_new(report.object, "limit", json_string(limit_of(run)));
        json_object_set_new(report.object, "bunched", json_boolean(was_bunched(run)));
        json_object_set_new(report.object, "intact", json_boolean(report.faults == 0));
        json_dumpf(report.object, stdout, JSON_REAL_PRECISION(12));
        putchar('\n');
        json_decref(report.object);
    } else {
        print_verdict(&report, limit_of(run));
    }
    return report.faults == 0;
}
