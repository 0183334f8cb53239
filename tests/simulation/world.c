#include "world.h"

#include <fcntl.h>
#include <unistd.h>

enum { MAX_ACCEPTED_RELAYS = 8 };

struct world world;

struct capacities world_capacities(void)
{
    return (struct capacities){
        .identities = 1 << 16, .receiver_bytes = 64 << 20, .verifier_keys = 64, .sieve_bits = 14};
}

void world_begin_with(uint64_t seed, size_t shard_count, struct capacities capacities)
{
    static struct key relays[MAX_ACCEPTED_RELAYS];
    if (!getenv("SIMULATION_LOG")) {
        int nowhere = open("/dev/null", O_WRONLY);
        dup2(nowhere, STDERR_FILENO);
        close(nowhere);
    }
    kernel_boot(seed);
    world = (struct world){.step = MILLISECOND};
    identity_generate(&world.identity);
    world.policy = (struct policy){.keyring = {&world.identity, 1},
                                   .accept_relay = {relays},
                                   .max_connections = 10000,
                                   .max_connections_per_address = 64,
                                   .max_subscribers = 256,
                                   .max_backlog_bytes = 1 << 30};
    world.hub = hub_new(shard_count, capacities, &world.policy, &(struct error){0});
}

void world_begin(size_t shard_count)
{
    world_begin_with(1, shard_count, world_capacities());
}

static void hear(struct actor *actor, struct span input)
{
    struct session *session = &actor->session;
    for (struct span sealed;;) {
        enum session_event event =
            session_read(session, (struct keyring){0}, &input, kernel.now, &sealed);
        if (event == SESSION_NEEDS_INPUT)
            return;
        if (event == SESSION_HAS_SECOND)
            actor_send(actor, &actor->greeting);
        else if (event == SESSION_FAILED ||
                 !session_open(session, sealed,
                               buffer_extend(&actor->heard, sealed.size - AEAD_TAG_SIZE)))
            cr_assert_fail("the relay sent %s", session->fault);
    }
}

static void act(struct actor *actor)
{
    struct fake_socket *socket = actor->socket;
    if (socket->reset)
        return;
    if (!actor->stalled) {
        struct span input = buffer_span(&socket->to_peer.bytes);
        if (actor->framing != FRAMING_NOISE)
            buffer_put(&actor->heard, input.data, input.size);
        else if (input.size)
            hear(actor, input);
        socket->to_peer.bytes.size = 0;
        actor->saw_end = socket->to_peer.ended;
    }
    buffer_drop_front(&actor->outbox, pipe_write(&socket->to_relay, buffer_span(&actor->outbox)));
    socket->to_relay.ended = actor->closing && actor->outbox.size == 0;
}

void world_step(void)
{
    kernel.now += 1 + (micros)random_below(&kernel.random, (uint64_t)world.step);
    for (size_t i = 0; i < world.actor_count; i++)
        act(world.actors[i]);
    size_t count = world.hub->shard_count, first = random_below(&kernel.random, count);
    for (size_t i = 0; i < count; i++) {
        struct shard *shard = world.hub->shards[(first + i) % count];
        if (!kernel_chance(kernel.faults.delay) &&
            kernel_wakes(shard->ring, shard->mailbox.newest != NULL))
            shard_turn(shard);
    }
}

void world_run(micros duration)
{
    for (micros end = kernel.now + duration; kernel.now < end;)
        world_step();
}

uint64_t world_count_at(size_t offset)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < world.hub->shard_count; i++)
        sum += counter_get((counter *)((char *)&world.hub->shards[i]->counters + offset));
    return sum;
}

void world_end(void)
{
    for (size_t i = 0; i < world.actor_count; i++) {
        world.actors[i]->socket->reset = true;
        world.actors[i]->socket->to_relay.bytes.size = 0;
    }
    world.step = 20 * MILLISECOND;
    world_run(10 * SECOND);
    for (size_t role = ROLE_FEEDER; role < ROLE_END; role++)
        cr_assert_eq(world_count_at(offsetof(struct counters, sessions) + role * sizeof(counter)),
                     0);
    const struct hub *hub = world.hub;
    cr_assert_eq(hub->backlog, 0);
    cr_assert_eq(hub->region_sets.current.in_use, 0);
    cr_assert_eq(hub->admission.sessions + hub->admission.subscribers + hub->admission.links, 0);
    hub_free(world.hub);
    kernel_halt();
    for (size_t i = 0; i < world.actor_count; i++) {
        struct actor *actor = world.actors[i];
        session_free(&actor->session);
        buffer_free(&actor->greeting);
        buffer_free(&actor->outbox);
        buffer_free(&actor->heard);
        free(actor);
    }
    free(world.actors);
}

