#include "relay/shard.h"

#include <sodium.h>
#include <sys/param.h>

#include "relay/dialogue.h"

enum { COMPLETIONS_AT_ONCE = 32, GROUPS_PER_TURN = 4, MAX_SENDING_TURNS = 8 };

// A busy shard takes a turn when about this many records have come: enough to share the cost of a
// wake-up, and to keep the hashes' lanes full.
enum { RECORDS_PER_TURN = 64 };
#define SHORTEST_TURN (2 * MILLISECOND)
#define LONGEST_TURN (6 * MILLISECOND)
#define SWEEP SECOND // each connection's deadlines are looked at this often
#define SATURATED_AFTER SECOND
#define SHEDDING_AFTER (5 * SECOND)

struct arrival_mail {
    struct mail mail;
    struct arrival arrival;
};

struct shard *shard_new(struct hub *hub, size_t index, struct capacities capacities,
                        const struct policy *policy, struct error *error)
{
    struct ring *ring = ring_new(capacities.rings, error);
    if (!ring)
        return NULL;
    struct shard *shard = memory_aligned(sizeof *shard);
    shard->hub = hub;
    shard->index = index;
    shard->ring = ring;
    shard->policy = policy;
    shard->now = ring_now(ring);
    table_init(&shard->connections_by_id, struct connection, entry, id);
    ingest_init(&shard->ingest, capacities);
    return shard;
}

void shard_free(struct shard *shard)
{
    dedup_free(&shard->dedup);
    ingest_free(&shard->ingest);
    table_free(&shard->connections_by_id);
    ring_free(shard->ring);
    free(shard);
}

void shard_post(struct shard *shard, struct mail *mail)
{
    if (mailbox_put(&shard->mailbox, mail))
        ring_wake(shard->ring);
}

static void deliver_arrival(struct shard *shard, struct mail *mail)
{
    connection_open(shard, &((struct arrival_mail *)mail)->arrival);
    free(mail);
}

void shard_adopt(struct shard *shard, const struct arrival *arrival)
{
    struct arrival_mail *mail = memory_new(sizeof *mail);
    *mail = (struct arrival_mail){{.deliver = deliver_arrival}, *arrival};
    shard->sockets++;
    shard_post(shard, &mail->mail);
}

bool shard_read_mail(struct shard *shard)
{
    struct mail *first = mailbox_take(&shard->mailbox);
    for (struct mail *mail = first, *next; mail; mail = next) {
        next = mail->next;
        mail->deliver(shard, mail);
    }
    return first != NULL;
}

void shard_set_policy(struct shard *shard, const struct policy *policy)
{
    shard->terms += !policy_has_same_terms(shard->policy, policy);
    shard->policy = policy;
    list_for_each (connection, &shard->connections, struct connection, in_shard)
        dialogue_review(connection);
    ingest_purge_banned(shard);
}

static bool has_been_pressed_for(const struct shard *shard, micros duration)
{
    return shard->pressed_since && shard->now - shard->pressed_since >= duration;
}

bool shard_is_saturated(const struct shard *shard)
{
    return has_been_pressed_for(shard, SATURATED_AFTER);
}

static void sweep_some(struct shard *shard, micros elapsed)
{
    size_t count = howmany(shard->connections.count * (size_t)MIN(elapsed, SWEEP), SWEEP);
    for (size_t i = 0; i < count; i++) {
        struct connection *connection =
            list_first(&shard->connections, struct connection, in_shard);
        list_move_to_end(&shard->connections, &connection->in_shard);
        connection_check_deadlines(connection);
    }
}

static void drain_some(struct shard *shard)
{
    const counter *sessions = shard->counters.sessions;
    size_t ticks_left = (size_t)MAX((shard->drained_by - shard->now) / SHARD_TICK, 1);
    size_t left = counter_get(&sessions[ROLE_FEEDER]) + counter_get(&sessions[ROLE_SUBSCRIBER]);
    size_t due = (left + randombytes_uniform((uint32_t)ticks_left)) / ticks_left;
    list_for_each (connection, &shard->connections, struct connection, in_shard) {
        if (due == 0)
            break;
        due -= dialogue_send_elsewhere(connection);
    }
}

