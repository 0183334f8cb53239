#include "relay/counters.h"

#include <inttypes.h>
#include <sys/param.h>

const char *ending_name(uint8_t ending)
{
    static const char *const names[ENDING_END] = {
        [ENDING_PEER_LEFT] = "peer_left",
        [GOODBYE_VERSION] = "version",
        [GOODBYE_FULL] = "full",
        [GOODBYE_LEAVING] = "leaving",
        [GOODBYE_REFUSED] = "refused",
        [GOODBYE_PROTOCOL] = "protocol",
        [GOODBYE_FELL_BEHIND] = "fell_behind",
        [ENDING_HANDSHAKE] = "handshake",
        [ENDING_DECRYPTION] = "decryption",
        [ENDING_PROXY_HEADER] = "proxy_header",
        [ENDING_TIMEOUT] = "timeout",
    };
    return names[ending];
}

counter *counters_results(struct counters *counters, uint8_t kind)
{
    if (kind == RECORD_RECEIVER_INFO)
        return counters->descriptions_total;
    return kind == RECORD_POSITIONS ? counters->positions_total : counters->batches_total;
}

void counters_observe_latency(struct counters *counters, micros latency)
{
    uint64_t taken = (uint64_t)MAX(latency, 1);
    size_t bucket = 0;
    while (bucket < LATENCY_BUCKETS - 1 && taken > (uint64_t)LATENCY_FIRST_BOUND << bucket)
        bucket++;
    counter_add(&counters->latency_buckets[bucket], 1);
    counter_add(counters->latency_sum, taken);
}

static void accumulate(counter *total, const counter *part, size_t width)
{
    for (size_t i = 0; i < width; i++)
        counter_add(&total[i], counter_get(&part[i]));
}

void counters_accumulate(struct counters *total, const struct counters *part)
{
#define X(type, name, label, width, help) accumulate(total->name, part->name, width);
    COUNTERS(X)
#undef X
    accumulate(total->latency_buckets, part->latency_buckets, LATENCY_BUCKETS);
    accumulate(total->latency_sum, part->latency_sum, 1);
}

// Each label gives its value for an index, or NULL if that index is unused.
static const char *label_none(uint8_t index)
{
    (void)index;
    return "";
}

static const char *label_result(uint8_t index)
{
    static const char *const names[] = {"accepted", "duplicate", "stale",
                                        "fork",     "invalid",   "banned"};
    return names[index];
}

static const char *label_reason(uint8_t index)
{
    return ending_name(index);
}

static const char *label_role(uint8_t index)
{
    return index ? role_name(index) : NULL;
}

static void print_family(struct buffer *out, const char *name, const char *label,
                         const char *(*label_value)(uint8_t), const counter *values, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        const char *value = label_value((uint8_t)i);
        if (!value)
            continue;
        buffer_printf(out, "tallyho_%s", name);
        if (*value)
            buffer_printf(out, "{%s=\"%s\"}", label, value);
        buffer_printf(out, " %" PRIu64 "\n", counter_get(&values[i]));
    }
}

#define LATENCY "tallyho_forwarding_latency_seconds"

static void print_latency(const struct counters *counters, struct buffer *out)
{
    buffer_printf(out, "# HELP " LATENCY " From reading a record to sending it, for each reader.\n"
                       "# TYPE " LATENCY " histogram\n");
    uint64_t count = 0;
    for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
        count += counter_get(&counters->latency_buckets[i]);
        if (i < LATENCY_BUCKETS - 1)
            buffer_printf(out, LATENCY "_bucket{le=\"%g\"} %" PRIu64 "\n",
                          (double)(LATENCY_FIRST_BOUND << i) / SECOND, count);
    }
    buffer_printf(out, LATENCY "_bucket{le=\"+Inf\"} %" PRIu64 "\n", count);
    buffer_printf(out, LATENCY "_sum %.6f\n", (double)counter_get(counters->latency_sum) / SECOND);
    buffer_printf(out, LATENCY "_count %" PRIu64 "\n", count);
}

void counters_print(const struct counters *counters, struct buffer *out)
{
#define X(type, name, label, width, help)                                                          \
    buffer_printf(out, "# HELP tallyho_%s %s\n# TYPE tallyho_%s %s\n", #name, help, #name, #type); \
    print_family(out, #name, #label, label_##label, counters->name, width);
    COUNTERS(X)
#undef X
    print_latency(counters, out);
}
