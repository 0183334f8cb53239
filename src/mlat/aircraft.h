// What is known of one aircraft, and its transmissions that are still collecting copies.
#pragma once

#include "base/list.h"
#include "mlat/adsb.h"
#include "mlat/registry.h"
#include "mlat/track.h"
#include "modes/frame.h"

// The copies of one transmission.
struct match {
    uint8_t frame[MODES_LONG]; // padded with zeros
    uint8_t kind;              // an enum frame_kind
    bool last_repeated;
    // When its first copy was heard. Only for what is to be located: other frames do not repeat.
    timebase base;
    nanos shared;
    micros sent; // roughly, by the clock that batches arrive on
    struct copy *copies;
    uint16_t count, capacity;
    uint16_t first, last; // the receivers of those copies
    uint16_t repeats;     // how many receivers heard it twice
};

struct altitude {
    bool known;
    int32_t feet;
    micros sent;
};

struct aircraft {
    // What each reception touches comes first.
    struct match *matches;
    uint16_t match_count, match_capacity;
    uint32_t address;
    micros heard;
    micros reporting_until; // till then it is taken to say where it is, and is not located
    micros velocity_due;    // one now and then is enough
    micros earliest;        // no match was sent before this

    struct table_entry entry;
    micros first_heard;
    bool confirmed; // by two receivers
    struct link link;
    struct altitude altitude;
    struct adsb adsb;

    struct track track;
    unsigned support;  // its solutions' receivers, less two for each
    unsigned misses;   // transmissions in a row that did not fit the track
    micros tracked;    // since when
    bool rehearsal;    // its last solution needed a receiver on probation
    micros searched;   // when one was last solved from nothing
    nanos published;   // the time of its last fix
    size_t receivers;  // in the track's last solution
    double time_error; // of the track's time: a standard deviation, in seconds
};
