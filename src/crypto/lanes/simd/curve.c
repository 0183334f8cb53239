#include "crypto/lanes/curve.h"

#include "base/memory.h"
#include "crypto/lanes/simd/point.h"

enum {
    MAX_TEETH = 10,
    MAX_ADDITIONS = 96,
    PREFETCH_AHEAD = 3, // additions, which together outlast a read from memory
};

static size_t block_size(const struct comb *comb)
{
    return (size_t)1 << (comb->teeth - 1);
}

static size_t lanes_for(size_t left)
{
    return left < LANES64 ? left : LANES64;
}

// Building tables

// Entry i is the top tooth, plus each lower one whose bit is set in i, minus the others.
static void sum_teeth(struct point *entries, struct point *teeth, int count)
{
    struct addend addend;
    entries[0] = teeth[count - 1];
    for (int t = 0; t < count - 1; t++) {
        struct field denominator = point_to_addend(&addend, &teeth[t]);
        struct addend swapped = {addend.minus, addend.plus, addend.cross};
        point_add(&entries[0], &swapped, &denominator, spread64(UINT64_MAX));
    }
    for (int t = 0; t < count - 1; t++) {
        point_double(&teeth[t]);
        struct field denominator = point_to_addend(&addend, &teeth[t]);
        for (int i = 0; i < 1 << t; i++) {
            entries[(1 << t) + i] = entries[i];
            point_add(&entries[(1 << t) + i], &addend, &denominator, spread64(0));
        }
    }
}

static void compute_entries(struct point *entries, const struct comb *comb, struct point tooth)
{
    entries[comb->blocks * block_size(comb)] = tooth;
    entries[comb->blocks * block_size(comb) + 1] = point_identity();
    for (int block = 0; block < comb->blocks; block++) {
        struct point teeth[MAX_TEETH];
        for (int t = 0; t < comb->teeth; t++) {
            for (int i = 0; (block || t) && i < comb->tooth_gap; i++)
                point_double(&tooth);
            teeth[t] = tooth;
        }
        sum_teeth(entries + block * block_size(comb), teeth, comb->teeth);
    }
}

static void store_entry(struct curve_table *tables, size_t lanes, size_t index,
                        const struct point *p)
{
    struct addend addend = addend_of(p->e, p->h, field_product(p->e, p->h));
    words64 words[12];
    field_pack(words, addend.plus);
    field_pack(words + 4, addend.minus);
    field_pack(words + 8, addend.cross);
    for (size_t lane = 0; lane < lanes; lane++) {
        uint64_t entry[12];
        for (int i = 0; i < 12; i++)
            entry[i] = htole64(LANE(words[i], lane));
        memcpy(&tables[lane].entries[index], entry, sizeof entry);
    }
}

static void tabulate(const struct comb *comb, struct curve_table *tables, size_t count)
{
    size_t size = COMB_ENTRIES(comb->teeth, comb->blocks);
    struct point *entries = count ? memory_aligned(size * sizeof *entries) : NULL;
    for (size_t first = 0; first < count; first += LANES64) {
        size_t lanes = lanes_for(count - first);
        const uint8_t *encodings[LANES64];
        for (size_t lane = 0; lane < LANES64; lane++)
            encodings[lane] = tables[first + (lane < lanes ? lane : 0)].point;
        struct point point;
        words64 on_curve = point_decode(&point, encodings);
        for (size_t lane = 0; lane < lanes; lane++)
            tables[first + lane].on_curve = LANE(on_curve, lane);
        compute_entries(entries, comb, point);
        points_normalise(entries, size);
        for (size_t i = 0; i < size; i++)
            store_entry(tables + first, lanes, i, &entries[i]);
    }
    free(entries);
}

// Planning a sum: every address is known before the first addition, so it can be prefetched.

// One of the two multiples in an equation.
struct term {
    const struct comb *comb;
    const struct comb_entry *tables[LANES64];
    words64 negative; // all ones to subtract the multiple
    words64 signs[5]; // a set bit i stands for +2^i, and a clear one for -2^i
    words64 odd;
};

struct addition {
    const struct comb_entry *entries[LANES64];
    words64 negative;
    int height; // the doublings that follow it
};

// Recodes the scalar with its lowest bit set. Taking it modulo the group order instead would
// change the result for a point with a torsion component.
INLINE void recode(struct term *term, const uint8_t *const *scalars)
{
    words64 words[5] = {0};
    load256(words, scalars);
    term->odd = words[0] & 1;
    for (int i = 0; i < 4; i++)
        term->signs[i] = words[i] >> 1 | words[i + 1] << 63;
    term->signs[4] = spread64(0);
    int top = term->comb->teeth * term->comb->blocks * term->comb->steps - 1;
    term->signs[top / 64] |= UINT64_C(1) << top % 64;
}

INLINE void plan_entry(struct addition *addition, const struct term *term, words64 index,
                       words64 negative, int height)
{
    UNROLLED
    for (size_t lane = 0; lane < LANES64; lane++)
        addition->entries[lane] = term->tables[lane] + LANE(index, lane);
    addition->negative = negative ^ term->negative;
    addition->height = height;
}

