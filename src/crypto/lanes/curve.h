// The curve arithmetic of Ed25519 verification, by signed combs.
//
// An odd number below 2^n is the sum of +2^i or -2^i for every i below n. A comb takes `teeth` of
// those terms at a time, and a table holds each sum that they can have, but for its sign.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CURVE_MAX_JOBS = 128 };

// Tooth t of block b covers bit (b * teeth + t) * tooth_gap + s * step_gap in step s.
struct comb {
    int teeth, blocks, steps, tooth_gap, step_gap;
};

// Each block's sums, then the point itself and the identity, which mend an even scalar.
#define COMB_ENTRIES(teeth, blocks) (((blocks) << ((teeth)-1)) + 2)

enum {
    WINDOW_ENTRIES = COMB_ENTRIES(4, 1),
    KEY_ENTRIES = COMB_ENTRIES(5, 3),
    BASE_ENTRIES = COMB_ENTRIES(10, 2)
};

static const struct comb comb_window = {4, 1, 64, 1, 4}; // quick to build, for one use
static const struct comb comb_key = {5, 3, 17, 17, 1};   // 16 doublings and 52 additions
static const struct comb comb_base = {10, 2, 13, 13, 1}; // 27 additions

// y + x, y - x and 2dxy, little-endian. Every back end reads the tables of every other.
struct comb_entry {
    uint8_t plus[32], minus[32], cross[32];
};

struct curve_table {
    const uint8_t *point; // encoded, with y below p
    struct comb_entry *entries;
    bool on_curve; // the result; if false, the entries are those of the identity
};

// Whether the encoding of [s]B - [k]A is r. Both scalars are below the group order.
struct curve_equation {
    const uint8_t *r, *s, *k;
    const struct comb_entry *key; // A's table
    bool holds;                   // the result
};

struct curve {
    void (*tabulate)(const struct comb *comb, struct curve_table *tables, size_t count);
    // Takes 1 to CURVE_MAX_JOBS. The first `cached` have tables of comb_key, the rest of
    // comb_window.
    void (*check)(const struct comb_entry *base, struct curve_equation *equations, size_t cached,
                  size_t count);
};

extern const struct curve curve_avx512, curve_avx2, curve_scalar;
