// What is known of one aircraft, and its transmissions that are still collecting copies.
#pragma once

#include "base/list.h"
#include "mlat/adsb.h"
#include "mlat/registry.h"
#include "mlat/track.h"
#include "modes/frame.h"

// The copies of one transmission.
struct match {
    uint8_t frame[16]; // padded with zeros
    // When its first copy was heard. Only for what is to be located: other frames do not repeat.
    timebase base;
    nanos shared;
    micros sent; // roughly, by the clock that batches arrive on; never early by much
    enum frame_kind kind;
    uint16_t count, capacity;
    uint16_t repeats; // receivers that heard it twice
    bool last_repeated;
    struct copy *copies;
};

struct altitude {
    bool known;
    int32_t feet;
    micros sent;
};

struct aircraft {
    struct table_entry entry;
    uint32_t address;
    uint16_t match_count, match_capacity;
    struct match *matches;
    micros heard;
    micros reporting_until; // till then it is taken to say where it is, and is not located
    uint64_t opener;        // the batch that last opened a match, and how many it opened
    unsigned opened;

    micros first_heard;
    bool confirmed; // by two receivers
    struct link link;
    struct altitude altitude;
    struct adsb adsb;

    struct track track;
    unsigned misses;  // transmissions in a row that did not fit the track
    micros searched;  // when one was last solved from nothing
    nanos published;  // the time of its last fix
    size_t receivers; // in the track's last solution
};
