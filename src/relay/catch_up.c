#include "relay/catch_up.h"

#include "relay/shard.h"

enum { QUEUED_AHEAD = 4 * MAX_PLAINTEXT };

// It goes to the owner as a request and comes back as the reply.
struct step_mail {
    struct mail mail;
    uint64_t connection_id, serial, cursor;
    bool owner_is_done;
    struct buffer descriptions;
    struct region region;
};

// As many whole records as fit in a message.
static struct span take_message(struct span *records)
{
    struct span rest = *records;
    size_t size = 0;
    for (struct record record;
         record_next(&rest, &record) && records->size - rest.size <= MAX_PLAINTEXT;)
        size = records->size - rest.size;
    return span_take(records, size);
}

static void take_step(struct sink *sink, const struct step_mail *step)
{
    struct shard *shard = sink->connection->shard;
    for (struct span rest = buffer_span(&step->descriptions); rest.size;) {
        struct envelope *envelope = envelope_copy(take_message(&rest));
        envelope->accepted_at = shard->now;
        envelope_queue_push(&sink->queue, envelope);
    }
    sink->awaits_step = false;
    sink->cursor = step->owner_is_done ? 0 : step->cursor;
    sink->next_owner += step->owner_is_done;
    if (sink->next_owner == shard->hub->shard_count)
        sink_end_catch_up(sink);
    catch_up_continue(sink);
    outbound_wake(sink->connection);
}

static void deliver_reply(struct shard *shard, struct mail *mail)
{
    struct step_mail *step = (struct step_mail *)mail;
    struct connection *connection = connection_find(shard, step->connection_id);
    if (connection && connection->sink && connection->sink->serial == step->serial)
        take_step(connection->sink, step);
    buffer_free(&step->descriptions);
    free(step);
}

static void deliver_request(struct shard *shard, struct mail *mail)
{
    struct step_mail *step = (struct step_mail *)mail;
    step->owner_is_done = receivers_walk_descriptions(&shard->ingest.receivers, &step->region,
                                                      &step->cursor, &step->descriptions);
    mail->deliver = deliver_reply;
    shard_post(hub_holder(shard->hub, step->connection_id), mail);
}

void catch_up_continue(struct sink *sink)
{
    if (!sink->catching_up || sink->awaits_step || sink->queue.bytes > QUEUED_AHEAD)
        return;
    struct step_mail *step = memory_new(sizeof *step);
    *step = (struct step_mail){{.deliver = deliver_request},
                               .connection_id = sink->connection->id,
                               .serial = sink->serial,
                               .cursor = sink->cursor,
                               .region = sink->region};
    sink->awaits_step = true;
    shard_post(sink->connection->shard->hub->shards[sink->next_owner], &step->mail);
}
