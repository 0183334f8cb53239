// A relay's shards and its peers, taking turns on one thread.
#pragma once

#include "kernel.h"
#include "relay/shard.h"
#include "support.h"
#include "wire/receiver_info.h"

struct actor {
    struct fake_socket *socket;
    enum framing framing;
    struct identity identity;
    struct chain chain;
    struct session session;
    struct buffer greeting; // sent once the handshake is done
    struct buffer outbox;   // sealed, and waiting for room in the socket
    struct buffer heard;    // every record, or every byte if it speaks no Tally
    bool stalled;           // it does not read
    bool closing;           // it closes once its outbox is empty
    bool saw_end;
};

struct world {
    struct hub *hub;
    struct identity identity;
    struct policy policy; // the shards see changes at once
    micros step;          // how far the clock moves between turns, at most
    struct actor **actors;
    size_t actor_count;
};

extern struct world world;

struct capacities world_capacities(void);
void world_begin_with(uint64_t seed, size_t shard_count, struct capacities capacities);
void world_begin(size_t shard_count);
// Closes everything, and checks that the relay then holds nothing. Criterion would ignore its
// failure in a .fini.
void world_end(void);
void world_step(void);
void world_run(micros duration);
// The sum over the shards.
#define world_count(member) world_count_at(offsetof(struct counters, member))
uint64_t world_count_at(size_t offset);

// It connects, and says nothing.
struct actor *actor_connect(const char *address, enum framing framing);
// Begins the handshake, with Hello to follow. `identity` and `subscribe` may be NULL.
struct actor *actor_dial(const char *address, uint8_t role, const struct identity *identity,
                         const struct subscribe *subscribe);
// The same, and runs the world until the answer has come.
struct actor *actor_join_from(const char *address, uint8_t role, const struct subscribe *subscribe);
struct actor *actor_join(uint8_t role);

// Seals the records as one message, and frees them.
void actor_send(struct actor *actor, struct buffer *records);
void actor_subscribe(struct actor *actor, struct subscribe subscribe);
// Sends a batch of its own, with one message of `size` bytes that no other has.
void actor_publish(struct actor *actor, size_t size);
void actor_describe(struct actor *actor, struct site site);
void put_batch(struct buffer *out, struct chain *chain, const struct identity *signer, size_t size);

size_t actor_count(const struct actor *actor, uint8_t kind);
// The reason of the Goodbye that it heard, or 0.
uint8_t actor_goodbye(const struct actor *actor);

#define MILAN ((struct site){454642000, 91900000})
#define SYDNEY ((struct site){-338700000, 1512100000})
#define MILAN_CELL UINT64_C(0x861f99cdfffffff)
#define LOOPBACK "127.0.0.1"
