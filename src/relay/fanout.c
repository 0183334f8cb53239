#include "relay/fanout.h"

#include <sys/param.h>

#include "relay/dialogue.h"
#include "relay/shard.h"

struct records_mail {
    struct mail mail;
    size_t owner, count;
    struct envelope *envelopes[];
};

static void deliver_records(struct shard *shard, struct mail *mail)
{
    struct records_mail *records = (struct records_mail *)mail;
    list_for_each (sink, &shard->fanout.sinks, struct sink, in_shard) {
        for (size_t i = 0; i < records->count; i++)
            sink_offer(sink, records->envelopes[i], records->owner);
    }
    for (size_t i = 0; i < records->count; i++)
        envelope_release(records->envelopes[i]);
    free(records);
}

static void post_wanted(struct shard *to, size_t owner, struct envelope *const *envelopes,
                        size_t count)
{
    unsigned interest = to->fanout.interest;
    struct records_mail *records = NULL;
    for (size_t i = 0; interest && i < count; i++) {
        if (!(interest & stream_of(envelope_kind(envelopes[i]))))
            continue;
        if (!records) {
            records = memory_new(sizeof *records + count * sizeof(struct envelope *));
            *records = (struct records_mail){{.deliver = deliver_records}, owner};
        }
        records->envelopes[records->count++] = envelope_share(envelopes[i]);
    }
    if (records)
        shard_post(to, &records->mail);
}

void fanout_broadcast(struct shard *shard, struct envelope *const *envelopes, size_t count)
{
    struct hub *hub = shard->hub;
    for (size_t i = 0; i < count; i++) {
        envelopes[i]->accepted_at = shard->now;
        envelope_charge(envelopes[i], &hub->backlog);
    }
    for (size_t to = 0; to < hub->shard_count; to++)
        post_wanted(hub->shards[to], shard->index, envelopes, count);
    for (size_t i = 0; i < count; i++)
        envelope_release(envelopes[i]);
}

void fanout_update_interest(struct shard *shard)
{
    unsigned interest = 0;
    list_for_each (sink, &shard->fanout.sinks, struct sink, in_shard)
        interest |= sink->streams;
    shard->fanout.interest = interest;
}

static micros oldest_anywhere(const struct hub *hub)
{
    micros oldest = INT64_MAX;
    for (size_t i = 0; i < hub->shard_count; i++) {
        micros theirs = hub->shards[i]->fanout.oldest;
        oldest = theirs ? MIN(oldest, theirs) : oldest;
    }
    return oldest;
}

static void publish_oldest(struct shard *shard)
{
    micros oldest = INT64_MAX;
    list_for_each (sink, &shard->fanout.sinks, struct sink, in_shard)
        oldest = MIN(oldest, sink_oldest(sink));
    shard->fanout.oldest = oldest == INT64_MAX ? 0 : oldest;
}

static void drop(struct sink *sink, const char *why)
{
    struct connection *connection = sink->connection;
    if (connection->stage == STAGE_PARTING)
        connection_close(connection, GOODBYE_FELL_BEHIND, why);
    else
        connection_dismiss(connection, GOODBYE_FELL_BEHIND, why);
}

// Readers share their records, so memory returns only once all who are as far behind have gone.
static void trim_backlog(struct shard *shard)
{
    for (bool dropped = true; dropped && shard->hub->backlog > shard->policy->max_backlog_bytes;) {
        micros oldest = oldest_anywhere(shard->hub);
        if (oldest > shard->now - SHARD_TICK)
            return;
        dropped = false;
        list_for_each (sink, &shard->fanout.sinks, struct sink, in_shard) {
            if (sink_oldest(sink) <= MIN(oldest + SHARD_TICK, shard->now - SHARD_TICK)) {
                drop(sink, "it was furthest behind when --max-backlog-bytes was reached");
                dropped = true;
            }
        }
        publish_oldest(shard);
    }
}

void fanout_tick(struct shard *shard)
{
    list_for_each (sink, &shard->fanout.sinks, struct sink, in_shard) {
        bool is_link = sink->connection->peer.role == ROLE_RELAY;
        sink_excuse_catch_up(sink);
        if (sink_lag(sink) >= (is_link ? LINK_LAG_LIMIT : SUBSCRIBER_LAG_LIMIT))
            drop(sink, is_link ? "it was 30 s behind" : "it was 5 s behind");
        else
            dialogue_apply_request(sink->connection);
    }
    publish_oldest(shard);
    trim_backlog(shard);
}

void fanout_shed_unlisted(struct shard *shard)
{
    if (shard->now - shard->fanout.shed_at < SECOND)
        return;
    // The one that has cost the most.
    struct connection *costliest = NULL;
    list_for_each (sink, &shard->fanout.sinks, struct sink, in_shard) {
        struct connection *reader = sink->connection;
        if (reader->stage == STAGE_OPEN && reader->framing == FRAMING_NOISE &&
            !policy_lists(shard->policy, &reader->peer) &&
            (!costliest || reader->out.bytes > costliest->out.bytes))
            costliest = reader;
    }
    if (costliest) {
        shard->fanout.shed_at = shard->now;
        connection_dismiss(costliest, GOODBYE_FULL, "the relay is saturated");
    }
}
