#include "ledger.h"

#include "base/memory.h"

struct ledger_entry {
    struct table_entry entry;
    uint64_t digest, number;
    micros sent_at;
    uint32_t feeder, size;
    unsigned missing;
    bool timed;
    struct readers reached;
};

void ledger_init(struct ledger *ledger, const struct fleet *fleet)
{
    *ledger = (struct ledger){
        .fleet = fleet,
        .entries = memory_map(LEDGER_ENTRIES * sizeof *ledger->entries),
        .excused_below = memory_zeroed(fleet->senders, sizeof(uint64_t)),
        .next_least = memory_zeroed(fleet->senders * fleet->raw_count, sizeof(uint64_t)),
    };
    // Page faults and a growing index would stall the run.
    table_init(&ledger->by_digest, struct ledger_entry, entry, digest);
    for (size_t i = 0; i < LEDGER_ENTRIES; i++) {
        ledger->entries[i].digest = i;
        table_insert(&ledger->by_digest, &ledger->entries[i]);
    }
}

void ledger_free(struct ledger *ledger)
{
    table_free(&ledger->by_digest);
    memory_unmap(ledger->entries, LEDGER_ENTRIES * sizeof *ledger->entries);
    free(ledger->excused_below);
    free(ledger->next_least);
}

static bool is_excused(const struct ledger *ledger, const struct ledger_entry *entry)
{
    return entry->number < ledger->excused_below[entry->feeder];
}

static void write_off(struct ledger *ledger, const struct ledger_entry *entry)
{
    *(is_excused(ledger, entry) ? &ledger->balance.excused : &ledger->balance.lost) +=
        entry->missing;
}

void ledger_sent(struct ledger *ledger, const struct shipment *shipment, micros now, bool timed)
{
    struct ledger_entry *entry = &ledger->entries[ledger->balance.sent % LEDGER_ENTRIES];
    write_off(ledger, entry);
    table_remove(&ledger->by_digest, entry);
    *entry = (struct ledger_entry){
        .digest = shipment->digest,
        .number = ledger->balance.sent++,
        .sent_at = now,
        .feeder = shipment->draft.feeder,
        .size = (uint32_t)shipment->record.size,
        .missing = readers_count(&ledger->fleet->members[shipment->draft.feeder].readers),
        .timed = timed,
    };
    table_insert(&ledger->by_digest, entry);
    ledger->balance.sent_receptions += shipment->receptions;
    ledger->balance.sent_bytes += entry->size;
    ledger->open_bytes += entry->size;
}

static void deliver(struct ledger *ledger, struct ledger_entry *entry, size_t subscriber,
                    micros now)
{
    uint64_t *least = &ledger->next_least[entry->feeder * ledger->fleet->raw_count + subscriber];
    if (entry->number >= *least)
        *least = entry->number + 1;
    else if (!is_excused(ledger, entry))
        ledger->balance.reordered++;
    readers_add(&entry->reached, subscriber);
    ledger->balance.deliveries++;
    ledger->balance.delivered_bytes += entry->size;
    ledger->balance.completed += --entry->missing == 0;
    if (entry->timed)
        histogram_add(&ledger->latency, now - entry->sent_at);
}

static bool is_foreign(const struct ledger *ledger, struct record record)
{
    struct form form;
    return form_decode(record, &form) && !table_find(&ledger->fleet->by_key, form.key);
}

void ledger_received(struct ledger *ledger, size_t subscriber, struct record record, micros now)
{
    uint64_t digest = traffic_digest(record_whole(record));
    struct ledger_entry *entry = table_find(&ledger->by_digest, &digest);
    if (!entry && is_foreign(ledger, record))
        ledger->balance.foreign++;
    else if (!entry)
        ledger->balance.changed++;
    else if (!readers_have(&ledger->fleet->members[entry->feeder].readers, subscriber))
        ledger->balance.misrouted++;
    else if (readers_have(&entry->reached, subscriber))
        ledger->balance.doubled++;
    else
        deliver(ledger, entry, subscriber, now);
}

void ledger_excuse(struct ledger *ledger, size_t feeder)
{
    ledger->excused_below[feeder] = ledger->balance.sent;
}

void ledger_settle(struct ledger *ledger, micros given_up)
{
    for (; ledger_open_count(ledger); ledger->oldest_open++) {
        const struct ledger_entry *entry = &ledger->entries[ledger->oldest_open % LEDGER_ENTRIES];
        if (entry->missing && entry->sent_at >= given_up && !is_excused(ledger, entry))
            return;
        ledger->open_bytes -= entry->size;
    }
}

void ledger_close(struct ledger *ledger)
{
    for (size_t i = 0; i < LEDGER_ENTRIES; i++)
        write_off(ledger, &ledger->entries[i]);
}
