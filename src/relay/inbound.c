#include "relay/inbound.h"

#include <errno.h>

#include "relay/dialogue.h"
#include "relay/pace.h"
#include "relay/shard.h"
#include "wire/proxy.h"

// A link's read is worth this many of a feeder's.
enum { LINK_READS = 16, LINK_BUFFER_SIZE = LINK_READS * RING_BUFFER_SIZE };
enum { SIGNER_BITS = 1 << 16, HANDSHAKES_PER_TURN = 8, HANDSHAKES_WHEN_PRESSED = 2 };
enum { READS_PER_HANDSHAKE = 8 };
#define SIGNER_PERIOD (2 * SECOND)

struct link_reader {
    size_t signers, signers_before;
    micros period_began;
    uint8_t seen[SIGNER_BITS / 8];
    uint8_t buffer[LINK_BUFFER_SIZE];
};

static struct connection *first_in(const struct list *queue)
{
    return list_first(queue, struct connection, in.in_queue);
}

void inbound_stop(struct connection *connection)
{
    if (connection->in.queue)
        list_remove(connection->in.queue, &connection->in.in_queue);
    connection->in.queue = NULL;
}

static void wait_in(struct connection *connection, struct list *queue)
{
    inbound_stop(connection);
    connection->in.queue = queue;
    list_append(queue, &connection->in.in_queue);
}

static void wait_for_turn(struct connection *connection)
{
    struct intake *intake = &connection->shard->intake;
    if (connection->session.state == SESSION_OWING_SECOND)
        wait_in(connection, &intake->owed_answer);
    else if (connection->stage < STAGE_OPEN)
        wait_in(connection, &intake->newcomers);
    else
        wait_in(connection, connection->in.link ? &intake->ready_links : &intake->ready);
}

void inbound_resume(struct connection *connection)
{
    struct shard *shard = connection->shard;
    if (connection->stage == STAGE_CLOSED)
        return;
    connection->in.waiting_since = shard->now;
    if (connection->in.resume_at <= shard->now) {
        wait_for_turn(connection);
        return;
    }
    counter_add(shard->counters.paced_reads_total, 1);
    wait_in(connection, &shard->intake.paused);
}

void intake_tick(struct shard *shard)
{
    list_for_each (connection, &shard->intake.paused, struct connection, in.in_queue) {
        if (connection->in.resume_at <= shard->now)
            wait_for_turn(connection);
    }
}

void inbound_charge(struct connection *connection, uint64_t cost)
{
    struct inbound *in = &connection->in;
    uint64_t rate = connection->shard->policy->max_feeder_bytes_per_sec;
    micros now = connection->shard->now;
    if (rate == 0 || in->link)
        return;
    // Before it has a session, only its address pays.
    if (connection->stage >= STAGE_GREETING)
        in->resume_at = pace_charge(&in->paid_until, cost, rate, now);
    if (connection->seat.source) {
        micros shared_until = pace_charge(&connection->seat.source->paid_until, cost,
                                          FEEDERS_PER_ADDRESS * rate, now);
        in->resume_at = MAX(in->resume_at, shared_until);
    }
}

void inbound_begin_link(struct inbound *in)
{
    in->link = memory_zeroed(1, sizeof *in->link);
    in->resume_at = 0;
}

void inbound_note_signer(struct connection *connection, uint64_t signer_hash)
{
    struct link_reader *link = connection->in.link;
    if (connection->shard->now - link->period_began >= SIGNER_PERIOD) {
        link->period_began = connection->shard->now;
        link->signers_before = link->signers;
        link->signers = 0;
        memset(link->seen, 0, sizeof link->seen);
    }
    uint8_t *byte = &link->seen[signer_hash % SIGNER_BITS / 8], bit = 1 << signer_hash % 8;
    link->signers += !(*byte & bit);
    *byte |= bit;
}

void inbound_free(struct inbound *in)
{
    free(in->link);
    buffer_free(&in->proxy_header);
}

// Returns whether data is known to be there.
static bool start_receiving(struct connection *connection, uint8_t *into, size_t size)
{
    struct shard *shard = connection->shard;
    struct inbound *in = &connection->in;
    inbound_stop(connection);
    session_excuse(&connection->session, shard->now - in->waiting_since);
    in->receiving = true;
    ring_receive(shard->ring, connection->socket, connection, into, size, in->has_more);
    return in->has_more;
}

static size_t clamp(size_t value, size_t least, size_t most)
{
    return MIN(MAX(value, least), most);
}

