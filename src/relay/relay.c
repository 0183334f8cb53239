#include "relay/relay.h"

#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>

#include "relay/shard.h"

#define FEEDERS_LEAVE_WITHIN (1500 * MILLISECOND)
#define JUDGED_WITHIN (500 * MILLISECOND)
#define READERS_LEAVE_WITHIN (2 * SECOND)

struct relay {
    struct hub *hub;
    atomic_size_t next_shard;
    pthread_t threads[MAX_SHARDS];
};

typedef void visitor(struct shard *shard, void *context);

struct visit_mail {
    struct mail mail;
    visitor *visit;
    void *context;
    sem_t *done;
};

static void deliver_visit(struct shard *shard, struct mail *mail)
{
    struct visit_mail *visit = (struct visit_mail *)mail;
    visit->visit(shard, visit->context);
    sem_post(visit->done);
}

// Runs `visit` on these shards' own threads, all at once.
static void visit_together(struct shard *const *shards, size_t count, visitor *visit, void *context)
{
    struct visit_mail mails[MAX_SHARDS];
    sem_t done;
    sem_init(&done, 0, 0);
    for (size_t i = 0; i < count; i++) {
        mails[i] = (struct visit_mail){{.deliver = deliver_visit}, visit, context, &done};
        shard_post(shards[i], &mails[i].mail);
    }
    while (count)
        count -= sem_wait(&done) == 0;
    sem_destroy(&done);
}

// One after another, so that they can share `context`.
static void visit_shards(struct relay *relay, visitor *visit, void *context)
{
    for (size_t i = 0; i < relay->hub->shard_count; i++)
        visit_together(&relay->hub->shards[i], 1, visit, context);
}

// With fewer or more shards than CPUs, the scheduler knows better.
static void pin(const struct shard *shard)
{
    cpu_set_t allowed, one;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        (size_t)CPU_COUNT(&allowed) != shard->hub->shard_count)
        return;
    CPU_ZERO(&one);
    for (size_t cpu = 0, rank = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && rank++ == shard->index)
            CPU_SET(cpu, &one);
    }
    sched_setaffinity(0, sizeof one, &one);
}

static void *run_shard(void *argument)
{
    struct shard *shard = argument;
    char name[16];
    snprintf(name, sizeof name, "shard %zu", shard->index);
    pthread_setname_np(pthread_self(), name);
    pin(shard);
    shard_run(shard);
    return NULL;
}

