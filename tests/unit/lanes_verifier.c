// The verifier against libsodium, on every back end.
#include <criterion/criterion.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "base/random.h"
#include "lanes_backends.h"
#include "lanes_sample.h"

enum { MAX_CASES = 300, GROUP = 9 }; // one more than the most lanes

struct known {
    struct sample sample;
    bool valid;
};

static struct known cases[MAX_CASES];
static size_t case_count;
static uint8_t text[2048];
static struct random generator = {3};

// A case with a random label and message, signed but not yet judged.
static struct sample *add_case(struct sample_point key, unsigned nonce_torsion)
{
    static const char *const labels[] = {NULL, "", "tally batch",
                                         "the longest label that may come"};
    cr_assert(case_count < MAX_CASES);
    if (!case_count)
        random_fill(&generator, text, sizeof text);
    struct sample *sample = &cases[case_count++].sample;
    sample->label = labels[random_below(&generator, COUNT(labels))];
    sample->message = text + random_below(&generator, sizeof text / 2);
    sample->size = random_below(&generator, 300);
    sample_sign(sample, key, (struct sample_point){random_next(&generator), nonce_torsion});
    return sample;
}

static struct sample *add_honest(uint64_t secret)
{
    return add_case((struct sample_point){secret}, 0);
}

// Returns how many of the cases from `first` on are valid.
static size_t judge(size_t first)
{
    size_t valid = 0;
    for (size_t i = first; i < case_count; i++)
        valid += cases[i].valid = sample_is_valid(&cases[i].sample);
    return valid;
}

static void check(struct verifier *verifier, const struct known *group, size_t count)
{
    struct lanes_signature jobs[MAX_CASES];
    for (size_t i = 0; i < count; i++) {
        jobs[i] = sample_job(&group[i].sample);
        jobs[i].valid = !group[i].valid;
    }
    verifier_check(verifier, jobs, count);
    for (size_t i = 0; i < count; i++)
        if (jobs[i].valid != group[i].valid)
            cr_assert_fail("%s: job %zu of %zu is %s", lanes_backend_name(), i, count,
                           jobs[i].valid ? "accepted" : "refused");
}

static struct verifier *warm_verifier(void)
{
    struct verifier *verifier = verifier_new(4096);
    check(verifier, cases, case_count);
    check(verifier, cases, case_count);
    for (size_t i = 0; i < case_count; i++)
        cr_assert(!cases[i].valid || verifier_has_key(verifier, cases[i].sample.key));
    return verifier;
}

// The first GROUP cases are honest. Each of the others takes every place among others of its
// kind, and one place in each of two honest groups.
static void check_every_place(struct verifier *verifier)
{
    size_t odd_count = case_count - GROUP;
    for (size_t first = 0; first < 8; first++)
        check(verifier, cases + first, case_count - first);
    for (size_t i = 0; i < GROUP * 2; i++) {
        struct known group[GROUP];
        memcpy(group, cases, sizeof group);
        group[i % GROUP] = cases[GROUP + random_below(&generator, odd_count)];
        check(verifier, group, GROUP);
    }
}

static void check_odd_cases(void)
{
    for_each_backend () {
        struct verifier *verifiers[] = {verifier_new(0), warm_verifier()};
        for (size_t i = 0; i < COUNT(verifiers); i++) {
            check_every_place(verifiers[i]);
            verifier_free(verifiers[i]);
        }
    }
}

static void add_honest_group(void)
{
    for (uint64_t secret = 1; secret <= GROUP; secret++)
        add_honest(secret);
    cr_assert(judge(0) == GROUP);
}

