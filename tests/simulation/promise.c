// The promise, under seeded faults: every accepted batch reaches every reader that keeps up, once
// and in order. SIMULATION_SEEDS=N tries more seeds, and SIMULATION_FIRST_SEED=N starts elsewhere.
#include "world.h"

enum { SIGNERS = 12, LINKED_SIGNERS = 4, MAX_RUNS = 512, MAX_READERS = 64, EVENTS = 400 };

// One boot of one signer.
struct run {
    struct key key;
    uint64_t boot;
    bool in_milan;
    bool cut; // its connection was reset, so its last batches may never have arrived
    uint64_t sent;
};

struct reader_state {
    struct actor *actor;
    bool regional;
    bool doomed;
    bool welcomed;
    uint64_t sent_before[MAX_RUNS]; // by each run, when Welcome came
};

static struct play {
    struct run runs[MAX_RUNS];
    size_t run_count;
    struct {
        struct actor *actor;
        struct run *run;
    } signers[SIGNERS];
    struct reader_state readers[MAX_READERS];
    size_t reader_count;
    struct actor *link, *deduplicated;
} play;

static uint64_t below(uint64_t bound)
{
    return random_below(&kernel.random, bound);
}

static void boot(size_t signer, const struct identity *identity)
{
    struct actor *actor = actor_dial(LOOPBACK, ROLE_FEEDER, identity, NULL);
    struct run *run = &play.runs[play.run_count++];
    *run = (struct run){actor->identity.key, actor->chain.boot, .in_milan = signer % 2};
    play.signers[signer].actor = actor;
    play.signers[signer].run = run;
}

static void publish(size_t signer)
{
    struct actor *actor = play.signers[signer].actor;
    struct run *run = play.signers[signer].run;
    if (actor->heard.size == 0)
        return;
    struct buffer records = {0};
    if (run->sent == 0 || below(20) == 0) {
        struct receiver_info info = {(uint64_t)kernel.now, true, run->in_milan ? MILAN : SYDNEY};
        receiver_info_encode(&records, &info, &actor->identity);
    }
    for (uint64_t count = 1 + below(2); count--; run->sent++)
        put_batch(&records, &actor->chain, &actor->identity, 14 + below(below(8) ? 500 : 30000));
    if (signer < LINKED_SIGNERS) {
        struct buffer copy = {0};
        buffer_put(&copy, records.data, records.size);
        actor_send(play.link, &copy);
    }
    actor_send(actor, &records);
}

static void reconnect(size_t signer)
{
    struct actor *actor = play.signers[signer].actor;
    if (below(2)) {
        actor->closing = true;
    } else {
        struct buffer *unread = &actor->socket->to_relay.bytes;
        unread->size = below(unread->size + 1);
        actor->socket->reset = play.signers[signer].run->cut = true;
    }
    boot(signer, &actor->identity);
}

static void add_reader(bool regional, bool doomed)
{
    struct subscribe subscribe = {STREAM_RAW, regional, {MILAN_CELL}};
    play.readers[play.reader_count++] = (struct reader_state){
        actor_dial(LOOPBACK, ROLE_SUBSCRIBER, NULL, &subscribe), regional, doomed};
}

static void trouble_a_reader(void)
{
    struct reader_state *reader = &play.readers[below(play.reader_count)];
    if (reader->doomed && below(2))
        reader->actor->socket->reset = true;
    else
        reader->actor->stalled = !reader->actor->stalled;
}

static void forge(void)
{
    struct actor *forger = actor_dial(LOOPBACK, ROLE_FEEDER, NULL, NULL);
    put_batch(&forger->greeting, &forger->chain, &forger->identity, 100);
    forger->greeting.data[forger->greeting.size - 1 - below(150)] ^= 1;
}

static void do_something(void)
{
    uint64_t choice = below(100);
    if (choice < 80)
        publish(below(SIGNERS));
    else if (choice < 86)
        reconnect(LINKED_SIGNERS + below(SIGNERS - LINKED_SIGNERS));
    else if (choice < 89 && play.reader_count < MAX_READERS)
        add_reader(below(2), below(2));
    else if (choice < 91)
        forge();
    else
        trouble_a_reader();
}

static void step(void)
{
    world_step();
    for (size_t i = 0; i < play.reader_count; i++) {
        struct reader_state *reader = &play.readers[i];
        for (size_t run = 0; !reader->welcomed && run < play.run_count; run++)
            reader->sent_before[run] = play.runs[run].sent;
        reader->welcomed = reader->actor->heard.size;
    }
}

// What a reader got of each run: `first` up to but not including `end`.
struct receipt {
    uint64_t first[MAX_RUNS], end[MAX_RUNS];
    uint64_t total;
};

