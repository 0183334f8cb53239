// The verifier against libsodium. The input is a list of recipes, since no fuzzer finds a valid
// signature by chance: each signs honestly or with torsion, and may then damage the result.
#include <sodium.h>

#include "../unit/lanes_backends.h"
#include "../unit/lanes_sample.h"
#include "base/bytes.h"
#include "base/memory.h"

enum { MAX_JOBS = 18, PASSES = 3 }; // a key is cached in the second pass, and used in the third

struct recipe {
    uint8_t key, nonce; // the low three bits are the torsion, and the rest the secret
    uint8_t label, size, damage, place;
};

// Where the input has ended, the bytes stay as they are.
static void overwrite(uint8_t *bytes, size_t size, struct span *input)
{
    struct span part = span_take(input, size);
    if (part.size)
        memcpy(bytes, part.data, part.size);
}

static void damage(struct sample *sample, const struct recipe *recipe, struct span *input)
{
    uint8_t *parts[] = {sample->key, sample->signature, sample->signature + 32};
    uint8_t *part = parts[recipe->damage / 8 % COUNT(parts)];
    switch (recipe->damage % 8) {
    case 1:
        part[recipe->place / 8] ^= 1 << recipe->place % 8;
        break;
    case 2:
        overwrite(part, 32, input);
        break;
    case 3: // near p, or near zero
        memset(part, recipe->damage & 0x80 ? 0xff : 0, 32);
        part[0] = recipe->place;
        part[31] ^= recipe->label & 0x80;
        break;
    case 4:
        sample_add_order(sample);
        break;
    default:
        break;
    }
}

static void cook(struct sample *sample, struct span *input, struct span text)
{
    static const char *const labels[] = {NULL, "", "tally batch",
                                         "the longest label that may come"};
    struct recipe recipe = {0};
    overwrite((uint8_t *)&recipe, sizeof recipe, input);
    size_t size = text.size * recipe.size / UINT8_MAX;
    *sample = (struct sample){.label = labels[recipe.label % COUNT(labels)],
                              .message = text.data + text.size - size,
                              .size = size};
    sample_sign(sample, (struct sample_point){recipe.key / 8, recipe.key % 8},
                (struct sample_point){recipe.nonce / 8, recipe.nonce % 8});
    damage(sample, &recipe, input);
}

static void compare(struct lanes_signature *jobs, const bool *expected, size_t count,
                    size_t max_keys)
{
    struct verifier *verifier = verifier_new(max_keys);
    for (int pass = 0; pass < PASSES; pass++) {
        for (size_t i = 0; i < count; i++)
            jobs[i].valid = !expected[i];
        verifier_check(verifier, jobs, count);
        for (size_t i = 0; i < count; i++)
            if (jobs[i].valid != expected[i])
                abort();
    }
    verifier_free(verifier);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (sodium_init() < 0)
        abort();
    struct span text = {data, size}, input = text;
    uint8_t max_keys = 0;
    overwrite(&max_keys, 1, &input);

    struct sample samples[MAX_JOBS];
    struct lanes_signature jobs[MAX_JOBS];
    bool expected[MAX_JOBS];
    size_t count = 0;
    for (; input.size && count < MAX_JOBS; count++) {
        cook(&samples[count], &input, text);
        jobs[count] = sample_job(&samples[count]);
        expected[count] = sample_is_valid(&samples[count]);
    }
    for_each_backend ()
        compare(jobs, expected, count, max_keys % MAX_JOBS);
    return 0;
}
