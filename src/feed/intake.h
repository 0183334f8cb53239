// Turns what the decoders send into receptions for the batcher, and says what is wrong with it.
#pragma once

#include "feed/batcher.h"
#include "feed/counter.h"
#include "wire/beast.h"
#include "wire/uat.h"

enum { INTAKE_SAMPLE_SIZE = 256 };

// The start of a connection, kept until it proves to be of the right format or a wrong one.
struct sample {
    bool judged;
    size_t size;
    char text[INTAKE_SAMPLE_SIZE + 1];
};

struct intake {
    struct batcher *batcher;
    uint64_t receptions; // all that were heard, published or not
    struct {
        struct beast_parser parser;
        struct counter_watch counters;
        struct sample sample;
        bool named, aggregate;
        uint64_t receiver_id;
        const char *problem; // why nothing of this connection is published, or NULL
    } beast;
    struct {
        struct uat_parser parser;
        struct sample sample;
        const char *problem;
    } uat;
};

void intake_init(struct intake *intake, struct batcher *batcher, uint8_t clock);
// Call when a connection has ended.
void intake_end_beast(struct intake *intake);
void intake_end_uat(struct intake *intake);
void intake_beast(struct intake *intake, struct span bytes, micros now);
void intake_uat(struct intake *intake, struct span bytes, micros now);