static size_t run_of(const struct form *form)
{
    size_t run = 0;
    while (run < play.run_count && play.runs[run].boot != form->boot)
        run++;
    cr_assert_lt(run, play.run_count, "a forged batch was forwarded");
    return run;
}

static struct receipt read_in_order(const struct actor *reader, uint64_t seed)
{
    struct receipt receipt = {0};
    bool described[MAX_RUNS] = {0};
    struct record record;
    struct form form;
    for (struct span rest = buffer_span(&reader->heard); record_next(&rest, &record);) {
        if (!form_decode(record, &form))
            continue;
        if (form.kind == RECORD_RECEIVER_INFO) {
            for (size_t run = 0; run < play.run_count; run++)
                described[run] |= key_equal(&play.runs[run].key, form.key);
            continue;
        }
        size_t run = run_of(&form);
        if (receipt.end[run] == 0)
            receipt.first[run] = receipt.end[run] = form.sequence;
        if (!described[run] || form.sequence != receipt.end[run]++)
            cr_assert_fail("seed %lu: batch %lu is undescribed or out of order", seed,
                           form.sequence);
        receipt.total++;
    }
    return receipt;
}

static void check_reader(const struct reader_state *reader, const struct receipt *accepted,
                         uint64_t seed)
{
    struct receipt receipt = read_in_order(reader->actor, seed);
    for (size_t run = 0; !reader->doomed && run < play.run_count; run++) {
        if (reader->regional && !play.runs[run].in_milan)
            cr_assert_eq(receipt.end[run], 0, "seed %lu: a batch from another region", seed);
        else if (accepted->end[run] > reader->sent_before[run])
            cr_assert(receipt.first[run] <= reader->sent_before[run] &&
                          receipt.end[run] == accepted->end[run],
                      "seed %lu: a reader lacks batches of run %zu", seed, run);
    }
}

static uint64_t count_messages(const struct actor *reader)
{
    uint64_t count = 0;
    struct record record;
    struct form form;
    struct batch batch;
    for (struct span rest = buffer_span(&reader->heard); record_next(&rest, &record);)
        count += form_decode(record, &form) && batch_decode(&form, &batch) ? batch.count : 0;
    return count;
}

static void check(uint64_t seed)
{
    struct receipt accepted = read_in_order(play.readers[0].actor, seed);
    cr_assert_gt(accepted.total, 100);
    cr_assert_eq(accepted.total, world_count(batches_total[RESULT_ACCEPTED]), "seed %lu", seed);
    cr_assert_eq(accepted.total, count_messages(play.deduplicated), "seed %lu", seed);
    for (size_t run = 0; run < play.run_count; run++)
        cr_assert(play.runs[run].cut || accepted.end[run] == play.runs[run].sent,
                  "seed %lu: run %zu lost its end", seed, run);
    for (size_t i = 0; i < play.reader_count; i++)
        check_reader(&play.readers[i], &accepted, seed);
}

static uint64_t play_out(uint64_t seed)
{
    world_begin_with(seed, 1 + seed % 4, world_capacities());
    play = (struct play){.link = actor_join(ROLE_RELAY)};
    play.deduplicated =
        actor_join_from(LOOPBACK, ROLE_SUBSCRIBER, &(struct subscribe){STREAM_DEDUP});
    add_reader(false, false);
    while (!play.readers[0].welcomed)
        step();
    struct random *random = &kernel.random;
    kernel.faults =
        (struct faults){random_unit(random), random_unit(random), random_unit(random) / 2,
                        random_unit(random) / 8, random_unit(random) / 2};
    world.policy.max_feeder_bytes_per_sec = below(2) ? 0 : 262144;
    for (size_t signer = 0; signer < SIGNERS; signer++)
        boot(signer, NULL);
    for (size_t event = 0; event < EVENTS; event++) {
        do_something();
        for (uint64_t steps = below(8); steps; steps--)
            step();
    }
    for (size_t i = 0; i < play.reader_count; i++)
        play.readers[i].actor->stalled = false;
    for (micros end = kernel.now + 3 * SECOND; kernel.now < end;)
        step();
    check(seed);
    world_end();
    return kernel.trace;
}

static uint64_t number_from(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

Test(promise, holds_under_faults)
{
    uint64_t first = number_from("SIMULATION_FIRST_SEED", 0);
    for (uint64_t seed = first; seed < first + number_from("SIMULATION_SEEDS", 12); seed++)
        play_out(seed);
}

Test(promise, a_seed_plays_out_the_same_each_time)
{
    uint64_t trace = play_out(101);
    cr_assert_eq(play_out(101), trace);
    cr_assert_neq(play_out(105), trace);
}
