#include "relay/sink.h"

#include <sys/param.h>

#include "relay/shard.h"

void sink_new(struct connection *connection)
{
    struct sink *sink = connection->sink = memory_zeroed(1, sizeof *sink);
    sink->connection = connection;
    list_append(&connection->shard->fanout.sinks, &sink->in_shard);
}

static void leave_region_set(struct sink *sink)
{
    if (sink->region_set)
        region_sets_leave(&sink->connection->shard->hub->region_sets, sink->region_set);
    sink->region_set = 0;
}

void sink_unsubscribe(struct sink *sink)
{
    leave_region_set(sink);
    envelope_queue_clear(&sink->held);
    free(sink->requested);
    sink->requested = NULL;
    sink->streams = 0;
    sink->catching_up = false;
    sink->serial++;
    fanout_update_interest(sink->connection->shard);
}

void sink_free(struct sink *sink)
{
    if (!sink)
        return;
    sink_unsubscribe(sink);
    envelope_queue_clear(&sink->queue);
    list_remove(&sink->connection->shard->fanout.sinks, &sink->in_shard);
    sink->connection->sink = NULL;
    free(sink);
}

static bool has_fix_in(const struct envelope *envelope, const struct region *region)
{
    bool found = !envelope->fix_places || region->count == 0;
    for (size_t i = 0; !found && i < envelope->fix_count; i++)
        found = region_contains(region, envelope->fix_places[i]);
    return found;
}

static bool wants(const struct sink *sink, const struct envelope *envelope)
{
    uint8_t stream = stream_of(envelope_kind(envelope)) & sink->streams;
    if (!stream || envelope->source == sink->connection->id)
        return false;
    if (stream == STREAM_RAW)
        return region_contains(&sink->region, envelope->place);
    if (stream == STREAM_DEDUP)
        return envelope->region_set == sink->region_set;
    return has_fix_in(envelope, &sink->region);
}

void sink_offer(struct sink *sink, struct envelope *envelope, size_t owner)
{
    if (!wants(sink, envelope))
        return;
    if (!sink->catching_up) {
        envelope_queue_push(&sink->queue, envelope_share(envelope));
        outbound_wake(sink->connection);
    } else if (!envelope->stored || owner < sink->next_owner) { // else the catch-up will bring it
        envelope_queue_push(&sink->held, envelope_share(envelope));
    }
}

// What an unfinished catch-up held back is judged by the new subscription.
static void offer_held_again(struct sink *sink)
{
    struct envelope_queue held = sink->held;
    sink->held = (struct envelope_queue){0};
    for (struct envelope *envelope; (envelope = envelope_queue_pop(&held));) {
        sink_offer(sink, envelope, MAX_SHARDS);
        envelope_release(envelope);
    }
    envelope_queue_clear(&held);
}

// Joins before it leaves, so that the same region keeps its chain.
static bool change_region_set(struct sink *sink, const struct subscription *subscription)
{
    struct region_sets *sets = &sink->connection->shard->hub->region_sets;
    bool wanted = subscription->streams & STREAM_DEDUP;
    uint64_t joined = wanted ? region_sets_join(sets, &subscription->region) : 0;
    leave_region_set(sink);
    if (wanted && !joined)
        joined = region_sets_join(sets, &subscription->region);
    sink->region_set = joined;
    return joined || !wanted;
}

bool sink_subscribe(struct sink *sink, const struct subscription *subscription)
{
    if (!change_region_set(sink, subscription))
        return false;
    if (!sink->catching_up)
        sink->catch_up_began = sink->connection->shard->now;
    sink->streams = subscription->streams;
    sink->region = subscription->region;
    sink->catching_up = sink->streams & STREAM_RAW;
    sink->awaits_step = false;
    sink->next_owner = sink->cursor = 0;
    sink->serial++;
    offer_held_again(sink);
    fanout_update_interest(sink->connection->shard);
    catch_up_continue(sink);
    return true;
}

void sink_end_catch_up(struct sink *sink)
{
    sink->catching_up = false;
    for (struct envelope *envelope; (envelope = envelope_queue_pop(&sink->held));)
        envelope_queue_push(&sink->queue, envelope);
}

static micros oldest_in(const struct envelope_queue *queue)
{
    const struct envelope *first = envelope_queue_peek(queue);
    return first ? first->accepted_at : INT64_MAX;
}

micros sink_oldest(const struct sink *sink)
{
    return MIN(oldest_in(&sink->queue), oldest_in(&sink->held));
}

// One that was behind when it subscribed again has live records first, and stays behind.
static bool is_reading_catch_up(const struct sink *sink)
{
    const struct envelope *first = envelope_queue_peek(&sink->queue);
    return first ? !first->arrived_at : sink->catching_up;
}

void sink_excuse_catch_up(struct sink *sink)
{
    if (is_reading_catch_up(sink))
        sink->excused = sink->connection->shard->now - sink->catch_up_began;
    else if (sink->queue.count == 0)
        sink->excused = 0;
}

micros sink_lag(const struct sink *sink)
{
    const struct envelope *first = envelope_queue_peek(&sink->queue);
    if (!first || is_reading_catch_up(sink))
        return 0;
    return MAX(sink->connection->shard->now - first->accepted_at - sink->excused, 0);
}