struct relay *relay_start(size_t shard_count, uint64_t memory, const struct policy *policy,
                          struct error *error)
{
    struct hub *hub = hub_new(shard_count, hub_capacities(shard_count, memory), policy, error);
    if (!hub)
        return NULL;
    struct relay *relay = memory_zeroed(1, sizeof *relay);
    relay->hub = hub;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (size_t i = 0; i < shard_count; i++)
        memory_require(pthread_create(&relay->threads[i], NULL, run_shard, hub->shards[i]) == 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return relay;
}

void relay_adopt(struct relay *relay, const struct arrival *arrival)
{
    shard_adopt(relay->hub->shards[relay->next_shard++ % relay->hub->shard_count], arrival);
}

size_t relay_socket_count(const struct relay *relay)
{
    size_t count = 0;
    for (size_t i = 0; i < relay->hub->shard_count; i++)
        count += relay->hub->shards[i]->sockets;
    return count;
}

static void set_policy(struct shard *shard, void *policy)
{
    shard_set_policy(shard, policy);
}

void relay_set_policy(struct relay *relay, const struct policy *policy)
{
    visit_shards(relay, set_policy, (void *)policy);
}

struct kick {
    const struct key *key;
    const struct network *network;
    size_t count;
};

static void kick_matching(struct shard *shard, void *context)
{
    struct kick *kick = context;
    list_for_each (connection, &shard->connections, struct connection, in_shard) {
        const struct peer *peer = &connection->peer;
        if (connection->stage == STAGE_OPEN && connection->framing != FRAMING_CAPTURE &&
            (kick->key ? key_equal(kick->key, &peer->key)
                       : network_contains(kick->network, &peer->address))) {
            connection_dismiss(connection, GOODBYE_REFUSED, "the operator kicked it");
            kick->count++;
        }
    }
}

size_t relay_kick(struct relay *relay, const struct key *key, const struct network *network)
{
    struct kick kick = {key, network};
    visit_shards(relay, kick_matching, &kick);
    return kick.count;
}

static void set_drain(struct shard *shard, void *window)
{
    shard->drained_by = window ? shard->now + *(micros *)window : 0;
}

void relay_drain(struct relay *relay, micros window)
{
    visit_shards(relay, set_drain, &window);
}

void relay_end_drain(struct relay *relay)
{
    visit_shards(relay, set_drain, NULL);
}

void relay_count(const struct relay *relay, struct counters *total)
{
    for (size_t i = 0; i < relay->hub->shard_count; i++)
        counters_accumulate(total, &relay->hub->shards[i]->counters);
}

size_t relay_backlog(const struct relay *relay)
{
    return relay->hub->backlog;
}

static void take_census(struct shard *shard, void *census)
{
    census_take(shard, census);
}

void relay_take_census(struct relay *relay, struct census *census)
{
    visit_shards(relay, take_census, census);
}

// Each step of stopping adds to `*left` what it still waits for. Busy shards take a turn each to
// answer, so with many of them only steps that they take together end in time.

static void dismiss_feeders(struct shard *shard, void *left)
{
    shard->stopping = true;
    list_for_each (connection, &shard->connections, struct connection, in_shard) {
        if (!connection->sink)
            connection_dismiss(connection, GOODBYE_LEAVING, "the relay is stopping");
        *(atomic_size_t *)left += !connection->sink && connection_is_heard(connection);
    }
}

static void stop_hearing(struct shard *shard, void *left)
{
    shard->deaf = true;
    *(atomic_size_t *)left += shard->unjudged_bytes;
}

static void seal_chains(struct shard *shard, void *left)
{
    (void)left;
    dedup_seal(shard);
}

static void dismiss_readers(struct shard *shard, void *left)
{
    list_for_each (connection, &shard->connections, struct connection, in_shard)
        connection_dismiss(connection, GOODBYE_LEAVING, "the relay is stopping");
    *(atomic_size_t *)left += shard->sockets;
}

static void finish(struct shard *shard, void *left)
{
    (void)left;
    list_for_each (connection, &shard->connections, struct connection, in_shard)
        connection_close(connection, GOODBYE_LEAVING, "the relay is stopping");
    shard->finished = true;
}

static void take_step(struct relay *relay, visitor *step, micros time_limit)
{
    for (micros deadline = clock_now() + time_limit;;) {
        atomic_size_t left = 0;
        visit_together(relay->hub->shards, relay->hub->shard_count, step, &left);
        if (left == 0 || clock_now() >= deadline)
            return;
        struct timespec pause = clock_timespec(10 * MILLISECOND);
        nanosleep(&pause, NULL);
    }
}

void relay_stop(struct relay *relay)
{
    take_step(relay, dismiss_feeders, FEEDERS_LEAVE_WITHIN);
    take_step(relay, stop_hearing, JUDGED_WITHIN);
    // A visit queues behind the mail that earlier ones caused: the last groups' kept messages
    // reach their chains in the first round, and are signed in the second.
    take_step(relay, seal_chains, 0);
    take_step(relay, seal_chains, 0);
    take_step(relay, dismiss_readers, READERS_LEAVE_WITHIN);
    take_step(relay, finish, 0);
    for (size_t i = 0; i < relay->hub->shard_count; i++)
        pthread_join(relay->threads[i], NULL);
    hub_free(relay->hub);
    free(relay);
}