struct actor *actor_connect(const char *address, enum framing framing)
{
    struct network network;
    cr_assert(network_parse(address, &network, &(struct error){0}));
    int socket = kernel_new_socket();
    struct actor *actor = memory_new(sizeof *actor);
    *actor = (struct actor){kernel.sockets[socket], framing, .chain = chain_new()};
    world.actors = memory_resize(world.actors, world.actor_count + 1, sizeof(void *));
    world.actors[world.actor_count++] = actor;
    shard_adopt(world.hub->shards[(size_t)socket % world.hub->shard_count],
                &(struct arrival){socket, framing, network.first});
    return actor;
}

struct actor *actor_dial(const char *address, uint8_t role, const struct identity *identity,
                         const struct subscribe *subscribe)
{
    struct actor *actor = actor_connect(address, FRAMING_NOISE);
    if (identity)
        actor->identity = *identity;
    else
        identity_generate(&actor->identity);
    if (role == ROLE_RELAY) {
        struct key_set *accepted = &world.policy.accept_relay;
        cr_assert_lt(accepted->count, MAX_ACCEPTED_RELAYS);
        accepted->items[accepted->count++] = actor->identity.key;
        key_set_sort(accepted);
    }
    hello_encode(&actor->greeting, (struct hello){WIRE_VERSION, WIRE_VERSION, role});
    if (subscribe)
        subscribe_encode(&actor->greeting, subscribe);
    cr_assert(session_connect(&actor->session, &actor->identity, &world.identity.key, kernel.now,
                              &actor->outbox));
    return actor;
}

struct actor *actor_join_from(const char *address, uint8_t role, const struct subscribe *subscribe)
{
    struct actor *actor = actor_dial(address, role, NULL, subscribe);
    while (actor->heard.size == 0 && !actor->saw_end)
        world_step();
    return actor;
}

struct actor *actor_join(uint8_t role)
{
    struct actor *actor = actor_join_from(LOOPBACK, role, NULL);
    cr_assert_eq(actor_count(actor, RECORD_WELCOME), 1);
    return actor;
}

void actor_send(struct actor *actor, struct buffer *records)
{
    struct span message = buffer_span(records);
    session_seal(&actor->session, &message, 1, kernel.now, &actor->outbox);
    buffer_free(records);
}

void actor_subscribe(struct actor *actor, struct subscribe subscribe)
{
    struct buffer records = {0};
    subscribe_encode(&records, &subscribe);
    actor_send(actor, &records);
}

void put_batch(struct buffer *out, struct chain *chain, const struct identity *signer, size_t size)
{
    static uint8_t data[MAX_BODY];
    struct buffer observations = {0};
    cr_assert_geq(size, 14);
    random_fill(&kernel.random, data, 14);
    observation_encode(&observations,
                       &(struct observation){OBSERVATION_LONG, .data = {data, size}});
    batch_encode(out, RECORD_BATCH,
                 &(struct batch){.count = 1, .observations = buffer_span(&observations)}, chain,
                 signer);
    buffer_free(&observations);
}

void actor_publish(struct actor *actor, size_t size)
{
    struct buffer records = {0};
    put_batch(&records, &actor->chain, &actor->identity, size);
    actor_send(actor, &records);
}

void actor_describe(struct actor *actor, struct site site)
{
    struct buffer records = {0};
    receiver_info_encode(&records, &(struct receiver_info){(uint64_t)kernel.now, true, site},
                         &actor->identity);
    actor_send(actor, &records);
}

size_t actor_count(const struct actor *actor, uint8_t kind)
{
    size_t count = 0;
    struct record record;
    for (struct span rest = buffer_span(&actor->heard); record_next(&rest, &record);)
        count += record.kind == kind;
    return count;
}

uint8_t actor_goodbye(const struct actor *actor)
{
    struct goodbye goodbye = {0};
    struct record record;
    for (struct span rest = buffer_span(&actor->heard); record_next(&rest, &record);) {
        if (record.kind == RECORD_GOODBYE)
            cr_assert(goodbye_decode(record.body, &goodbye) && rest.size == 0);
    }
    return goodbye.reason;
}