static void fit_turn_to_rate(struct shard *shard, micros elapsed)
{
    micros fitting = elapsed * RECORDS_PER_TURN / (micros)MAX(shard->ingest.judged, 1);
    shard->turn = MIN(MAX(fitting, SHORTEST_TURN), LONGEST_TURN);
    shard->ingest.judged = 0;
}

static void tick(struct shard *shard)
{
    micros elapsed = shard->now - shard->ticked_at;
    shard->ticked_at = shard->now;
    fit_turn_to_rate(shard, elapsed);
    shard->next_tick = MAX(shard->next_tick + SHARD_TICK, shard->now + SHARD_TICK / 2);
    counter_set(shard->counters.saturated_shards, shard_is_saturated(shard));
    dedup_seal(shard);
    ingest_tick(shard);
    intake_tick(shard);
    fanout_tick(shard);
    if (has_been_pressed_for(shard, SHEDDING_AFTER))
        fanout_shed_unlisted(shard);
    if (shard->drained_by)
        drain_some(shard);
    sweep_some(shard, elapsed);
}

// A connection is touched once a second, so it is never in the cache: fetch many at once.
static size_t gather_completions(struct ring *ring, struct completion *completions)
{
    size_t count = 0;
    for (; count < COMPLETIONS_AT_ONCE && ring_next(ring, &completions[count]); count++)
        memory_prefetch(completions[count].owner, offsetof(struct connection, out));
    return count;
}

// Returns whether anything was received.
static bool take_completions(struct shard *shard)
{
    struct completion completions[COMPLETIONS_AT_ONCE];
    bool received = false;
    shard->sends_are_behind = false;
    for (size_t count; (count = gather_completions(shard->ring, completions));) {
        for (struct completion *next = completions; next < completions + count; next++) {
            if (next->sent)
                outbound_sent(next->owner, next->result);
            else
                inbound_received(next->owner, next);
            received |= !next->sent;
        }
    }
    return received;
}

// Returns whether more could be judged at once.
static bool judge(struct shard *shard)
{
    for (size_t i = 0; i < GROUPS_PER_TURN; i++) {
        if (!ingest_judge_group(shard))
            return false;
    }
    return true;
}

static void note_pressure(struct shard *shard, bool pressed)
{
    if (!pressed)
        shard->pressed_since = 0;
    else if (!shard->pressed_since)
        shard->pressed_since = shard->now;
}

static void sleep_until_needed(struct shard *shard)
{
    bool needs_ticks = shard->fanout.sinks.count || shard->intake.paused.count ||
                       shard->dedup.view.in_use || shard->drained_by || shard->ingest.waiting.first;
    if (mailbox_begin_sleep(&shard->mailbox))
        ring_wait(shard->ring, needs_ticks ? shard->next_tick : shard->ticked_at + SWEEP);
    else
        ring_poll(shard->ring);
    mailbox_end_sleep(&shard->mailbox);
}

void shard_turn(struct shard *shard)
{
    micros began = shard->now = ring_now(shard->ring);
    bool active = take_completions(shard);
    ingest_post(shard);
    active |= shard_read_mail(shard);

    // A turn can read more than it sends, which alone would leave a quick reader behind.
    bool only_sending = shard->sends_are_behind && shard->sending_turns < MAX_SENDING_TURNS;
    shard->sending_turns = only_sending ? shard->sending_turns + 1 : 0;
    bool more_input = !only_sending && judge(shard);
    bool more_handshakes = ingest_has_credit(shard) && intake_serve_newcomers(shard);
    if (shard->now >= shard->next_tick)
        tick(shard);
    active |= shard_read_mail(shard);

    shard->now = ring_now(shard->ring);
    outbound_flush(shard);
    if (!only_sending) {
        bool has_credit = ingest_has_credit(shard);
        more_input |= has_credit && intake_read_on(shard);
        note_pressure(shard, more_input || !has_credit);
    }
    connection_free_closed(shard);

    if (more_input || more_handshakes || shard->sends_are_behind)
        ring_poll(shard->ring);
    else if (active || shard->pressed_since || shard->finished)
        ring_nap(shard->ring, began + shard->turn);
    else
        sleep_until_needed(shard);
}

void shard_run(struct shard *shard)
{
    ring_start(shard->ring);
    while (!shard->finished || shard->sockets)
        shard_turn(shard);
}
