// What the clocks of one timebase say of the moment at which a beacon was sent.
#pragma once

#include "mlat/registry.h"

struct sighting {
    struct receiver *receiver;
    nanos local;
    double flight, flight_variance; // from the aircraft to the receiver
    // Set by beacon_agree:
    double error;    // how much later than the consensus it says the beacon was sent
    double variance; // that its noise, its clock and the flight explain
    double say;      // its weight in the consensus
    bool wild;
};

struct consensus {
    nanos sent;
    double say;   // of all together
    double doubt; // the variance that the beacon adds to each error, by a poor position
    size_t agreeing;
    // A well-known clock is among them. Those started from shaky ones get worse in turn.
    bool settled;
};

// Scales all the weights of a faulty receiver, so that it follows the others without pulling them.
static inline double receiver_weight(const struct receiver *receiver)
{
    return receiver->health.fault ? 1e-6 : 1;
}

// For sightings on one timebase. Faulty receivers have no say. Fails if there is no majority.
bool beacon_agree(struct sighting *sightings, size_t count, struct consensus *consensus);

// The weighted sums of a regression of errors on times of flight.
struct delays {
    double product, information;
};

void beacon_add_delays(const struct sighting *sightings, size_t count, struct consensus consensus,
                       struct delays *delays);