// Plans the term's additions at `height`, and returns the end of the plan.
INLINE struct addition *plan_step(struct addition *end, const struct term *term, int height)
{
    const struct comb *comb = term->comb;
    if (height > (comb->steps - 1) * comb->step_gap || height % comb->step_gap)
        return end;
    unsigned bit = height;
    for (int block = 0; block < comb->blocks; block++) {
        words64 digit = spread64(0);
        UNROLLED
        for (int t = 0; t < comb->teeth; t++, bit += comb->tooth_gap)
            digit |= (term->signs[bit / 64] >> bit % 64 & 1) << t;
        words64 negative = (digit >> (comb->teeth - 1)) - 1;
        words64 index = ((digit ^ negative) & (block_size(comb) - 1)) + block * block_size(comb);
        plan_entry(end++, term, index, negative, height);
    }
    if (!height)
        plan_entry(end++, term, term->odd + comb->blocks * block_size(comb), spread64(UINT64_MAX),
                   0);
    return end;
}

// Spare lanes repeat the first equation.
INLINE size_t plan_sum(struct addition *plan, const struct comb_entry *base_table,
                       const struct comb *comb, const struct curve_equation *equations,
                       size_t lanes)
{
    struct term base = {.comb = &comb_base}, key = {.comb = comb, .negative = spread64(UINT64_MAX)};
    const uint8_t *s[LANES64], *k[LANES64];
    for (size_t lane = 0; lane < LANES64; lane++) {
        const struct curve_equation *equation = &equations[lane < lanes ? lane : 0];
        base.tables[lane] = base_table;
        key.tables[lane] = equation->key;
        s[lane] = equation->s;
        k[lane] = equation->k;
    }
    recode(&base, s);
    recode(&key, k);
    struct addition *end = plan;
    for (int height = (comb->steps - 1) * comb->step_gap; height >= 0; height--)
        end = plan_step(plan_step(end, &base, height), &key, height);
    return end - plan;
}

// Checking equations

INLINE void prefetch_entries(const struct addition *addition)
{
    UNROLLED
    for (size_t lane = 0; lane < LANES64; lane++) {
        __builtin_prefetch(addition->entries[lane]->plus);
        __builtin_prefetch(addition->entries[lane]->cross);
    }
}

INLINE struct addend load_addend(const struct addition *addition)
{
    const uint8_t *plus[LANES64], *minus[LANES64], *cross[LANES64];
    UNROLLED
    for (size_t lane = 0; lane < LANES64; lane++) {
        const uint8_t *entry = (const uint8_t *)addition->entries[lane];
        size_t swap = LANE(addition->negative, lane) & offsetof(struct comb_entry, minus);
        plus[lane] = entry + swap;
        minus[lane] = entry + (swap ^ offsetof(struct comb_entry, minus));
        cross[lane] = entry + offsetof(struct comb_entry, cross);
    }
    return (struct addend){field_load(plus), field_load(minus), field_load(cross)};
}

static void run_plan(struct point *sum, const struct addition *plan, size_t count)
{
    *sum = point_identity();
    for (size_t i = 0, fetched = 0; i < count; i++) {
        while (fetched < count && fetched <= i + PREFETCH_AHEAD)
            prefetch_entries(&plan[fetched++]);
        for (int height = plan[i ? i - 1 : 0].height; height > plan[i].height; height--)
            point_double(sum);
        struct addend addend = load_addend(&plan[i]);
        point_add(sum, &addend, NULL, plan[i].negative);
    }
}

INLINE void compute_sum(struct point *sum, const struct comb_entry *base, const struct comb *comb,
                        const struct curve_equation *equations, size_t lanes)
{
    struct addition plan[MAX_ADDITIONS];
    run_plan(sum, plan, plan_sum(plan, base, comb, equations, lanes));
}

static void compare(struct curve_equation *equations, size_t lanes, const struct point *sum)
{
    words64 words[4];
    point_encode(words, sum);
    for (size_t lane = 0; lane < lanes; lane++) {
        uint64_t encoding[4];
        for (int i = 0; i < 4; i++)
            encoding[i] = htole64(LANE(words[i], lane));
        equations[lane].holds = !memcmp(encoding, equations[lane].r, sizeof encoding);
    }
}

static void check(const struct comb_entry *base, struct curve_equation *equations, size_t cached,
                  size_t count)
{
    struct point sums[CURVE_MAX_JOBS / LANES64 + 1];
    size_t lanes[COUNT(sums)], used = 0;
    for (size_t first = 0; first < count; first += lanes[used++]) {
        lanes[used] = lanes_for((first < cached ? cached : count) - first);
        // Two calls, so that each is compiled for a constant comb.
        if (first < cached)
            compute_sum(&sums[used], base, &comb_key, equations + first, lanes[used]);
        else
            compute_sum(&sums[used], base, &comb_window, equations + first, lanes[used]);
    }
    points_normalise(sums, used);
    for (size_t i = 0; i < used; equations += lanes[i++])
        compare(equations, lanes[i], &sums[i]);
}

const struct curve OF_VARIANT(curve) = {tabulate, check};