// While both have more to give, a link gets as many bytes for each of its signers as a feeder does.
bool intake_read_on(struct shard *shard)
{
    struct intake *intake = &shard->intake;
    size_t feeders = counter_get(&shard->counters.sessions[ROLE_FEEDER]), waiting_signers = 0;
    bool crowded = intake->ready.count > RING_BUFFERS, more = false;
    ring_refill(shard->ring);
    for (struct connection *link; (link = first_in(&intake->ready_links));) {
        struct link_reader *reader = link->in.link;
        size_t signers = MAX(reader->signers, reader->signers_before);
        size_t reads = crowded ? RING_BUFFERS * signers / MAX(feeders, 1) : LINK_READS;
        if (start_receiving(link, reader->buffer, clamp(reads, 1, LINK_READS) * RING_BUFFER_SIZE)) {
            waiting_signers += signers;
            more = true;
        }
    }
    size_t reads = waiting_signers ? LINK_READS * feeders / waiting_signers : RING_BUFFERS;
    for (reads = clamp(reads, LINK_READS, RING_BUFFERS); reads && intake->ready.count; reads--)
        more |= start_receiving(first_in(&intake->ready), NULL, RING_BUFFER_SIZE);
    return more || intake->ready.count;
}

bool intake_serve_newcomers(struct shard *shard)
{
    struct intake *intake = &shard->intake;
    size_t share = shard->pressed_since ? HANDSHAKES_WHEN_PRESSED : HANDSHAKES_PER_TURN;
    for (size_t i = 0; i < share && intake->owed_answer.count; i++) {
        struct connection *connection = first_in(&intake->owed_answer);
        inbound_stop(connection);
        dialogue_answer(connection);
    }
    for (size_t i = 0; i < READS_PER_HANDSHAKE * share && intake->newcomers.count; i++)
        start_receiving(first_in(&intake->newcomers), NULL, RING_BUFFER_SIZE);
    return intake->owed_answer.count || intake->newcomers.count;
}

// Leaves in `input` what follows the header.
static void take_proxy_header(struct connection *connection, struct span *input)
{
    struct buffer *start = &connection->in.proxy_header;
    size_t before = start->size;
    buffer_put(start, input->data, MIN(input->size, PROXY_MAX_HEADER));
    struct proxy_header header;
    enum proxy_result result = proxy_decode(buffer_span(start), &header);
    if (result == PROXY_INVALID)
        connection_close(connection, ENDING_PROXY_HEADER,
                         "it is in --proxy-from, but sent no valid PROXY header");
    if (result != PROXY_DECODED)
        return;
    span_take(input, header.size - before);
    buffer_free(start);
    connection->peer.address = header.address;
    connection->peer.port = header.port;
    connection_enter(connection);
}

static void take_frames(struct connection *connection, struct span input)
{
    struct shard *shard = connection->shard;
    struct session *session = &connection->session;
    while (connection_is_heard(connection)) {
        struct span sealed;
        switch (session_read(session, shard->policy->keyring, &input, shard->now, &sealed)) {
        case SESSION_NEEDS_INPUT:
            return;
        case SESSION_HAS_FIRST:
            break;
        case SESSION_HAS_SECOND:
            dialogue_greet(connection);
            break;
        case SESSION_HAS_MESSAGE:
            dialogue_take_message(connection, sealed);
            break;
        case SESSION_FAILED:
            connection_close(connection,
                             connection->stage < STAGE_GREETING ? ENDING_HANDSHAKE
                                                                : ENDING_DECRYPTION,
                             session->fault);
            break;
        }
    }
}

static void take_bytes(struct connection *connection, struct span input)
{
    connection->in.bytes += input.size;
    counter_add(connection->shard->counters.received_bytes_total, input.size);
    inbound_charge(connection, MAX(input.size, COST_OF_READ));
    if (connection->stage == STAGE_PROXY)
        take_proxy_header(connection, &input);
    if (connection->framing == FRAMING_NOISE)
        take_frames(connection, input);
}

static void take_end(struct connection *connection, int cause)
{
    connection->in.ended = true;
    if (connection->stage == STAGE_PARTING && cause == 0)
        connection_settle(connection);
    else if (connection->upstream && connection->stage == STAGE_HANDSHAKE)
        connection_close(connection, ENDING_HANDSHAKE,
                         "it closed in the handshake: is its key right?");
    else
        connection_close(connection, ENDING_PEER_LEFT, cause ? strerror(cause) : "it closed");
}

void inbound_received(struct connection *connection, const struct completion *completion)
{
    struct inbound *in = &connection->in;
    int result = completion->result;
    in->receiving = false;
    in->has_more = completion->more || result == -ENOBUFS;
    if (connection->stage == STAGE_CLOSED)
        return;
    if (result > 0) {
        const uint8_t *data = completion->data ? completion->data : in->link->buffer;
        take_bytes(connection, (struct span){data, (size_t)result});
    } else if (result != -ENOBUFS && result != -EAGAIN && result != -EINTR) {
        take_end(connection, -result);
        return;
    }
    inbound_resume(connection);
}
