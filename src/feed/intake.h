// Turns what the decoders send into receptions for the batcher, and says what is wrong with it.
#pragma once

#include "feed/batcher.h"
#include "feed/counter.h"
#include "wire/beast.h"
#include "wire/uat.h"

enum { INTAKE_SAMPLE_SIZE = 256 };

// Whether a connection is of the right format. Its start is kept until that is settled.
struct format_verdict {
    bool settled;
    const char *problem; // why nothing of this connection is published, or NULL
    size_t sampled;
    char sample[INTAKE_SAMPLE_SIZE + 1];
};

struct intake {
    struct batcher *batcher;
    uint64_t receptions; // all that were heard, published or not
    struct {
        struct beast_parser parser;
        struct counter_watch counters;
        struct format_verdict verdict;
        bool named, aggregate;
        uint64_t receiver_id;
    } beast;
    struct {
        struct uat_parser parser;
        struct format_verdict verdict;
    } uat;
};

void intake_init(struct intake *intake, struct batcher *batcher, uint8_t clock);
// Call when a connection has ended.
void intake_end_beast(struct intake *intake);
void intake_end_uat(struct intake *intake);
void intake_beast(struct intake *intake, struct span bytes, micros now);
void intake_uat(struct intake *intake, struct span bytes, micros now);
