// Peers that come once and go, each under a new key, so that the relay's tables have to turn over.
// A feeder sends its description and one empty batch. Each second, one more visitor subscribes.
#pragma once

#include "fleet.h"
#include "peer.h"

enum { VISITING_FEEDERS = 1024, VISITING_SUBSCRIBERS = 4 }; // at once

struct visitors {
    struct crowd feeders, subscribers;
    struct identity identities[VISITING_FEEDERS];
    struct subscribe subscriptions[VISITING_SUBSCRIBERS];
    const struct fleet *fleet;
    uint64_t rate, came, subscribed;
    uint64_t present;    // feeders
    struct error *error; // has text once a feeder's connection has failed
};

// Call visitors_free whatever the result.
bool visitors_init(struct visitors *visitors, uint64_t rate, const struct contact *relay,
                   const struct fleet *fleet, struct error *error);
// Also for one that is all zeros.
void visitors_free(struct visitors *visitors);
// Lets the next come if it is due, `elapsed` after the first.
void visitors_admit(struct visitors *visitors, micros elapsed);