Test(lanes_verifier, random_signatures_at_every_count)
{
    for (size_t i = 0; i < MAX_CASES; i++) {
        struct sample *sample = add_honest(1 + random_below(&generator, 200));
        size_t bit = random_below(&generator, 256);
        uint8_t *targets[] = {sample->key, sample->signature, sample->signature + 32};
        if (i % 7 < COUNT(targets))
            targets[i % 7][bit / 8] ^= 1 << bit % 8;
        sample->size += i % 49 == 3;
    }
    size_t valid = judge(0);
    cr_assert(valid > MAX_CASES / 2 && valid < MAX_CASES * 2 / 3);
    for_each_backend () {
        // Too small, so that cached and uncached keys share groups.
        struct verifier *verifier = verifier_new(60);
        for (size_t count = 0; count <= 18; count++)
            check(verifier, cases + count, count);
        check(verifier, cases, 128);
        check(verifier, cases, 129);
        check(verifier, cases, MAX_CASES);
        verifier_free(verifier);
    }
}

// With torsion in A, the verdict turns on k modulo 8: one R in eight is right, on average.
Test(lanes_verifier, torsion_in_r_or_a)
{
    add_honest_group();
    for (unsigned in_key = 0; in_key < 8; in_key++) {
        struct sample_point key = {100, in_key};
        for (unsigned in_nonce = 0; in_nonce < 8; in_nonce++)
            add_case(key, in_nonce);
        // One that is valid, so that the key enters the cache.
        while (!sample_is_valid(add_case(key, random_below(&generator, 8))))
            case_count--;
    }
    size_t valid = judge(GROUP);
    cr_assert(valid >= 8 && valid < 32);
    check_odd_cases();
}

Test(lanes_verifier, s_at_or_above_the_group_order)
{
    add_honest_group();
    for (int multiple = 1; multiple < 16; multiple += 2) {
        struct sample *sample = add_honest(1);
        for (int i = 0; i < multiple; i++)
            sample_add_order(sample);
    }
    memset(add_honest(2)->signature + 32, 0, 32);
    memset(add_honest(2)->signature + 32, 0xff, 32);
    struct sample *order = add_honest(2);
    memset(order->signature + 32, 0, 32);
    sample_add_order(order);
    cr_assert(judge(GROUP) == 0);
    check_odd_cases();
}

// Every case here satisfies the equation, so only the rule about small orders refuses it.
Test(lanes_verifier, small_order_points)
{
    add_honest_group();
    for (unsigned torsion = 0; torsion < 8; torsion++) {
        struct sample *sample;
        do {
            sample = add_case((struct sample_point){0, torsion}, 0);
            case_count--;
        } while (sample->challenge_mod_8 != 0);
        case_count++;

        sample = add_honest(1);
        for (sample->size = 0;; sample->size++) {
            sample_sign(sample, (struct sample_point){1, 1}, (struct sample_point){0, torsion});
            if ((sample->challenge_mod_8 + torsion) % 8 == 0)
                break;
        }
    }
    cr_assert(judge(GROUP) == 0);
    while (!sample_is_valid(add_case((struct sample_point){1, 1}, 0)))
        case_count--;
    cr_assert(judge(GROUP) == 1);
    check_odd_cases();
}

// Signed with a secret of 0, so that a key which decodes to the identity would pass.
static uint8_t *add_forged_key(void)
{
    return add_case((struct sample_point){0}, 0)->key;
}

Test(lanes_verifier, non_canonical_points)
{
    add_honest_group();
    for (int i = 0; i < 40; i++) {
        // y runs from p - 1 to 2^255 - 1, with each sign.
        uint8_t point[32];
        memset(point, 0xff, sizeof point);
        point[0] = 0xec + i / 2;
        point[31] = i % 2 ? 0xff : 0x7f;
        memcpy(add_forged_key(), point, sizeof point);
        if (i < 8)
            memcpy(add_honest(1)->signature, point, sizeof point);
    }
    add_forged_key()[31] |= 0x80; // x = -0
    cr_assert(judge(GROUP) == 0);
    check_odd_cases();
}

// Half of all y are on no point.
Test(lanes_verifier, keys_off_the_curve_spoil_no_neighbour)
{
    add_honest_group();
    for (uint8_t y = 2; y < 26; y++) {
        add_forged_key()[0] = y;
        add_honest(1 + y % GROUP);
    }
    cr_assert(judge(GROUP) == 24);
    check_odd_cases();
}
