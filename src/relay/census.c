#include "relay/census.h"

#include "relay/shard.h"

static void add_session(struct census *census, const struct connection *connection)
{
    if (connection->stage != STAGE_OPEN || !(census->roles >> connection->peer.role & 1) ||
        (census->only && !key_equal(census->only, &connection->peer.key)))
        return;
    struct session_row row = {.peer = connection->peer,
                              .framing = connection->framing,
                              .dialled = connection->upstream != NULL,
                              .shard = connection->shard->index,
                              .opened_at = connection->opened_at,
                              .received_bytes = connection->in.bytes,
                              .sent_bytes = connection->out.bytes};
    if (connection->sink) {
        row.streams = connection->sink->streams;
        row.cells = connection->sink->region.count;
        row.lag = sink_lag(connection->sink);
        row.catching_up = connection->sink->catching_up;
    }
    buffer_put(&census->sessions, &row, sizeof row);
}

static bool decode_description(struct span description, struct receiver_info *info)
{
    struct record record;
    struct form form;
    return record_next(&description, &record) && form_decode(record, &form) &&
           receiver_info_decode(&form, info);
}

static void add_receiver(struct census *census, const struct receiver *receiver)
{
    struct receiver_row row = {receiver->key, receiver->tally, receiver->place};
    struct receiver_info info;
    if (decode_description(receiver->description, &info)) {
        row.described = true;
        row.located = info.located;
        row.site = info.site;
        row.clock = info.clock;
        row.software_size = (uint8_t)info.software.size;
        row.software_at = census->texts.size;
        buffer_put(&census->texts, info.software.data, info.software.size);
    }
    buffer_put(&census->receivers, &row, sizeof row);
}

static void add_receivers(struct census *census, const struct receivers *receivers)
{
    if (census->only) {
        const struct receiver *receiver = table_find(&receivers->by_key, census->only);
        if (receiver)
            add_receiver(census, receiver);
        return;
    }
    buffer_reserve(&census->receivers, receivers->by_key.count * sizeof(struct receiver_row));
    for (size_t proven = 0; proven < 2; proven++) {
        list_for_each (receiver, &receivers->by_activity[proven], struct receiver, by_activity)
            add_receiver(census, receiver);
    }
}

void census_take(struct shard *shard, struct census *census)
{
    if (census->roles & 1 << ROLE_FEEDER) {
        list_for_each (connection, &shard->connections, struct connection, in_shard)
            add_session(census, connection);
    } else {
        list_for_each (sink, &shard->fanout.sinks, struct sink, in_shard)
            add_session(census, sink->connection);
    }
    if (census->with_receivers)
        add_receivers(census, &shard->ingest.receivers);
}

void census_free(struct census *census)
{
    buffer_free(&census->sessions);
    buffer_free(&census->receivers);
    buffer_free(&census->texts);
}
