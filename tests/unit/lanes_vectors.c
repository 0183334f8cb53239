// The official vectors, on every back end.
#include "lanes_backends.h"
#include "support.h"

enum { MAX_LINES = 256, MAX_FIELDS = 4 };

static struct span lines[MAX_LINES][MAX_FIELDS];

// Reads lines of hex fields with colons between them.
static size_t read_lines(const char *name)
{
    size_t count = 0;
    char *rest = (char *)support_data(name).data;
    for (char *line; count < MAX_LINES && (line = strtok_r(rest, "\n", &rest)); count++)
        for (size_t i = 0; line && i < MAX_FIELDS; i++)
            lines[count][i] = support_unhex(strsep(&line, ":"));
    return count;
}

Test(lanes_vectors, blake2s)
{
    size_t count = read_lines("vectors/blake2s-unkeyed.txt");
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
    size_t count = read_lines("vectors/ed25519-sign-64.input");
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
