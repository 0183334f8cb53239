// The official vectors, on every back end.
#include <criterion/criterion.h>
#include <sodium.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "lanes_backends.h"

enum { MAX_LINES = 256, MAX_FIELDS = 4, MAX_FIELD_SIZE = 256 };

static struct field {
    uint8_t data[MAX_FIELD_SIZE];
    size_t size;
} lines[MAX_LINES][MAX_FIELDS];

// Reads lines of hex fields with colons between them.
static size_t read_lines(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        cr_skip_test("%s is absent", path);
    size_t count = 0;
    for (char line[2048]; count < MAX_LINES && fgets(line, sizeof line, file); count++) {
        char *rest = line;
        for (struct field *field = lines[count]; rest && field < lines[count] + MAX_FIELDS;
             field++) {
            const char *hex = strsep(&rest, ":");
            cr_assert(!sodium_hex2bin(field->data, MAX_FIELD_SIZE, hex, strlen(hex), "\n",
                                      &field->size, NULL));
        }
    }
    fclose(file);
    return count;
}

Test(lanes_vectors, blake2s)
{
    size_t count = read_lines("../shared/data/vectors/blake2s-unkeyed.txt");
    cr_assert(count == 256);
    for_each_backend () {
        struct lanes_hash jobs[MAX_LINES];
        uint8_t digests[MAX_LINES][32] = {0};
        for (size_t i = 0; i < count; i++)
            jobs[i] = (struct lanes_hash){lines[i][0].data, lines[i][0].size, digests[i]};
        lanes_blake2s(jobs, count);
        for (size_t i = 0; i < count; i++)
            cr_assert(!memcmp(digests[i], lines[i][1].data, 32), "%s: line %zu",
                      lanes_backend_name(), i + 1);
    }
}

// Each line holds the secret key, the public key, the message and the signature.
Test(lanes_vectors, ed25519)
{
    size_t count = read_lines("../shared/data/vectors/ed25519-sign-64.input");
    cr_assert(count == 64);
    for_each_backend () {
        struct verifier *verifier = verifier_new(count);
        for (int pass = 0; pass < 4; pass++) {
            struct lanes_signature jobs[MAX_LINES];
            for (size_t i = 0; i < count; i++)
                jobs[i] = (struct lanes_signature){lines[i][1].data, lines[i][3].data, NULL,
                                                   lines[i][2].data, lines[i][2].size};
            verifier_check(verifier, jobs, count);
            for (size_t i = 0; i < count; i++)
                cr_assert(jobs[i].valid, "%s: line %zu", lanes_backend_name(), i + 1);
        }
        verifier_free(verifier);
    }
}
