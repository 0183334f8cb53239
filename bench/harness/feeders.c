#include "feeders.h"

#include "base/random.h"
#include "cores.h"

#define RETRY_AFTER (200 * MILLISECOND)

// Outside a storm, few enough handshakes at once that no listen queue overflows.
enum { MAX_GREETING = 128, DIALS_AT_ONCE = 4 };

struct feeder {
    struct link link;
    micros retry_at, down_since;
    struct opening opening;
    struct buffer held;
};

static bool is_in_storm(const struct feeders *feeders, size_t index)
{
    return feeders->storm.began && index >= feeders->fleet->senders;
}

// The members whose records a connection carries are [index, carried_end).
static size_t carried_end(const struct feeders *feeders, size_t index)
{
    return feeders->settings->link ? feeders->fleet->senders : index + 1;
}

static void welcomed(struct crowd *crowd, size_t index)
{
    struct feeders *feeders = CONTAINER_OF(crowd, struct feeders, crowd);
    struct feeder *feeder = &feeders->each[index];
    feeders->greeting--;
    feeder->down_since = 0;
    for (size_t i = index; i < carried_end(feeders, index); i++)
        peer_send(&crowd->peers[index], buffer_span(&feeders->fleet->members[i].description));
    struct span held = buffer_span(&feeder->held);
    for (struct record record; record_next(&held, &record);)
        peer_send(&crowd->peers[index], record_whole(record));
    feeders->held_bytes -= feeder->held.size;
    buffer_free(&feeder->held);
    if (is_in_storm(feeders, index) && feeders->storm.unwelcomed &&
        --feeders->storm.unwelcomed == 0)
        feeders->storm.took = clock_now() - feeders->storm.began;
}

static void note_break(struct feeders *feeders, size_t index)
{
    feeders->breaks++;
    for (size_t i = index; i < carried_end(feeders, index) && i < feeders->fleet->senders; i++)
        ledger_excuse(feeders->ledger, i);
}

static void closed(struct crowd *crowd, size_t index, enum peer_state was, const char *why)
{
    struct feeders *feeders = CONTAINER_OF(crowd, struct feeders, crowd);
    struct feeder *feeder = &feeders->each[index];
    bool greeting = was == PEER_GREETING, storming = greeting && is_in_storm(feeders, index);
    micros now = clock_now();
    feeders->greeting -= greeting;
    if (!why) {
        list_append(&feeders->to_dial, &feeder->link);
        return;
    }
    feeder->down_since = feeder->down_since ? feeder->down_since : now;
    bool patient = now - feeder->down_since < (micros)feeders->settings->patience * SECOND;
    if (!patient || !(feeders->settings->reconnect || storming)) {
        if (!*feeders->error->text)
            error_format(feeders->error, "%s %s: %s",
                         feeders->settings->link ? "the link" : "a feeder",
                         greeting ? "could not connect" : "lost its connection", why);
        return;
    }
    if (!greeting)
        note_break(feeders, index);
    feeders->storm.retries += storming;
    feeder->retry_at = now + RETRY_AFTER;
    list_append(&feeders->to_retry, &feeder->link);
}

static void prepare(void *context, size_t index)
{
    struct feeders *feeders = context;
    peer_prepare(&feeders->crowd.peers[index], &feeders->each[index].opening);
}

// Not in the order of sending, or the relay would walk its memory in a straight line.
static void queue_shuffled(struct feeders *feeders)
{
    struct random random = {feeders->settings->seed};
    size_t *order = memory_zeroed(feeders->crowd.count, sizeof *order);
    for (size_t i = 0; i < feeders->crowd.count; i++) {
        size_t other = random_below(&random, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < feeders->crowd.count; i++)
        list_append(&feeders->to_dial, &feeders->each[order[i]].link);
    free(order);
}

bool feeders_init(struct feeders *feeders, const struct settings *settings,
                  const struct contact *relay, struct ledger *ledger, struct error *error)
{
    static const struct crowd_handlers HANDLERS = {.welcomed = welcomed, .closed = closed};
    const struct fleet *fleet = ledger->fleet;
    size_t count = settings->link ? 1 : fleet->count;
    *feeders = (struct feeders){.settings = settings,
                                .fleet = fleet,
                                .ledger = ledger,
                                .each = memory_zeroed(count, sizeof *feeders->each),
                                .error = error};
    if (!crowd_init(&feeders->crowd, relay, settings->link ? ROLE_RELAY : ROLE_FEEDER, count,
                    &HANDLERS, error))
        return false;
    for (size_t i = 0; i < count; i++)
        feeders->crowd.peers[i].identity =
            settings->link ? &fleet->own : &fleet->members[i].identity;
    cores_share(count, prepare, feeders);
    queue_shuffled(feeders);
    return true;
}

void feeders_free(struct feeders *feeders)
{
    for (size_t i = 0; i < feeders->crowd.count; i++) {
        session_free(&feeders->each[i].opening.session);
        buffer_free(&feeders->each[i].opening.bytes);
        buffer_free(&feeders->each[i].held);
    }
    crowd_free(&feeders->crowd);
    free(feeders->each);
}

static void dial(struct feeders *feeders, size_t index)
{
    feeders->greeting++;
    peer_dial(&feeders->crowd.peers[index], &feeders->each[index].opening);
}

static bool dial_one(struct feeders *feeders, micros now)
{
    if (feeders->storm.undropped) {
        size_t index = feeders->crowd.count - feeders->storm.undropped--;
        if (feeders->crowd.peers[index].state == PEER_UP) {
            peer_drop(&feeders->crowd.peers[index]);
            dial(feeders, index);
        }
        return true;
    }
    struct list *from = feeders->to_dial.count ? &feeders->to_dial : &feeders->to_retry;
    struct feeder *feeder = list_first(from, struct feeder, link);
    bool crowded = feeders->greeting >= MAX_GREETING && !feeders->storm.unwelcomed;
    if (!feeder || feeder->retry_at > now || crowded)
        return false;
    list_remove(from, &feeder->link);
    dial(feeders, (size_t)(feeder - feeders->each));
    return true;
}

bool feeders_dial(struct feeders *feeders, micros now)
{
    for (int i = 0; i < DIALS_AT_ONCE; i++) {
        if (!dial_one(feeders, now))
            return false;
    }
    return true;
}

void feeders_send(struct feeders *feeders, const struct shipment *shipment, micros now, bool timed)
{
    size_t index = feeders->settings->link ? 0 : shipment->draft.feeder;
    struct peer *peer = &feeders->crowd.peers[index];
    if (shipment->restart && peer->state == PEER_UP) {
        peer_leave(peer);
        feeders->restarts++;
    }
    ledger_sent(feeders->ledger, shipment, now, timed && peer->state == PEER_UP);
    if (peer->state == PEER_UP) {
        peer_send(peer, shipment->record);
    } else {
        buffer_put(&feeders->each[index].held, shipment->record.data, shipment->record.size);
        feeders->held_bytes += shipment->record.size;
    }
}

static void prepare_stormer(void *context, size_t index)
{
    prepare(context, ((struct feeders *)context)->fleet->senders + index);
}

void feeders_prepare_storm(struct feeders *feeders)
{
    cores_share(feeders->settings->storm, prepare_stormer, feeders);
}

void feeders_start_storm(struct feeders *feeders, micros now)
{
    feeders->storm = (struct storm){feeders->settings->storm, feeders->settings->storm, now};
}
