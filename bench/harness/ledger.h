// The batches that were sent, against those that each raw subscriber got. It remembers the last
// LEDGER_ENTRIES, so a run of any length takes the same memory.
#pragma once

#include "histogram.h"
#include "traffic.h"

enum { LEDGER_ENTRIES = 1 << 17 };

// Faults count once for each subscriber.
struct balance {
    uint64_t sent, sent_receptions, sent_bytes;
    uint64_t completed; // batches that reached all their readers, if they have any
    uint64_t deliveries, delivered_bytes;
    uint64_t lost, doubled, changed, reordered, misrouted;
    uint64_t excused; // lost with a connection that broke
    uint64_t foreign; // from feeders that are not ours
};

struct ledger {
    const struct fleet *fleet;
    struct balance balance;
    struct histogram latency;

    struct ledger_entry *entries; // batch n is at n % LEDGER_ENTRIES
    struct table by_digest;
    uint64_t oldest_open, open_bytes;
    uint64_t *excused_below; // for each feeder
    uint64_t *next_least;    // for each feeder and subscriber: the batch after its last
};

void ledger_init(struct ledger *ledger, const struct fleet *fleet);
void ledger_free(struct ledger *ledger);

// `timed` says whether its latency counts.
void ledger_sent(struct ledger *ledger, const struct shipment *shipment, micros now, bool timed);
void ledger_received(struct ledger *ledger, size_t subscriber, struct record record, micros now);
// What the feeder has sent so far may never arrive.
void ledger_excuse(struct ledger *ledger, size_t feeder);

// Stops waiting for what has arrived, is excused, or was sent before `given_up`.
void ledger_settle(struct ledger *ledger, micros given_up);
// Counts as lost all that is missing. The last call but ledger_free.
void ledger_close(struct ledger *ledger);

static inline uint64_t ledger_open_count(const struct ledger *ledger)
{
    return ledger->balance.sent - ledger->oldest_open;
}
