#include "subscribers.h"

#include "base/memory.h"

static void take_relay_batch(struct subscribers *subscribers, size_t reader, struct record record)
{
    const struct fleet *fleet = subscribers->ledger->fleet;
    struct checked checked;
    struct batch batch;
    // Each region has a chain of its own, so they can share the first checker and its tables.
    bool regional = fleet->subscriptions[fleet->raw_count + reader].count > 0;
    checker_check(subscribers->checkers[regional ? 0 : reader], &(struct capture_entry){0, record},
                  1, &checked);
    if (checked.verdict != VERDICT_ACCEPTED || checked.skipped || checked.broken ||
        !batch_decode(&checked.form, &batch)) {
        subscribers->bad_relay_batches++;
        return;
    }
    sketch_add(subscribers->heard, batch, UINT64_C(1) << reader);
    subscribers->world_messages += reader == 0 ? batch.count : 0;
}

static void received(struct crowd *crowd, size_t index, struct record record)
{
    struct subscribers *subscribers = CONTAINER_OF(crowd, struct subscribers, crowd);
    size_t raw_count = subscribers->ledger->fleet->raw_count;
    if (record.kind == RECORD_BATCH && index < raw_count)
        ledger_received(subscribers->ledger, index, record, clock_now());
    else if (record.kind == RECORD_RELAY_BATCH && index >= raw_count)
        take_relay_batch(subscribers, index - raw_count, record);
    else if (record.kind == RECORD_BATCH || record.kind == RECORD_RELAY_BATCH)
        subscribers->ledger->balance.misrouted++;
}

static void closed(struct crowd *crowd, size_t index, enum peer_state was, const char *why)
{
    struct error *error = CONTAINER_OF(crowd, struct subscribers, crowd)->error;
    if (!*error->text)
        error_format(error, "subscriber %zu %s: %s", index + 1,
                     was == PEER_GREETING ? "could not connect" : "lost its connection", why);
}

bool subscribers_init(struct subscribers *subscribers, const struct contact *relay,
                      struct ledger *ledger, const struct sketch *owed, struct error *error)
{
    static const struct crowd_handlers HANDLERS = {.received = received, .closed = closed};
    const struct fleet *fleet = ledger->fleet;
    struct crowd *crowd = &subscribers->crowd;
    *subscribers = (struct subscribers){.ledger = ledger, .error = error};
    subscribers->heard = owed ? sketch_new_like(owed) : NULL;
    for (size_t i = 0; i < fleet->dedup_count && !fleet->subscriptions[fleet->raw_count + i].count;
         i++)
        subscribers->checkers[i] = checker_new();
    if (!crowd_init(crowd, relay, ROLE_SUBSCRIBER, fleet->raw_count + fleet->dedup_count, &HANDLERS,
                    error))
        return false;
    for (size_t i = 0; i < crowd->count; i++) {
        crowd->peers[i].identity = &fleet->own;
        crowd->peers[i].subscribe = &fleet->subscriptions[i];
        peer_dial(&crowd->peers[i], &(struct opening){0});
    }
    return true;
}

void subscribers_free(struct subscribers *subscribers)
{
    crowd_free(&subscribers->crowd);
    for (size_t i = 0; i < MAX_DEDUP_SUBSCRIBERS && subscribers->checkers[i]; i++)
        checker_free(subscribers->checkers[i]);
    if (subscribers->heard)
        sketch_free(subscribers->heard);
}
