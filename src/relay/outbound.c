#include "relay/outbound.h"

#include <errno.h>
#include <sys/param.h>

#include "relay/shard.h"
#include "wire/beast.h"
#include "wire/capture.h"

enum { MAX_SEND = 1 << 20, MAX_RECORDS_PER_MESSAGE = 256 };

void outbound_wake(struct connection *connection)
{
    if (!connection->out.sending)
        list_append(&connection->shard->flushing, &connection->out.in_flushing);
}

void outbound_say(struct connection *connection, struct buffer *records)
{
    struct span message = buffer_span(records);
    if (!connection->out.ended)
        session_seal(&connection->session, &message, 1, connection->shard->now,
                     &connection->out.pending);
    buffer_free(records);
    outbound_wake(connection);
}

void outbound_finish(struct connection *connection, struct span farewell)
{
    if (connection->framing == FRAMING_NOISE)
        buffer_put(&connection->out.farewell, farewell.data, farewell.size);
    outbound_wake(connection);
}

void outbound_free(struct outbound *out)
{
    buffer_free(&out->in_flight);
    buffer_free(&out->pending);
    buffer_free(&out->farewell);
}

static void count_and_release(struct shard *shard, struct envelope *envelope)
{
    if (envelope->arrived_at) {
        counter_add(shard->counters.forwarded_records_total, 1);
        counters_observe_latency(&shard->counters, shard->now - envelope->arrived_at);
    }
    envelope_release(envelope);
}

// Encrypts straight from the envelopes that all readers share.
static void pack_message(struct connection *connection, struct envelope_queue *queue)
{
    struct envelope *envelopes[MAX_RECORDS_PER_MESSAGE];
    struct span parts[MAX_RECORDS_PER_MESSAGE];
    size_t count = 0, size = 0;
    while (count < MAX_RECORDS_PER_MESSAGE && queue->count &&
           (size += envelope_queue_peek(queue)->size) <= MAX_PLAINTEXT) {
        envelopes[count] = envelope_queue_pop(queue);
        parts[count] = envelope_span(envelopes[count]);
        count++;
    }
    session_seal(&connection->session, parts, count, connection->shard->now,
                 &connection->out.pending);
    for (size_t i = 0; i < count; i++)
        count_and_release(connection->shard, envelopes[i]);
}

static void pack_beast(struct connection *connection, struct envelope_queue *queue)
{
    struct envelope *envelope = envelope_queue_pop(queue);
    struct form form = envelope_form(envelope);
    struct batch batch = {0};
    batch_decode(&form, &batch);
    for (struct observation observation; batch_next(&batch, &observation);)
        beast_encode(&connection->out.pending, &observation);
    count_and_release(connection->shard, envelope);
}

static void pack_capture(struct connection *connection, struct envelope_queue *queue)
{
    struct envelope *envelope = envelope_queue_pop(queue);
    micros age = envelope->arrived_at ? connection->shard->now - envelope->arrived_at : 0;
    struct capture_entry entry = {.arrival_us = (uint64_t)(clock_unix() - age)};
    for (struct span rest = envelope_span(envelope); record_next(&rest, &entry.record);)
        capture_encode(&connection->out.pending, &entry);
    count_and_release(connection->shard, envelope);
}

static void pack_queue(struct connection *connection, struct envelope_queue *queue)
{
    static void (*const packers[])(struct connection *, struct envelope_queue *) = {
        [FRAMING_NOISE] = pack_message,
        [FRAMING_BEAST] = pack_beast,
        [FRAMING_CAPTURE] = pack_capture,
    };
    struct buffer *pending = &connection->out.pending;
    if (queue->count)
        buffer_reserve(pending, MIN(queue->bytes + queue->count * FRAME_OVERHEAD,
                                    (size_t)MAX_SEND + MAX_FRAME));
    while (queue->count && pending->size < MAX_SEND)
        packers[connection->framing](connection, queue);
}

static void send_rest(struct connection *connection)
{
    struct outbound *out = &connection->out;
    out->sending = true;
    ring_send(connection->shard->ring, connection->socket, connection,
              (struct span){out->in_flight.data + out->done, out->in_flight.size - out->done});
}

static void flush(struct connection *connection)
{
    struct outbound *out = &connection->out;
    struct sink *sink = connection->sink;
    if (out->ended) {
        if (sink)
            envelope_queue_clear(&sink->queue);
        return;
    }
    if (sink) {
        pack_queue(connection, &sink->queue);
        catch_up_continue(sink);
    }
    if (out->farewell.size && (!sink || sink->queue.count == 0))
        outbound_say(connection, &out->farewell);
    if (out->pending.size) {
        out->in_flight = out->pending;
        out->pending = (struct buffer){0};
        out->done = 0;
        out->began = connection->shard->now;
        send_rest(connection);
    } else if (connection->stage == STAGE_PARTING) {
        ring_shutdown(connection->shard->ring, connection->socket, SHUT_WR);
        out->ended = true;
        connection_settle(connection);
    }
}

void outbound_flush(struct shard *shard)
{
    struct connection *connection;
    while ((connection = list_first(&shard->flushing, struct connection, out.in_flushing))) {
        flush(connection);
        list_remove(&shard->flushing, &connection->out.in_flushing);
    }
}

void outbound_sent(struct connection *connection, int result)
{
    struct outbound *out = &connection->out;
    struct shard *shard = connection->shard;
    size_t sent = (size_t)MAX(result, 0);
    out->sending = false;
    out->done += sent;
    out->bytes += sent;
    counter_add(shard->counters.sent_bytes_total, sent);
    if (connection->stage == STAGE_CLOSED)
        return;
    // After a failure the reading goes on: what the peer sent before it closed is still delivered.
    out->ended = result < 0 && result != -EAGAIN && result != -EINTR;
    if (!out->ended && out->done < out->in_flight.size) {
        send_rest(connection);
        return;
    }
    shard->sends_are_behind |=
        sent >= MAX_SEND / 2 && connection->sink && connection->sink->queue.count;
    buffer_free(&out->in_flight);
    outbound_wake(connection);
    connection_settle(connection);
}
