// One run: prepare, connect, send, wait for the last batch, and note what it took.
#pragma once

#include "feeders.h"
#include "plain.h"
#include "subscribers.h"
#include "target.h"
#include "visitors.h"

// The state of things at one moment.
struct mark {
    micros time, relay_cpu, own_cpu, own_wait;
    uint64_t relay_memory;
    struct balance balance;
};

enum { MAX_MARKS = 4096 };

struct run {
    const struct settings *settings;
    struct source *source;
    struct fleet fleet;
    struct ledger ledger;
    struct sketch *owed; // NULL without a deduplicated subscriber
    struct traffic *traffic;
    struct target target;
    struct feeders feeders;
    struct subscribers subscribers;
    struct visitors visitors;
    struct plain_sample sample;
    struct error error; // has text once the run has failed
    micros next_tend;
    micros start; // from which batches are due

    // Before the first connection, after the warm-up, at the last send, and when all has arrived.
    struct mark idle, begun, sent, ended;
    uint64_t done_before; // batches that the relay had finished with at `begun`
    struct mark timeline[MAX_MARKS];
    size_t marks;
    micros mark_period;
    micros planned;            // from the first measured send to the last
    struct histogram lateness; // of sends
    bool held_back;            // a send had to wait for the relay
    uint64_t unaccepted; // by the relay's own count, which is asked if no raw subscriber can tell
    uint64_t peak_memory;
    struct plain_cost plain;
};

// Fails if the run could not be carried out; `run->error` says why. Call run_free either way.
bool run_execute(struct run *run, const struct settings *settings);
void run_free(struct run *run);
