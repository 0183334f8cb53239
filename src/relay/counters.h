// Every figure that a shard keeps, listed once. Only that shard writes them; anyone may read.
#pragma once

#include <stdatomic.h>

#include "base/clock.h"
#include "wire/record.h"

// What became of a signed record. The first four are those of enum window_verdict.
enum result {
    RESULT_ACCEPTED,
    RESULT_DUPLICATE,
    RESULT_STALE,
    RESULT_FORK,
    RESULT_INVALID,
    RESULT_BANNED,
    RESULT_END,
};

// Why a connection ended: the Goodbye that we sent, by its number, or one of these.
enum ending {
    ENDING_PEER_LEFT = 0,
    ENDING_HANDSHAKE = GOODBYE_END,
    ENDING_DECRYPTION,
    ENDING_PROXY_HEADER,
    ENDING_TIMEOUT,
    ENDING_END,
};

const char *ending_name(uint8_t ending);

// Bucket n holds what took at most LATENCY_FIRST_BOUND << n; the last one holds the rest.
enum { LATENCY_FIRST_BOUND = 125, LATENCY_BUCKETS = 19 };

// X(type, name, label, how many label values, help)
#define COUNTERS(X)                                                                              \
    X(counter, batches_total, result, RESULT_END, "Batches from feeders and links.")             \
    X(counter, descriptions_total, result, RESULT_END, "ReceiverInfo records.")                  \
    X(counter, positions_total, result, RESULT_END, "Positions records.")                        \
    X(counter, receptions_total, none, 1, "Receptions in accepted batches.")                     \
    X(counter, chain_breaks_total, none, 1, "Batches that contradict their predecessor.")        \
    X(counter, sequence_gaps_total, none, 1, "Times that a signer's sequence skipped ahead.")    \
    X(counter, dedup_messages_total, none, 1, "Messages put in deduplicated streams.")           \
    X(counter, dedup_overflows_total, none, 1, "Messages that a full table could not remember.") \
    X(counter, relay_batches_total, none, 1, "RelayBatch records signed.")                       \
    X(counter, forwarded_records_total, none, 1, "Records sent, once for each reader.")          \
    X(counter, received_bytes_total, none, 1, "Bytes read from peers.")                          \
    X(counter, sent_bytes_total, none, 1, "Bytes written to peers.")                             \
    X(counter, connections_total, none, 1, "Connections accepted or dialled.")                   \
    X(counter, disconnects_total, reason, ENDING_END, "Connections ended.")                      \
    X(counter, paced_reads_total, none, 1, "Times that a peer over its rate had to wait.")       \
    X(counter, receivers_evicted_total, none, 1, "Receivers forgotten for want of room.")        \
    X(gauge, sessions, role, ROLE_END, "Sessions that are welcomed and not closing.")            \
    X(gauge, beast_readers, none, 1, "Connections to --beast-out.")                              \
    X(gauge, receivers, none, 1, "Signers that the relay remembers.")                            \
    X(gauge, descriptions, none, 1, "ReceiverInfo records held.")                                \
    X(gauge, saturated_shards, none, 1, "Shards that have had no rest for a second.")            \
    X(gauge, crowded_shards, none, 1, "Shards whose identity table is nearly full.")

typedef _Atomic uint64_t counter;

struct counters {
#define X(type, name, label, width, help) counter name[width];
    COUNTERS(X)
#undef X
    counter latency_buckets[LATENCY_BUCKETS];
    counter latency_sum[1]; // microseconds
};

static inline uint64_t counter_get(const counter *value)
{
    return atomic_load_explicit((counter *)value, memory_order_relaxed);
}

static inline void counter_set(counter *value, uint64_t to)
{
    atomic_store_explicit(value, to, memory_order_relaxed);
}

// With one writer there is no need for a locked instruction.
static inline void counter_add(counter *value, uint64_t amount)
{
    counter_set(value, counter_get(value) + amount);
}

// The results of a Batch, a ReceiverInfo or a Positions record.
counter *counters_results(struct counters *counters, uint8_t kind);
void counters_observe_latency(struct counters *counters, micros latency);
void counters_accumulate(struct counters *total, const struct counters *part);
// Appends them in Prometheus' text format.
void counters_print(const struct counters *counters, struct buffer *out);
